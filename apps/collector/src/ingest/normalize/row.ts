import { toUSVString } from "node:util";
import { type Row, SPAN_KINDS } from "@tooltrail/record";
import type { OtlpRecord, Signal, Value } from "@tooltrail/record/otlp";

/** Lists, in a row's `attributes`, what ingest had to change or leave out. */
const REPAIRED_ATTRIBUTE = "tooltrail.repaired";

export const MAX_LABEL_CHARS = 1024;
export const MAX_TEXT_CHARS = 1024 * 1024;

/** ClickHouse's times end in 2299, and microseconds stop being exact in a double in 2255. */
const LATEST_TIME_US = Date.UTC(2200, 0) * 1000;
const MAX_SEVERITY = 24;

/** Copies what OTLP's own structure says, other than text, and names in `repairs` what could not stay as sent. */
export function fillStructure(row: Row, signal: Signal, record: OtlpRecord, repairs: string[]): void {
  if (record.damaged) repairs.push("undecodable");
  if (record.cut) repairs.push("over_limit");
  row.traceId = record.traceId;
  row.spanId = record.spanId;

  // The collector's own clock cannot stand in for a bad time: a repeat would then differ from the original.
  const { startUs, endUs } = record;
  const startIsValid = isTime(startUs);
  const endIsValid = isTime(endUs);
  if (startIsValid) row.startedAt = startUs;
  else if (endIsValid) row.startedAt = endUs;

  if (signal === "logs") {
    // A log record may leave its own time out, and give only when it was observed.
    if (!startIsValid && (startUs !== 0 || !endIsValid)) repairs.push("startedAt");
    if (record.severity <= MAX_SEVERITY) row.severity = record.severity;
    else repairs.push("severity");
    return;
  }
  if (!startIsValid) repairs.push("startedAt");
  if (startIsValid && endIsValid && endUs >= startUs) row.durationUs = endUs - startUs;
  else repairs.push("durationUs");
  row.parentSpanId = record.parentSpanId;
  const spanKind = SPAN_KINDS[record.kind];
  if (spanKind === undefined) repairs.push("spanKind");
  else row.spanKind = spanKind;
}

function isTime(microseconds: number): boolean {
  return microseconds > 0 && microseconds < LATEST_TIME_US;
}

/** Never leaves half a surrogate pair, which would fail the insert of a whole batch. */
export function clip(text: string, maxChars: number): string {
  return text.length > maxChars ? toUSVString(text.slice(0, maxChars)) : text;
}

export function asText(value: Value | undefined): string {
  if (typeof value === "string") return value;
  return value === null || value === undefined ? "" : JSON.stringify(value);
}

/** Keeps the smallest entries that fit together. */
export function fitEntries(entries: [string, unknown][], maxChars: number): [string, unknown][] {
  const sized = entries.map((entry) => ({ entry, chars: JSON.stringify(entry).length }));
  let charsLeft = maxChars;
  const kept = new Set<unknown>();
  for (const { entry, chars } of sized.sort((first, second) => first.chars - second.chars)) {
    charsLeft -= chars;
    if (charsLeft >= 0) kept.add(entry);
  }
  return entries.filter((entry) => kept.has(entry));
}

/** The text of a row's `attributes`. */
export function serializeAttributes(entries: [string, unknown][], repairs: string[]): string {
  const serialize = (kept: [string, unknown][]): string => {
    const all = repairs.length > 0 ? [...kept, [REPAIRED_ATTRIBUTE, [...new Set(repairs)]]] : kept;
    return all.length > 0 ? JSON.stringify(Object.fromEntries(all)) : "";
  };
  const json = serialize(entries);
  if (json.length <= MAX_TEXT_CHARS) return json;
  repairs.push("attributes");
  return serialize(fitEntries(entries, MAX_TEXT_CHARS - 2 * MAX_LABEL_CHARS));
}
