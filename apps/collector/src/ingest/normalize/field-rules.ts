import { FIELD_LIST, type Field, type FieldName, type Row } from "@tooltrail/record";
import type { Value } from "@tooltrail/record/otlp";
import { asText, clip, MAX_LABEL_CHARS, MAX_TEXT_CHARS } from "./row.ts";

const MAX_LIST_ITEMS = 1024;
const MAX_LIST_ITEM_CHARS = 256;
const MAX_SHORT_TEXT_CHARS = 16 * 1024;

/** These hold JSON, which cannot be cut short and stay JSON. */
const CUT_FLAGS: Partial<Record<FieldName, FieldName>> = { arguments: "argumentsCut", result: "resultCut" };

/** What one field may hold. All have the same shape, unlike the entries of the field table. */
export class FieldRule {
  readonly name: FieldName;
  private readonly type: Field["type"];
  private readonly words: readonly string[] | undefined;
  private readonly hex: RegExp;
  private readonly maxChars: number;

  constructor(name: FieldName, field: Field) {
    this.name = name;
    this.type = field.type;
    this.words = field.values;
    this.hex = new RegExp(`^(?:[0-9a-f]{${2 * (field.bytes ?? 0)}})?$`);
    const isLong = name === "message" || name in CUT_FLAGS;
    this.maxChars = field.type === "label" ? MAX_LABEL_CHARS : isLong ? MAX_TEXT_CHARS : MAX_SHORT_TEXT_CHARS;
  }

  /** Stores the value, or the nearest that fits. False where none does, and the field stays as it was. */
  store(row: Row, value: Value, repairs: string[]): boolean {
    const cells: Record<FieldName, unknown> = row;
    if (this.fits(value)) {
      cells[this.name] = value;
      return true;
    }
    repairs.push(this.name);
    const cutFlag = CUT_FLAGS[this.name];
    if (cutFlag && asText(value).length > this.maxChars) {
      cells[cutFlag] = true;
      return true;
    }
    const nearest = this.nearest(value);
    if (!this.fits(nearest)) return false;
    cells[this.name] = nearest;
    return true;
  }

  private fits(value: Value): boolean {
    switch (this.type) {
      case "label":
      case "text":
        if (typeof value !== "string") return false;
        return this.words ? value === "" || this.words.includes(value) : value.length <= this.maxChars;
      case "count":
      case "time":
        return Number.isSafeInteger(value) && (value as number) >= 0;
      case "flag":
        return typeof value === "boolean";
      case "hex":
        return typeof value === "string" && this.hex.test(value);
      case "list":
        return Array.isArray(value) && value.length <= MAX_LIST_ITEMS && value.every(isListItem);
    }
  }

  private nearest(value: Value): Value {
    const text = asText(value);
    switch (this.type) {
      case "label":
      case "text":
        return clip(text, this.maxChars);
      case "count":
      case "time":
        return /^\d+$/.test(text) ? Number(text) : null;
      case "flag":
        return text === "true" || (text === "false" ? false : null);
      case "hex":
        return text.toLowerCase();
      case "list":
        return (Array.isArray(value) ? value : [value])
          .slice(0, MAX_LIST_ITEMS)
          .map((item) => clip(asText(item), MAX_LIST_ITEM_CHARS))
          .filter(Boolean);
    }
  }
}

function isListItem(item: Value): boolean {
  return typeof item === "string" && item.length <= MAX_LIST_ITEM_CHARS;
}

export const RULES = Object.fromEntries(
  FIELD_LIST.map(([name, field]) => [name, new FieldRule(name, field)]),
) as Record<FieldName, FieldRule>;

function rulesBy(carrier: "attribute" | "resourceAttribute"): Map<string, FieldRule> {
  return new Map(
    FIELD_LIST.flatMap(([name, field]) => (field[carrier] ? [[field[carrier], RULES[name]]] : [])),
  );
}

export const ATTRIBUTE_RULES = rulesBy("attribute");
export const RESOURCE_RULES = rulesBy("resourceAttribute");
