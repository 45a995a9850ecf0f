import { type CaptureLevel, createWithheld, type MaskedValue, type Masker } from "@tooltrail/masking";
import type { Value } from "@tooltrail/record/otlp";
import { OTEL } from "./otel-parts.ts";
import { MAX_LABEL_CHARS } from "./row.ts";

const RESERVED = new Set<string>(Object.values(OTEL));

/** Attributes that may quote the record's content, each with how much of it is kept. */
const ERROR_TEXT_CHARS = new Map([
  ["error.message", 2048],
  ["exception.message", 2048],
  ["exception.stacktrace", 8192],
]);

/** A caller's identity may be one of these. Anything else that the detectors find in it stays masked. */
const IDENTIFYING = /^(email|phone):/;

/** Keeps another SDK from writing what readers take for Tooltrail's own word. */
export function disown(name: string): string {
  return name.startsWith("tooltrail.") || RESERVED.has(name) ? `untrusted.${name}` : name;
}

/** Masks the parts of one record of another SDK. Mask its content first, so that its error texts lose the same values. */
export class RecordMasker {
  /** What the detectors found in its error and log texts. */
  readonly foundInText: string[] = [];
  readonly masker: Masker;
  private readonly withheld = createWithheld();

  constructor(masker: Masker) {
    this.masker = masker;
  }

  label(text: string): string {
    return text === "" ? "" : this.masker.label(text);
  }

  /** Stays readable, since attribution is the point of the record. */
  identity(text: string): string {
    if (text === "") return "";
    const masked = this.masker.text(text, { maxChars: MAX_LABEL_CHARS });
    const isWhole = !masked.cut && text.length <= MAX_LABEL_CHARS;
    return isWhole && masked.found.every((pair) => IDENTIFYING.test(pair)) ? text : masked.text;
  }

  session(id: string): string {
    if (id === "") return "";
    this.withheld.add(id);
    return this.masker.token("session", id);
  }

  text(text: string, maxChars?: number): string {
    if (text === "") return "";
    const masked = this.masker.text(text, { withheld: this.withheld, maxChars });
    this.foundInText.push(...masked.found);
    return masked.text;
  }

  value(value: unknown, level: CaptureLevel): MaskedValue {
    return this.masker.value(value, { level, withheld: this.withheld });
  }

  /** An MCP result or the params of a request. */
  message(value: unknown, level: CaptureLevel): MaskedValue {
    return this.masker.message(value, { level, withheld: this.withheld });
  }

  attributes(attributes: Iterable<[string, Value]>): [string, unknown][] {
    const masked: [string, unknown][] = [];
    for (const [key, value] of attributes) {
      // Without its key a value would escape the rules on keys.
      if (key === "") continue;
      const maxChars = ERROR_TEXT_CHARS.get(key);
      if (maxChars && typeof value === "string") masked.push([key, this.text(value, maxChars)]);
      else masked.push([disown(this.label(key)), this.masker.attribute(key, value)]);
    }
    return masked;
  }
}
