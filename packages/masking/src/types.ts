import type { Withheld } from "./withheld.ts";

export type CaptureLevel = "shape" | "fields" | "content";

export interface MaskerOptions {
  /** Any secret text of 16 characters or more. Surrounding whitespace is ignored. */
  key: string;
  /** Extra detectors: each match becomes `[class:token]`. */
  patterns?: { class: string; pattern: RegExp }[] | undefined;
  /** Extra key names, each with the class that its values are masked as. */
  keys?: Record<string, string> | undefined;
}

export interface MaskedValue {
  /** Valid, well-formed JSON, capped in size. */
  json: string;
  /** Approximate size of the original as JSON: one for each UTF-16 unit, estimated past the caps. */
  bytes: number;
  /** Distinct `class:token` pairs, bounded in number. */
  found: readonly string[];
  /** Something was left out or not scanned, because a cap was reached. */
  cut: boolean;
}

export interface MaskedText {
  text: string;
  found: readonly string[];
  cut: boolean;
}

export interface ValueOptions {
  level: CaptureLevel;
  /** Levels for single fields and all below them, by dotted path. Array indexes are left out. */
  fields?: Record<string, CaptureLevel> | undefined;
  /** The tool's JSON Schema, whose enum values stay readable at `fields`. */
  schema?: unknown;
  /** Collects what is masked or withheld, so that `text` can take it out of the same call's errors. */
  withheld?: Withheld | undefined;
}

export interface TextOptions {
  withheld?: Withheld | undefined;
  maxChars?: number | undefined;
}

/** No method throws, whatever it is given. */
export interface Masker {
  /** Names the key without revealing it. */
  readonly keyId: string;
  /** Tool arguments, or any JSON. */
  value(value: unknown, options: ValueOptions): MaskedValue;
  /** An MCP result, or the params of a method other than `tools/call`. */
  message(value: unknown, options: ValueOptions): MaskedValue;
  /** Error text, log lines and stderr: kept after the detectors, less what the same call withheld. */
  text(text: string, options?: TextOptions): MaskedText;
  /** For text that is masked already, such as a span's: takes out only what a call withheld. */
  unquoter(withheld: Withheld): (text: string) => string;
  /** A short name chosen by a caller: a tool, a method, a client, a request id. */
  label(text: string): string;
  uri(uri: string): MaskedText;
  commandLine(argv: readonly string[]): string[];
  /** The statement without its literals and comments. */
  sql(statement: string): string;
  /** One span, log or resource attribute of another OpenTelemetry SDK, as JSON-compatible data. */
  attribute(key: string, value: unknown): unknown;
  /** `[class:token]` for a value that the caller knows to be sensitive. */
  token(valueClass: string, value: string): string;
  /** A keyed hash of a whole JSON value, independent of key order. */
  fingerprint(value: unknown): string;
  /** Every bare token under which a value typed into a search could have been stored. */
  searchTokens(typed: string): string[];
}
