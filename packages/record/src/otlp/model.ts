/** What both OTLP decoders produce, whichever encoding was sent. */

export type Signal = "traces" | "logs";

/**
 * An `AnyValue` as JSON data with well-formed strings. What JSON cannot hold exactly is a string:
 * integers past 2^53 in decimal, and `NaN`, `Infinity` and `-Infinity`.
 */
export type Value = string | number | boolean | null | Value[] | { [key: string]: Value };

/** Two lists of the same length, in the order sent. A key may repeat, and then its last value counts. */
export interface Attributes {
  keys: string[];
  values: Value[];
}

export interface SpanEvent {
  name: string;
  timeUs: number;
  attributes: Attributes;
}

export interface SpanLink {
  traceId: string;
  spanId: string;
}

/** A span or a log record. Ids are lowercase hex, or empty where absent, all zero or of the wrong size. */
export interface OtlpRecord {
  /** The same object for all records of one resource. */
  resource: Attributes;
  scope: string;
  traceId: string;
  spanId: string;
  parentSpanId: string;
  /** A span's name or a log record's event name. */
  name: string;
  kind: number;
  /** For a log record, its own time. */
  startUs: number;
  /** For a log record, when it was observed. */
  endUs: number;
  statusCode: number;
  severity: number;
  severityText: string;
  /** A span's status message or a log record's body. */
  body: Value;
  attributes: Attributes;
  events: readonly SpanEvent[];
  links: readonly SpanLink[];
  /** Something was left out because it passed a limit. */
  cut: boolean;
  /** Something could not be decoded. The rest is as sent. */
  damaged: boolean;
}

export interface OtlpRequest {
  recordCount: number;
  /** Decodes each record as it is asked for, and never throws. Can be iterated once. */
  records: Iterable<OtlpRecord>;
}

/** The request as a whole is unusable. The message never quotes it, since it may hold secrets. */
export class OtlpError extends Error {
  override readonly name = "OtlpError";
  readonly reason: "malformed" | "too_large";

  constructor(reason: OtlpError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}

export const STATUS_ERROR = 2;

/** Each covers four severity numbers, starting at 1. */
export const SEVERITY_LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];

const NONE: readonly never[] = [];

export function createRecord(resource: Attributes, scope: string): OtlpRecord {
  return {
    resource,
    scope,
    traceId: "",
    spanId: "",
    parentSpanId: "",
    name: "",
    kind: 0,
    startUs: 0,
    endUs: 0,
    statusCode: 0,
    severity: 0,
    severityText: "",
    body: null,
    attributes: { keys: [], values: [] },
    events: NONE,
    links: NONE,
    cut: false,
    damaged: false,
  };
}

export function toObject({ keys, values }: Attributes): { [key: string]: Value } {
  return Object.fromEntries(keys.map((key, index) => [key, values[index] ?? null]));
}

/** Bytes cannot be scanned for secrets, so only their number is kept. */
export function describeBytes(length: number): string {
  return `[binary:${length}]`;
}

export function exactInteger(integer: bigint): number | string {
  const approximate = Number(integer);
  return Number.isSafeInteger(approximate) ? approximate : String(integer);
}

export function finiteOrName(double: number): number | string {
  return Number.isFinite(double) ? double : String(double);
}
