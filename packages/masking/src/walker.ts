import { asJson, type JsonObject, looksLikeJson, member, parseNested, quote } from "./json.ts";
import { type Key, NO_KEY } from "./keys.ts";
import * as limits from "./limits.ts";
import { BINARY, isMarker, moreMarker, TEXT, UNREADABLE } from "./markers.ts";
import type { Pass } from "./pass.ts";
import { ERROR_TEXT, type Place } from "./protocol.ts";
import { Haystack } from "./quotations.ts";
import { booleanJson, bytesJson, classOfNumber, numberJson, stringJson } from "./scalars.ts";
import { type SchemaWords, schemaWords } from "./schema.ts";
import { classOfNextItem, memberScope, rootScope, type Scope } from "./scope.ts";
import { keepScanned } from "./strings.ts";
import { keepText } from "./text.ts";
import type { CaptureLevel, MaskedValue, ValueOptions } from "./types.ts";

const MAX_NESTED_JSON_LAYERS = 3;

/**
 * Writes one value as masked JSON. Entries past the caps on output are still walked, `hidden`, so that what
 * they hold is found.
 */
class Walker {
  bytes = 0;
  private readonly pass: Pass;

  private readonly schema: SchemaWords | undefined;
  private readonly ancestors: object[] = [];
  private hidden = false;
  private visited = 0;
  private shown = 0;
  private writtenChars = 0;
  private jsonLayers = 0;
  private inFailure = false;
  /** What the text of a failed result must not repeat, where it is kept. */
  private quoted: Haystack | undefined;

  constructor(pass: Pass, options: ValueOptions) {
    this.pass = pass;

    this.schema = schemaWords(options.schema);
  }

  /** `value` has been through `asJson`. */
  write(value: unknown, key: Key, scope: Scope): string {
    this.visited++;
    if (typeof value === "object" && value !== null) return this.container(value, key, scope);
    const json =
      typeof value === "string" ? this.string(value, key, scope) : this.primitive(value, key, scope);
    if (!this.hidden) {
      this.shown++;
      this.writtenChars += json.length;
    }
    return json;
  }

  private primitive(value: unknown, key: Key, scope: Scope): string {
    const isNumber = typeof value === "number" || typeof value === "bigint";
    this.bytes += isNumber ? `${value}`.length : 4 + Number(value === false);
    if (!isNumber && typeof value !== "boolean") return "null";
    if (scope.form?.test(`${value}`)) return `${value}`;
    if (!isNumber) return booleanJson(value, key.role, scope.level);
    const valueClass = scope.valueClass || classOfNumber(this.pass, value);
    return valueClass === ""
      ? numberJson(this.pass, value, key.role, scope.level)
      : this.masked(valueClass, `${value}`);
  }

  private masked(valueClass: string, text: string): string {
    if (!this.hidden) return `"${this.pass.mask(valueClass, text)}"`;
    this.pass.note(valueClass, text);
    return "";
  }

  private string(text: string, key: Key, scope: Scope): string {
    this.bytes += text.length + 2;
    if (text === "" || isMarker(text)) return `"${text}"`;
    if (scope.valueClass !== "") return this.masked(scope.valueClass, text);
    if (scope.form?.test(text)) return quote(keepScanned(this.pass, text));
    const nested = looksLikeJson(text) ? this.nestedJson(text, scope) : undefined;
    if (nested !== undefined) return nested;
    if (!this.hidden) return stringJson(this.pass, text, key.role, scope.level, this.schema, this.quoted);
    this.pass.skim(text);
    return "";
  }

  /** JSON in a string is masked as JSON, and stays a string. */
  private nestedJson(text: string, scope: Scope): string | undefined {
    const { pass, bytes, writtenChars } = this;
    if (this.jsonLayers >= MAX_NESTED_JSON_LAYERS || pass.parsableChars <= 0) return undefined;
    const value = parseNested(text);
    // A failure costs an exception, which is dearer than any text that fits the cap.
    pass.parsableChars -= value === undefined ? Math.max(text.length, 4096) : text.length;
    if (value === undefined) return undefined;
    if (text.length > limits.MAX_NESTED_JSON_CHARS) this.leaveOut(text);
    this.jsonLayers++;
    const json = JSON.stringify(this.write(value, NO_KEY, { ...scope, place: "data", form: undefined }));
    this.jsonLayers--;
    this.bytes = bytes;
    this.writtenChars = writtenChars;
    return json;
  }

  private container(value: object, key: Key, scope: Scope): string {
    if (scope.valueClass === BINARY && Array.isArray(value)) {
      // A Node buffer after a trip through JSON.
      this.bytes += value.length * 3;
      const bytes = Uint8Array.from(value.slice(0, limits.MAX_HASHED_CHARS / 16), Number);
      return this.hidden ? "" : bytesJson(this.pass, bytes, value.length);
    }
    if (value instanceof Uint8Array) {
      this.bytes += value.length;
      return this.hidden ? "" : bytesJson(this.pass, value, value.length);
    }
    const { ancestors } = this;
    const isCycle = ancestors.includes(value);
    if (isCycle || ancestors.length >= limits.MAX_DEPTH) {
      this.leaveOut(isCycle ? undefined : value);
      return isCycle ? '"[cycle]"' : '"[cut]"';
    }
    if (!this.hidden) this.shown++;
    ancestors.push(value);
    const { hidden } = this;
    try {
      return Array.isArray(value) ? this.array(value, key, scope) : this.object(value as JsonObject, scope);
    } catch {
      this.leaveOut(undefined);
      return `"${UNREADABLE}"`;
    } finally {
      this.hidden = hidden;
      ancestors.pop();
    }
  }

  private leaveOut(value: unknown): void {
    this.pass.cut = true;
    if (value !== undefined) this.pass.withheld?.add(value);
  }

  private hasRoom(level: CaptureLevel, maxCost: number): boolean {
    const { pass } = this;
    if (this.writtenChars >= limits.SOFT_JSON_CHARS || pass.hashedChars >= limits.MAX_TOTAL_HASHED_CHARS)
      return false;
    return level === "content" || this.shown + pass.markersMade * limits.TOKEN_COST < maxCost;
  }

  /** Hidden entries stop well short of the cap, to leave the fields after them their turn. */
  private mayVisit(): boolean {
    if (!this.hidden) return this.visited < 2 * limits.MAX_VISITED_VALUES;
    return this.visited < limits.MAX_VISITED_VALUES && this.pass.hashedChars < limits.MAX_TOTAL_HASHED_CHARS;
  }

  /** Accounts for the entries of a container that were not looked at, by the size of those that were. */
  private skipRest(container: object, bytesBefore: number, seen: number, count: number): void {
    this.leaveOut(container);
    this.bytes += Math.round(((this.bytes - bytesBefore) / Math.max(seen, 1) || 2) * (count - seen));
  }

  private array(items: unknown[], key: Key, scope: Scope): string {
    const count = items.length;
    const bytesBefore = this.bytes++;
    const mostShown = scope.level === "shape" && scope.place === "data" ? limits.MAX_SHAPE_ITEMS : count;
    let json = "";
    let shown = 0;
    let nextClass = "";
    for (let index = 0; index < count; index++) {
      if (index > 0 && !this.hidden)
        this.hidden = index >= mostShown || !this.hasRoom(scope.level, limits.MAX_ARRAY_COST);
      if (!this.mayVisit()) {
        this.skipRest(items, bytesBefore, index, count);
        break;
      }
      const item = member(items, index);
      const isFlag = typeof item === "string" && item.startsWith("-");
      const itemJson = this.write(
        item,
        key,
        nextClass === "" || isFlag ? scope : { ...scope, valueClass: nextClass },
      );
      nextClass =
        typeof item === "string" && nextClass === ""
          ? classOfNextItem(this.pass.rules, item, items, index)
          : "";
      this.bytes++;
      if (!this.hidden) json += shown++ === 0 ? itemJson : `,${itemJson}`;
    }
    if (count === 0) this.bytes++;
    if (shown === count) return `[${json}]`;
    const last = member(items, count - 1);
    if (shown === count - 1 && typeof last === "string" && isMarker(last))
      return `[${json}${shown > 0 ? "," : ""}"${last}"]`;
    this.pass.cut ||= shown < mostShown;
    return `[${json}${shown > 0 ? "," : ""}"${moreMarker(count - shown)}"]`;
  }

  private object(object: JsonObject, scope: Scope): string {
    const { pass, hidden } = this;
    const { withheld } = pass;
    const names = this.namesOf(object);
    const bytesBefore = this.bytes++;
    const failed = scope.place === "message" && object.isError === true;
    if (failed && withheld !== undefined && (scope.level === "content" || scope.fields !== undefined))
      this.quoted ??= new Haystack(withheld);
    this.inFailure ||= failed;
    let json = "";
    let leftOut = 0;
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      this.hidden = hidden || !(this.hasRoom(scope.level, limits.MAX_OBJECT_COST) || this.isDeclared(name));
      if (!this.mayVisit()) {
        this.skipRest(object, bytesBefore, index, names.length);
        leftOut += names.length - index;
        break;
      }
      const value = member(object, name);
      if (value === undefined) continue;
      const key = pass.rules.key(name);
      const keyJson =
        key.json !== "" && key.capitalised !== "unknown" ? key.json : this.keyJson(name, key, names, scope);
      if (this.inFailure && ERROR_TEXT.test(name)) pass.withheld = undefined;
      const valueJson = this.write(value, key, memberScope(pass.rules, scope, name, key, object, names));
      pass.withheld = withheld;
      this.bytes += name.length + 4;
      if (this.hidden) leftOut++;
      else {
        this.writtenChars += keyJson.length;
        json += json === "" ? keyJson + valueJson : `,${keyJson}${valueJson}`;
      }
    }
    if (names.length === 0) this.bytes++;
    if (leftOut === 0) return `{${json}}`;
    pass.cut = true;
    return `{${json}${json === "" ? "" : ","}"${moreMarker(leftOut)}":null}`;
  }

  /** Where not every member will be looked at, the tool's own arguments go first. */
  private namesOf(object: JsonObject): string[] {
    const names = Object.keys(object);
    if (names.length <= limits.MAX_OBJECT_COST || this.schema === undefined || this.ancestors.length > 1)
      return names;
    return [
      ...names.filter((name) => this.isDeclared(name)),
      ...names.filter((name) => !this.isDeclared(name)),
    ];
  }

  /** The tool's own arguments are shown however much a caller puts before them. */
  private isDeclared(name: string): boolean {
    const hasChars = this.writtenChars < 2 * limits.SOFT_JSON_CHARS;
    return hasChars && this.ancestors.length === 1 && this.schema?.properties.has(name) === true;
  }

  /** A key that is not plainly the name of a field is content, and masked as such. */
  private keyJson(name: string, key: Key, siblings: string[], scope: Scope): string {
    const { pass } = this;
    if (this.hidden) {
      pass.skim(name);
      return "";
    }
    if (
      key.json !== "" &&
      siblings.slice(0, 32).some((other) => pass.rules.key(other).capitalised === "field")
    ) {
      return key.json;
    }
    if (scope.level === "content" || this.schema?.properties.has(name)) {
      return `${quote(keepText(pass, name, limits.MAX_IDENTIFIER_CHARS, "kept"))}:`;
    }
    return `${stringJson(pass, name, "none", scope.level, this.schema, undefined)}:`;
  }
}

/** Masks a JSON value, as a tool's own data or as a message of the protocol. */
export function maskJson(
  pass: Pass,
  value: unknown,
  options: ValueOptions,
  place: Place,
  key = NO_KEY,
): MaskedValue {
  const walker = new Walker(pass, options);
  const scope = rootScope(options, place, key);
  let json = walker.write(asJson(value), key, scope);
  if (json.length > limits.MAX_JSON_CHARS) {
    json = `"${pass.sized(TEXT, json, walker.bytes)}"`;
    pass.cut = true;
  }
  return { json, bytes: walker.bytes, found: pass.found, cut: pass.cut };
}
