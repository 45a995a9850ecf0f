import { type AttributeField, FIELDS, type Row } from "../fields.ts";
import { ProtoWriter, varintSize } from "./proto-writer.ts";

export { ProtoWriter };

/** Protobuf tags of OTLP's messages. Traces and logs share the layout of their envelope. */
export const ENVELOPE_TAG = { resourceItems: 10, resource: 10, scopeItems: 18, scope: 10, item: 18 } as const;
export const SPAN_TAG = {
  traceId: 10,
  spanId: 18,
  parentSpanId: 34,
  name: 42,
  kind: 48,
  startTime: 57,
  endTime: 65,
  attribute: 74,
  status: 122,
} as const;
export const STATUS_TAG = { message: 18, code: 24 } as const;
export const LOG_TAG = {
  time: 9,
  severity: 16,
  body: 42,
  attribute: 50,
  traceId: 74,
  spanId: 82,
  eventName: 98,
} as const;
const RESOURCE_ATTRIBUTE_TAG = 10;
const SCOPE_NAME_TAG = 10;
const PAIR_TAG = { key: 10, value: 18 } as const;
const VALUE_TAG = { string: 10, bool: 16, int: 24, double: 33, array: 42, arrayItem: 10 } as const;

export type AttributeValue = string | number | boolean | readonly string[];
export type Attributes = Record<string, AttributeValue>;

export function writeValue(writer: ProtoWriter, tag: number, value: AttributeValue): void {
  if (typeof value === "string") {
    const bytes = Buffer.byteLength(value);
    writer.number(tag, 1 + varintSize(bytes) + bytes);
    writer.string(VALUE_TAG.string, value, bytes);
    return;
  }
  const start = writer.begin(tag);
  if (typeof value === "boolean") writer.number(VALUE_TAG.bool, value ? 1 : 0);
  else if (typeof value !== "number") {
    const items = writer.begin(VALUE_TAG.array);
    for (const item of value) writeValue(writer, VALUE_TAG.arrayItem, item);
    writer.end(items);
  } else if (Number.isSafeInteger(value) && value >= 0) writer.number(VALUE_TAG.int, value);
  else writer.double(VALUE_TAG.double, value);
  writer.end(start);
}

export function writeAttributes(writer: ProtoWriter, tag: number, attributes: Attributes): void {
  for (const key in attributes) {
    const start = writer.begin(tag);
    writer.string(PAIR_TAG.key, key);
    writeValue(writer, PAIR_TAG.value, attributes[key] as AttributeValue);
    writer.end(start);
  }
}

const MAX_REMEMBERED_LABELS = 512;

/** Writes one field of the row as its attribute, and nothing for an absent value. */
export class FieldWriter<Name extends AttributeField> {
  readonly #tag: number;
  readonly #key: Buffer;
  /** Labels repeat from call to call, so each is encoded once. */
  readonly #encodedLabels: Map<AttributeValue, Buffer> | undefined;

  constructor(tag: number, name: Name) {
    const key = new ProtoWriter(64);
    key.string(PAIR_TAG.key, FIELDS[name].attribute);
    this.#tag = tag;
    this.#key = key.copy();
    this.#encodedLabels = FIELDS[name].type === "label" ? new Map() : undefined;
  }

  write(writer: ProtoWriter, value: Row[Name]): void {
    if (!value || (typeof value === "object" && value.length === 0)) return;
    const labels = this.#encodedLabels;
    const known = labels?.get(value);
    if (known) {
      writer.raw(known);
      return;
    }
    const first = writer.length;
    const start = writer.begin(this.#tag);
    writer.raw(this.#key);
    writeValue(writer, PAIR_TAG.value, value);
    writer.end(start);
    if (!labels) return;
    if (labels.size >= MAX_REMEMBERED_LABELS) labels.clear();
    labels.set(value, writer.copy(first));
  }
}

export type FieldWriters = { [Name in AttributeField]: FieldWriter<Name> };

export function createFieldWriters(attributeTag: number): FieldWriters {
  const names = Object.entries(FIELDS).filter(([, field]) => "attribute" in field);
  return Object.fromEntries(
    names.map(([name]) => [name, new FieldWriter(attributeTag, name as AttributeField)]),
  ) as FieldWriters;
}

/** An export request around spans or log records, each already encoded under `ENVELOPE_TAG.item`. */
export function encodeExportRequest(
  resource: Attributes,
  scope: string,
  items: readonly Uint8Array[],
): Buffer {
  const writer = new ProtoWriter(items.reduce((bytes, item) => bytes + item.length, 1024));
  const resourceItems = writer.begin(ENVELOPE_TAG.resourceItems);
  const resourceStart = writer.begin(ENVELOPE_TAG.resource);
  writeAttributes(writer, RESOURCE_ATTRIBUTE_TAG, resource);
  writer.end(resourceStart);
  const scopeItems = writer.begin(ENVELOPE_TAG.scopeItems);
  const scopeStart = writer.begin(ENVELOPE_TAG.scope);
  writer.string(SCOPE_NAME_TAG, scope);
  writer.end(scopeStart);
  for (const item of items) writer.raw(item);
  writer.end(scopeItems);
  writer.end(resourceItems);
  return writer.buffer.subarray(0, writer.length);
}
