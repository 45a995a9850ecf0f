import type { Row } from "@tooltrail/record";
import type { ChainLog, ChainSpan, Payload } from "@tooltrail/record/api";

/** Far above real payloads, and far below the depth at which writing JSON overflows the stack. */
const MAX_JSON_DEPTH = 200;

export const orNull = <Text extends string>(text: Text | ""): Text | null => (text === "" ? null : text);

export function isoTime(micros: number): string {
  const toTheMillisecond = new Date(Math.floor(micros / 1000)).toISOString().slice(0, -1);
  return `${toTheMillisecond}${String(micros % 1000).padStart(3, "0")}Z`;
}

function nestsDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((item) => nestsDeeperThan(item, depth - 1));
}

/** What is not usable JSON is shown as the text that it is, so that no stored row can fail an answer. */
function jsonOrText(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return text.length > 2 * MAX_JSON_DEPTH && nestsDeeperThan(value, MAX_JSON_DEPTH) ? text : value;
  } catch {
    return text;
  }
}

export function attributesOf({ attributes }: Row): Record<string, unknown> {
  if (attributes === "") return {};
  const value = jsonOrText(attributes);
  const isObject = typeof value === "object" && value !== null && !Array.isArray(value);
  return isObject ? (value as Record<string, unknown>) : { value };
}

export function foundIn(pairs: readonly string[]): Payload["found"] {
  return pairs.map((pair) => {
    const colon = pair.lastIndexOf(":");
    return { class: pair.slice(0, Math.max(colon, 0)), token: pair.slice(colon + 1) };
  });
}

export function payloadOf(row: Row, part: "arguments" | "result"): Payload | null {
  const [text, bytes, found] = [row[part], row[`${part}Bytes`], row[`${part}Found`]];
  if (text === "" && bytes === 0 && found.length === 0) return null;
  return {
    value: text === "" ? null : jsonOrText(text),
    bytes,
    found: foundIn(found),
    cutShort: row[`${part}Cut`],
  };
}

export function presentSpan(row: Row): ChainSpan {
  return {
    traceId: row.traceId,
    spanId: row.spanId,
    parentSpanId: orNull(row.parentSpanId),
    name: row.name,
    spanKind: row.spanKind,
    service: orNull(row.service),
    startedAt: isoTime(row.startedAt),
    durationMs: row.durationUs / 1000,
    outcome: row.outcome === "ok" || row.outcome === "" ? "ok" : "error",
    message: orNull(row.message),
    possiblySampled: row.producer === "",
    attributes: attributesOf(row),
    ingestKeyId: orNull(row.ingestKeyId),
  };
}

export function presentLog(row: Row): ChainLog {
  return {
    traceId: orNull(row.traceId),
    spanId: orNull(row.spanId),
    at: isoTime(row.startedAt),
    service: orNull(row.service),
    server: orNull(row.server),
    event: row.kind === "event" ? row.name : null,
    severity: row.severity,
    message: row.message,
    found: foundIn(row.messageFound),
    attributes: attributesOf(row),
    ingestKeyId: orNull(row.ingestKeyId),
  };
}
