import { toUSVString } from "node:util";
import { type CaptureLevel, createWithheld, type MaskedValue, type Masker } from "@tooltrail/masking";
import type { Value } from "@tooltrail/record/otlp";
import { parsed } from "./dialects.ts";
import { OTEL } from "./otel-parts.ts";
import { clip, MAX_LABEL_CHARS } from "./row.ts";

const ERROR_TEXT = /^(exception\.(message|stacktrace)|error\.message)$/;
const RESERVED = new Set<string>(Object.values(OTEL));

/** A call's content on spans that are not calls themselves. */
const ARGUMENTS = /^(gen_ai\.tool\.call\.arguments$|mcp\.request\.argument)/;
const RESULTS =
  /^(gen_ai\.tool\.call\.result$|mcp\.(tool|prompt)\.result\.|mcp\.response\.value$|traceloop\.entity\.(in|out)put$)/;

/** A caller's identity may be one of these. Anything else that the detectors find in it is a credential. */
const IDENTIFYING_CLASSES = ["email:", "phone:"];

/** Keeps another SDK from writing what readers take for Tooltrail's own word. */
export function disown(name: string): string {
  return name.startsWith("tooltrail.") || RESERVED.has(name) ? `untrusted.${name}` : name;
}

/** Masks the parts of one record of another SDK. Mask its content first, so that its error texts lose the same values. */
export class RecordMasker {
  /** What the detectors found in its error and log texts. */
  readonly foundInText = new Set<string>();
  readonly masker: Masker;
  private readonly withheld = createWithheld();
  private readonly labels: Map<string, string>;

  /** `labels` remembers masked names from record to record. */
  constructor(masker: Masker, labels: Map<string, string>) {
    this.masker = masker;
    this.labels = labels;
  }

  label(text: string): string {
    if (text === "") return "";
    let masked = this.labels.get(text);
    if (masked === undefined) {
      masked = toUSVString(clip(this.masker.label(text), MAX_LABEL_CHARS));
      if (this.labels.size < 4096 && text.length <= MAX_LABEL_CHARS) this.labels.set(text, masked);
    }
    return masked;
  }

  /** Stays readable, since attribution is the point of the record. */
  identity(text: string): string {
    if (text === "") return "";
    const { found, cut, text: masked } = this.masker.text(text, { maxChars: MAX_LABEL_CHARS });
    const readable =
      !cut && found.every((pair) => IDENTIFYING_CLASSES.some((prefix) => pair.startsWith(prefix)));
    return toUSVString(clip(readable ? text : masked, MAX_LABEL_CHARS));
  }

  text(text: string): string {
    if (text === "") return "";
    const masked = this.masker.text(text, { withheld: this.withheld });
    for (const pair of masked.found) this.foundInText.add(pair);
    return toUSVString(masked.text);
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
    const errorTexts: [string, string][] = [];
    for (const [key, value] of attributes) {
      // Without its key a value would escape the rules on keys.
      if (key === "") continue;
      if (typeof value === "string" && ERROR_TEXT.test(key)) errorTexts.push([key, value]);
      else masked.push([disown(this.label(key)), this.attribute(key, value)]);
    }
    for (const [key, text] of errorTexts) masked.push([key, this.text(text)]);
    return masked;
  }

  private attribute(key: string, value: Value): unknown {
    if (key === "mcp.session.id") return this.masker.token("session", String(value));
    if (ARGUMENTS.test(key)) {
      // Under its own name, so that an argument called `password` is known for one.
      const name = key.slice(key.lastIndexOf(".") + 1);
      return JSON.parse(this.value({ [name]: parsed(value) }, "fields").json)?.[name] ?? null;
    }
    if (RESULTS.test(key)) return JSON.parse(this.value(parsed(value), "shape").json);
    return this.masker.attribute(key, value) ?? null;
  }
}
