import type { Masker } from "@tooltrail/masking";
import { FIELDS, type Row } from "@tooltrail/record";
import {
  type Attributes,
  type OtlpRecord,
  SEVERITY_LEVELS,
  type Signal,
  STATUS_ERROR,
  type Value,
} from "@tooltrail/record/otlp";
import { type ForeignCall, recognizeCall } from "./dialects.ts";
import { RULES } from "./field-rules.ts";
import { OTEL } from "./otel-parts.ts";
import { disown, RecordMasker } from "./record-masker.ts";
import { asText, fillStructure, fitEntries, serializeAttributes } from "./row.ts";
import { thrown, Unclaimed } from "./unclaimed.ts";

/** Long, or of no help in finding a workload. Command lines also hold secrets. */
const UNWANTED_RESOURCE =
  /^(process\.(?!pid$|runtime\.(name|version)$)|os\.|host\.(?!id$|type$)|telemetry\.(distro|auto)\.)/;

/** Every row carries it. */
const MAX_RESOURCE_CHARS = 1024;

const SPAN_INPUT =
  /^(gen_ai\.tool\.call\.arguments|traceloop\.entity\.input|input\.value)$|^(mcp\.request\.argument|db\.query\.parameter)/;

const CALL_LABELS = [
  "method",
  "tool",
  "prompt",
  "requestId",
  "protocolVersion",
  "server",
  "serverVersion",
  "client",
  "clientVersion",
  "errorType",
] as const;

/** Makes masked rows of the records that another SDK sent for one resource. The same record gives the same row. */
export class ForeignSource {
  private readonly signal: Signal;
  private readonly masker: Masker;

  private readonly template: Row;
  private readonly resource: object | undefined;

  constructor(signal: Signal, resource: Attributes, base: Row, masker: Masker) {
    this.signal = signal;
    this.masker = masker;

    const mask = new RecordMasker(masker);
    const attributes = new Unclaimed(resource);
    const row = { ...base };
    row.maskKeyId = masker.keyId;
    row.service = mask.label(attributes.takeText(FIELDS.service.resourceAttribute));
    row.serviceVersion = mask.label(attributes.takeText(FIELDS.serviceVersion.resourceAttribute));
    row.environment = mask.label(
      attributes.takeText(FIELDS.environment.resourceAttribute, "deployment.environment"),
    );
    row.host = mask.label(attributes.takeText(FIELDS.host.resourceAttribute));
    this.template = row;
    const wanted = mask.attributes([...attributes].filter(([key]) => !UNWANTED_RESOURCE.test(key)));
    this.resource =
      wanted.length > 0 ? Object.fromEntries(fitEntries(wanted, MAX_RESOURCE_CHARS)) : undefined;
  }

  toRow(record: OtlpRecord, repairs: string[]): Row {
    const row = { ...this.template };
    const mask = new RecordMasker(this.masker);
    const attributes = new Unclaimed(record.attributes);
    fillStructure(row, this.signal, record, repairs);

    const call = this.signal === "traces" ? recognizeCall(record, attributes) : undefined;
    if (call) fillCall(row, call, mask, repairs);
    else if (this.signal === "traces") fillSpan(row, record, attributes, mask);
    else fillLog(row, record, attributes, mask);

    const others = mask.attributes(attributes);
    if (this.signal === "traces") {
      if (row.outcome !== "ok") {
        row.message = mask.text(
          call?.errorText || asText(record.body) || thrown(record, "exception.message"),
        );
      }
      others.push(...eventsAndLinks(row, record, mask));
    } else fillBody(row, record.body, mask, repairs);
    if (record.scope) others.push([OTEL.scope, mask.label(record.scope)]);
    if (this.resource) others.push([OTEL.resource, this.resource]);
    if (mask.foundInText.length > 0) RULES.messageFound.store(row, [...new Set(mask.foundInText)], repairs);
    row.attributes = serializeAttributes(others, repairs);
    return row;
  }
}

function fillCall(row: Row, call: ForeignCall, mask: RecordMasker, repairs: string[]): void {
  row.kind = "call";
  for (const name of CALL_LABELS) if (call[name] !== "") row[name] = mask.label(call[name]);
  // The span's own name may hold a resource's URI.
  RULES.name.store(row, `${row.method} ${row.tool || row.prompt}`.trimEnd(), repairs);
  row.side = call.side;
  row.spanKind = call.spanKind;
  row.transport = call.transport;
  row.outcome = call.outcome;
  row.session = mask.session(call.session);

  row.user = mask.identity(call.user);
  row.agent = mask.identity(call.agent);
  row.assurance = row.user || row.agent ? "claimed" : "none";
  row.effect = "none";

  if (call.arguments !== undefined) {
    const masked =
      call.method === "tools/call"
        ? mask.value(call.arguments, "fields")
        : mask.message(call.arguments, "shape");
    row.argumentsBytes = Math.round(masked.bytes);
    row.argumentsFound = masked.found;
    row.argumentsCut = masked.cut;
    RULES.arguments.store(row, masked.json, repairs);
  }
  if (call.resourceUri !== "") {
    const masked = mask.masker.uri(call.resourceUri);
    row.argumentsFound = [...new Set([...row.argumentsFound, ...masked.found])];
    RULES.resourceUri.store(row, masked.text, repairs);
  }
  if (call.result !== undefined) {
    // The text of a failed result is the error's own, and must not be withheld from it.
    const masked =
      call.outcome === "tool_error"
        ? mask.masker.message(call.result, { level: "shape" })
        : mask.message(call.result, "shape");
    row.resultBytes = Math.round(masked.bytes);
    row.resultFound = masked.found;
    row.resultCut = masked.cut;
    RULES.result.store(row, masked.json, repairs);
  }
}

function fillSpan(row: Row, record: OtlpRecord, attributes: Unclaimed, mask: RecordMasker): void {
  row.kind = "span";
  // Some database instrumentations name a span after its statement.
  const isStatement =
    (attributes.has("db.system") || attributes.has("db.system.name")) &&
    (/['"=(]/.test(record.name) ||
      record.name === (attributes.get("db.query.text") ?? attributes.get("db.statement")));
  row.name = mask.label(isStatement ? mask.masker.sql(record.name) : record.name);
  const failed = record.statusCode === STATUS_ERROR || attributes.has("error.type");
  row.outcome = failed ? "error" : "ok";
  if (failed)
    row.errorType = mask.label(attributes.takeText("error.type") || thrown(record, "exception.type"));
  if (!failed && record.events.length === 0) return;
  // Errors quote their input. It is masked here only to learn what to take out of them.
  for (const [key, value] of attributes)
    if (SPAN_INPUT.test(key)) mask.value(attributes.parse(value), "fields");
}

function eventsAndLinks(row: Row, record: OtlpRecord, mask: RecordMasker): [string, unknown][] {
  const entries: [string, unknown][] = [];
  const events = record.events.map(({ name, timeUs, attributes }) => ({
    name: mask.label(name),
    offsetUs: Math.min(Math.max(timeUs - row.startedAt, 0), row.durationUs),
    attributes: Object.fromEntries(mask.attributes(new Unclaimed(attributes))),
  }));
  if (events.length > 0) entries.push([OTEL.events, events]);
  const links = record.links.filter((link) => link.traceId && link.spanId);
  if (links.length > 0) entries.push([OTEL.links, links]);
  return entries;
}

function fillLog(row: Row, record: OtlpRecord, attributes: Unclaimed, mask: RecordMasker): void {
  const attributeName = attributes.takeText("event.name");
  row.name = disown(mask.label(record.name || attributeName));
  row.kind = row.name === "" ? "log" : "event";
  if (row.severity === 0) {
    const text = record.severityText.toUpperCase().replace("CRITICAL", "FATAL");
    row.severity = Math.max(0, 1 + 4 * SEVERITY_LEVELS.findIndex((level) => text.startsWith(level)));
  }
}

function fillBody(row: Row, body: Value, mask: RecordMasker, repairs: string[]): void {
  if (body === null) return;
  const isModelMessage = row.name.startsWith("gen_ai.");
  if (typeof body === "string" && !isModelMessage) {
    row.message = mask.text(body);
    return;
  }
  // A structured log line is log text. An event's body is data.
  const masked = mask.value(body, isModelMessage ? "shape" : row.kind === "log" ? "content" : "fields");
  mask.foundInText.push(...masked.found);
  RULES.message.store(row, masked.json, repairs);
}
