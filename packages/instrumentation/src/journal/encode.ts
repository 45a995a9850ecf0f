import { type Outcome, SPAN_KINDS } from "@tooltrail/record";
import {
  createFieldWriters,
  ENVELOPE_TAG,
  type FieldWriter,
  LOG_TAG,
  type ProtoWriter,
  SPAN_TAG,
  STATUS_TAG,
  writeAttributes,
  writeValue,
} from "@tooltrail/record/otlp-writer";
import { epochUs } from "../clock.ts";
import { type CallRecord, NOTE_FIELDS, type Note, type SpanRecord } from "../records.ts";
import { FRAME_HEAD_BYTES } from "./frames.ts";

// A span is written in two parts, so that what is known at its start is encoded only once.
// Protobuf does not mind the order of fields.

const span = createFieldWriters(SPAN_TAG.attribute);
const log = createFieldWriters(LOG_TAG.attribute);

const STATUS_ERROR = 2;
const ITEM_START = FRAME_HEAD_BYTES + 5;

export interface Numbering {
  seq: number;
  recovered: boolean;
}

function startItem(writer: ProtoWriter): void {
  writer.length = FRAME_HEAD_BYTES;
  writer.begin(ENVELOPE_TAG.item);
}

export function encodeSpanStart(writer: ProtoWriter, record: SpanRecord): void {
  startItem(writer);
  writer.hex(SPAN_TAG.traceId, record.traceId);
  writer.hex(SPAN_TAG.spanId, record.spanId);
  writer.hex(SPAN_TAG.parentSpanId, record.parentSpanId);
  writer.string(SPAN_TAG.name, record.name);
  writer.number(SPAN_TAG.kind, SPAN_KINDS.indexOf(record.spanKind));
  writer.time(SPAN_TAG.startTime, record.startedAt);
  span.inferredChainId.write(writer, record.inferredChainId);
}

export function encodeSpanEnd(
  writer: ProtoWriter,
  record: SpanRecord,
  outcome: Outcome,
  { seq, recovered }: Numbering,
): void {
  writer.time(SPAN_TAG.endTime, record.startedAt + record.durationUs);
  span.seq.write(writer, seq);
  span.recovered.write(writer, recovered);
  span.outcome.write(writer, outcome);
  if (record.details) writeAttributes(writer, SPAN_TAG.attribute, record.details);
  if (record.errorType !== "" || record.message !== "") {
    span.errorType.write(writer, record.errorType);
    span.messageFound.write(writer, record.messageFound);
    const status = writer.begin(SPAN_TAG.status);
    writer.string(STATUS_TAG.message, record.message);
    writer.number(STATUS_TAG.code, STATUS_ERROR);
    writer.end(status);
  }
  writer.end(ITEM_START);
}

export function encodeCallStart(writer: ProtoWriter, record: CallRecord): void {
  const { identity, arguments: payload } = record;
  encodeSpanStart(writer, record);
  span.call.write(writer, record.call);
  span.side.write(writer, record.side);
  span.transport.write(writer, record.transport);
  span.client.write(writer, record.client);
  span.clientVersion.write(writer, record.clientVersion);
  span.method.write(writer, record.method);
  span.requestId.write(writer, record.requestId);
  span.tool.write(writer, record.tool);
  span.toolDigest.write(writer, record.toolDigest);
  span.resourceUri.write(writer, record.resourceUri);
  span.prompt.write(writer, record.prompt);
  span.user.write(writer, identity.user);
  span.agent.write(writer, identity.agent);
  span.tenant.write(writer, identity.tenant);
  span.clientId.write(writer, identity.clientId);
  span.scopes.write(writer, identity.scopes);
  span.assurance.write(writer, identity.assurance);
  span.arguments.write(writer, payload.json);
  span.argumentsBytes.write(writer, payload.bytes);
  span.argumentsFound.write(writer, payload.found);
  span.argumentsCut.write(writer, payload.cut);
}

export function encodeCallEnd(
  writer: ProtoWriter,
  record: CallRecord,
  outcome: Outcome,
  numbering: Numbering,
): void {
  const { decision, result } = record;
  // Word that a call is running comes just before that round's ending, whichever it turns out to be.
  span.step.write(writer, record.step * 2 + (outcome === "running" ? 0 : 1));
  span.session.write(writer, record.session);
  span.server.write(writer, record.server);
  span.serverVersion.write(writer, record.serverVersion);
  span.protocolVersion.write(writer, record.protocolVersion);
  span.skill.write(writer, record.skill);
  span.effect.write(writer, decision.effect);
  span.decisionSource.write(writer, decision.decisionSource);
  span.rule.write(writer, decision.rule);
  span.policy.write(writer, decision.policy);
  span.policyDigest.write(writer, decision.policyDigest);
  span.reason.write(writer, decision.reason);
  span.enforced.write(writer, decision.enforced);
  span.result.write(writer, result.json);
  span.resultBytes.write(writer, result.bytes);
  span.resultFound.write(writer, result.found);
  span.resultCut.write(writer, result.cut);
  encodeSpanEnd(writer, record, outcome, numbering);
}

export function encodeNote(writer: ProtoWriter, note: Note, { seq, recovered }: Numbering): void {
  startItem(writer);
  writer.time(LOG_TAG.time, epochUs());
  writer.number(LOG_TAG.severity, note.severity);
  writeValue(writer, LOG_TAG.body, note.message);
  writer.hex(LOG_TAG.traceId, note.traceId ?? "");
  writer.hex(LOG_TAG.spanId, note.spanId ?? "");
  if (note.name) writer.string(LOG_TAG.eventName, note.name);
  log.seq.write(writer, seq);
  log.recovered.write(writer, recovered);
  for (const name of NOTE_FIELDS) (log[name] as FieldWriter<typeof name>).write(writer, note[name] ?? "");
  if (note.details) writeAttributes(writer, LOG_TAG.attribute, note.details);
  writer.end(ITEM_START);
}

/**
 * Recovered rows are numbered apart from a producer's own, and by their content alone. Whoever
 * recovers a journal, and however often, the collector then sees repeats; and a producer that was
 * wrongly taken for dead loses none of its numbers.
 */
export function interruptedNumbering(call: number): Numbering {
  return { seq: call * 2, recovered: true };
}

export function lostNumbering(lastSeq: number): Numbering {
  return { seq: lastSeq * 2 + 1, recovered: true };
}
