import { type AttributeField, FIELD_LIST, type Row, SPAN_KINDS } from "@tooltrail/record";
import { type Signal, STATUS_ERROR, type Value } from "@tooltrail/record/otlp";
import {
  type Attributes,
  createFieldWriters,
  ENVELOPE_TAG,
  encodeExportRequest,
  type FieldWriter,
  LOG_TAG,
  ProtoWriter,
  SPAN_TAG,
  STATUS_TAG,
  writeAttributes,
  writeValue,
} from "@tooltrail/record/otlp-writer";
import { OTEL, type OtelParts } from "../normalize/otel-parts.ts";

const EVENT_TAG = { event: 90, time: 9, name: 18, attribute: 26 } as const;
const LINK_TAG = { link: 106, traceId: 10, spanId: 18 } as const;

const NOT_FAILED = new Set<Row["outcome"]>(["", "ok", "input_required", "task", "unknown"]);

const RESOURCE_FIELDS = FIELD_LIST.flatMap(([name, { resourceAttribute }]) =>
  resourceAttribute ? [[name, resourceAttribute] as const] : [],
);
const writeSpanFields = fieldsWriter(SPAN_TAG.attribute);
const writeLogFields = fieldsWriter(LOG_TAG.attribute);

export function signalOf(row: Row): Signal {
  return row.kind === "call" || row.kind === "span" ? "traces" : "logs";
}

/** An export request of rows of one signal. It is made from the rows alone, so it holds nothing unmasked. */
export function encodeRows(rows: Row[]): Buffer {
  const groups = new Map<string, { resource: Attributes; scope: string; items: ProtoWriter }>();
  for (const row of rows) {
    const stored: OtelParts & Record<string, Value> = row.attributes === "" ? {} : JSON.parse(row.attributes);
    const {
      [OTEL.resource]: otherResource,
      [OTEL.scope]: scope = "tooltrail",
      [OTEL.events]: events,
      [OTEL.links]: links,
      ...others
    }: typeof stored = row.producer === "" ? stored : {};

    const key = JSON.stringify([scope, otherResource, RESOURCE_FIELDS.map(([name]) => row[name])]);
    let group = groups.get(key);
    if (!group) {
      const mapped = RESOURCE_FIELDS.filter(([name]) => row[name] !== "").map(([name, attribute]) => [
        attribute,
        row[name],
      ]);
      group = {
        resource: { ...flatten(otherResource), ...Object.fromEntries(mapped) },
        scope,
        items: new ProtoWriter(),
      };
      groups.set(key, group);
    }

    const writer = group.items;
    const attributes = flatten(row.producer === "" ? others : stored);
    const start = writer.begin(ENVELOPE_TAG.item);
    if (signalOf(row) === "logs") writeLog(writer, row, attributes);
    else {
      writeSpan(writer, row, attributes);
      writeEventsAndLinks(writer, row, events, links);
    }
    writer.end(start);
  }
  // Protobuf messages merge when they are joined.
  return Buffer.concat(
    [...groups.values()].map(({ resource, scope, items }) =>
      encodeExportRequest(resource, scope, [items.copy()]),
    ),
  );
}

function fieldsWriter(tag: number): (writer: ProtoWriter, row: Row) => void {
  const fields = Object.entries(createFieldWriters(tag)) as [AttributeField, FieldWriter<AttributeField>][];
  return (writer, row) => {
    for (const [name, field] of fields) field.write(writer, row[name]);
  };
}

/** Many backends take no nested attributes, so those travel as JSON text. */
function flatten(values: Record<string, Value> = {}): Attributes {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => {
      if (typeof value !== "object") return [key, value];
      const isList = Array.isArray(value) && value.every((item) => typeof item === "string");
      return [key, isList ? value : JSON.stringify(value)];
    }),
  );
}

function writeSpan(writer: ProtoWriter, row: Row, attributes: Attributes): void {
  writer.hex(SPAN_TAG.traceId, row.traceId);
  writer.hex(SPAN_TAG.spanId, row.spanId);
  writer.hex(SPAN_TAG.parentSpanId, row.parentSpanId);
  writer.string(SPAN_TAG.name, row.name);
  writer.number(SPAN_TAG.kind, SPAN_KINDS.indexOf(row.spanKind));
  writer.time(SPAN_TAG.startTime, row.startedAt);
  writer.time(SPAN_TAG.endTime, row.startedAt + row.durationUs);
  if (row.method === "tools/call") attributes["gen_ai.operation.name"] = "execute_tool";
  writeAttributes(writer, SPAN_TAG.attribute, attributes);
  writeSpanFields(writer, row);
  const status = writer.begin(SPAN_TAG.status);
  if (row.message) writer.string(STATUS_TAG.message, row.message);
  if (!NOT_FAILED.has(row.outcome)) writer.number(STATUS_TAG.code, STATUS_ERROR);
  writer.end(status);
}

function writeEventsAndLinks(
  writer: ProtoWriter,
  row: Row,
  events: OtelParts["otel.events"] = [],
  links: OtelParts["otel.links"] = [],
): void {
  for (const event of events) {
    const start = writer.begin(EVENT_TAG.event);
    writer.time(EVENT_TAG.time, row.startedAt + event.offsetUs);
    writer.string(EVENT_TAG.name, event.name);
    writeAttributes(writer, EVENT_TAG.attribute, flatten(event.attributes));
    writer.end(start);
  }
  for (const link of links) {
    const start = writer.begin(LINK_TAG.link);
    writer.hex(LINK_TAG.traceId, link.traceId);
    writer.hex(LINK_TAG.spanId, link.spanId);
    writer.end(start);
  }
}

function writeLog(writer: ProtoWriter, row: Row, attributes: Attributes): void {
  writer.time(LOG_TAG.time, row.startedAt);
  writer.number(LOG_TAG.severity, row.severity);
  if (row.message) writeValue(writer, LOG_TAG.body, row.message);
  writeAttributes(writer, LOG_TAG.attribute, attributes);
  writeLogFields(writer, row);
  writer.hex(LOG_TAG.traceId, row.traceId);
  writer.hex(LOG_TAG.spanId, row.spanId);
  if (row.name) writer.string(LOG_TAG.eventName, row.name);
}
