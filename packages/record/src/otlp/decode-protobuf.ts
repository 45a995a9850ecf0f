import { Allowance, type DecodeLimits } from "./allowance.ts";
import {
  type Attributes,
  createRecord,
  describeBytes,
  finiteOrName,
  OtlpError,
  type OtlpRecord,
  type OtlpRequest,
  type Signal,
  type SpanEvent,
  type SpanLink,
  toObject,
  type Value,
} from "./model.ts";
import { DELIMITED, FIXED64, VARINT, WireReader } from "./wire-reader.ts";

/** Offsets of the length prefixes of one resource's parts, which may have been sent in any order. */
interface ResourceOutline {
  resourceAt: number[];
  scopes: { scopeAt: number[]; recordsAt: number[] }[];
}

/** Throws `OtlpError` where the records cannot be told apart. A fault inside a record only marks that record. */
export function decodeProtobuf(signal: Signal, body: Buffer, limits: DecodeLimits): OtlpRequest {
  const allowance = new Allowance(limits);
  const reader = new RequestReader(body, allowance);
  const outline = reader.outline();
  if (reader.damaged) {
    throw new OtlpError(
      "malformed",
      `The body is not a whole OTLP ${signal} request in protobuf. Check its Content-Type and Content-Encoding.`,
    );
  }
  return { recordCount: allowance.records, records: reader.records(signal, outline) };
}

// Field numbers are those of opentelemetry/proto/{common,resource,trace,logs}/v1.
class RequestReader extends WireReader {
  private readonly size: number;
  private readonly allowance: Allowance;

  constructor(body: Buffer, allowance: Allowance) {
    super(body);
    this.size = body.length;
    this.allowance = allowance;
  }

  outline(): ResourceOutline[] {
    const resources: ResourceOutline[] = [];
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag !== ((1 << 3) | DELIMITED)) {
        this.skip(tag);
        continue;
      }
      const resource: ResourceOutline = { resourceAt: [], scopes: [] };
      resources.push(resource);
      this.outlineGroup(resource.resourceAt, () => {
        const scopeAt: number[] = [];
        const recordsAt: number[] = [];
        resource.scopes.push({ scopeAt, recordsAt });
        this.outlineGroup(scopeAt, () => {
          this.allowance.countRecords(1);
          recordsAt.push(this.position);
          this.skipBytes();
        });
      });
    }
    return resources;
  }

  *records(signal: Signal, outline: ResourceOutline[]): Generator<OtlpRecord> {
    for (const { resourceAt, scopes } of outline) {
      const resource = this.resource(resourceAt);
      const { damaged } = this;
      const { cut } = this.allowance;
      for (const { scopeAt, recordsAt } of scopes) {
        const scope = this.scopeName(scopeAt);
        for (const offset of recordsAt) {
          const record = createRecord(resource, scope);
          this.reset();
          this.open(offset);
          if (signal === "traces") this.span(record);
          else this.log(record);
          record.cut = cut || this.allowance.cut;
          record.damaged = damaged || this.damaged;
          yield record;
        }
      }
    }
  }

  /** Both levels of the envelope have a header in field 1 and their members in field 2. */
  private outlineGroup(headerAt: number[], readMember: () => void): void {
    this.allowance.countEnvelope();
    const outer = this.enter();
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((2 << 3) | DELIMITED)) {
        readMember();
        continue;
      }
      if (tag === ((1 << 3) | DELIMITED)) {
        // A header sent in several parts is legal, and must not be a way around the limit.
        if (headerAt.push(this.position) > 1) this.allowance.countEnvelope();
      }
      this.skip(tag);
    }
    this.leave(outer);
  }

  private reset(): void {
    this.damaged = false;
    this.allowance.renew();
  }

  private open(offset: number): void {
    this.position = offset;
    this.end = this.size;
    this.enter();
  }

  private resource(offsets: number[]): Attributes {
    const attributes: Attributes = { keys: [], values: [] };
    this.reset();
    for (const offset of offsets) {
      this.open(offset);
      this.keyValues(attributes, 0);
    }
    return attributes;
  }

  private scopeName(offsets: number[]): string {
    let name = "";
    for (const offset of offsets) {
      this.open(offset);
      for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
        if (tag === ((1 << 3) | DELIMITED)) name = this.string();
        else this.skip(tag);
      }
    }
    return name;
  }

  private span(record: OtlpRecord): void {
    let events: SpanEvent[] | undefined;
    let links: SpanLink[] | undefined;
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((9 << 3) | DELIMITED)) this.keyValue(record.attributes, 0);
      else if (tag === ((1 << 3) | DELIMITED)) record.traceId = this.id(16);
      else if (tag === ((2 << 3) | DELIMITED)) record.spanId = this.id(8);
      else if (tag === ((4 << 3) | DELIMITED)) record.parentSpanId = this.id(8);
      else if (tag === ((5 << 3) | DELIMITED)) record.name = this.string();
      else if (tag === ((6 << 3) | VARINT)) record.kind = this.varint();
      else if (tag === ((7 << 3) | FIXED64)) record.startUs = this.microseconds();
      else if (tag === ((8 << 3) | FIXED64)) record.endUs = this.microseconds();
      else if (tag === ((15 << 3) | DELIMITED)) this.status(record);
      else if (tag === ((11 << 3) | DELIMITED)) {
        events ??= [];
        if (this.hasRoom(events.length)) events.push(this.event());
      } else if (tag === ((13 << 3) | DELIMITED)) {
        links ??= [];
        if (this.hasRoom(links.length)) links.push(this.link());
      } else this.skip(tag);
    }
    if (events) record.events = events;
    if (links) record.links = links;
  }

  private log(record: OtlpRecord): void {
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((6 << 3) | DELIMITED)) this.keyValue(record.attributes, 0);
      else if (tag === ((1 << 3) | FIXED64)) record.startUs = this.microseconds();
      else if (tag === ((11 << 3) | FIXED64)) record.endUs = this.microseconds();
      else if (tag === ((2 << 3) | VARINT)) record.severity = this.varint();
      else if (tag === ((3 << 3) | DELIMITED)) record.severityText = this.string();
      else if (tag === ((5 << 3) | DELIMITED)) record.body = this.value(0);
      else if (tag === ((9 << 3) | DELIMITED)) record.traceId = this.id(16);
      else if (tag === ((10 << 3) | DELIMITED)) record.spanId = this.id(8);
      else if (tag === ((12 << 3) | DELIMITED)) record.name = this.string();
      else this.skip(tag);
    }
  }

  private status(record: OtlpRecord): void {
    const outer = this.enter();
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((2 << 3) | DELIMITED)) record.body = this.string() || null;
      else if (tag === ((3 << 3) | VARINT)) record.statusCode = this.varint();
      else this.skip(tag);
    }
    this.leave(outer);
  }

  private event(): SpanEvent {
    const event: SpanEvent = { name: "", timeUs: 0, attributes: { keys: [], values: [] } };
    const outer = this.enter();
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((1 << 3) | FIXED64)) event.timeUs = this.microseconds();
      else if (tag === ((2 << 3) | DELIMITED)) event.name = this.string();
      else if (tag === ((3 << 3) | DELIMITED)) this.keyValue(event.attributes, 1);
      else this.skip(tag);
    }
    this.leave(outer);
    return event;
  }

  private link(): SpanLink {
    const link = { traceId: "", spanId: "" };
    const outer = this.enter();
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((1 << 3) | DELIMITED)) link.traceId = this.id(16);
      else if (tag === ((2 << 3) | DELIMITED)) link.spanId = this.id(8);
      else this.skip(tag);
    }
    this.leave(outer);
    return link;
  }

  /** The rest of a `Resource` or a `KeyValueList`. */
  private keyValues(into: Attributes, depth: number): void {
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((1 << 3) | DELIMITED)) this.keyValue(into, depth);
      else this.skip(tag);
    }
  }

  private keyValue(into: Attributes, depth: number): void {
    if (!this.hasRoom(into.keys.length, depth)) return;
    let key = "";
    let value: Value = null;
    const outer = this.enter();
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((1 << 3) | DELIMITED)) key = this.string();
      else if (tag === ((2 << 3) | DELIMITED)) value = this.value(depth);
      else this.skip(tag);
    }
    this.leave(outer);
    into.keys.push(key);
    into.values.push(value);
  }

  private value(depth: number): Value {
    let value: Value = null;
    const outer = this.enter();
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag === ((1 << 3) | DELIMITED)) value = this.string();
      else if (tag === ((3 << 3) | VARINT)) value = this.int64();
      else if (tag === ((2 << 3) | VARINT)) value = this.varint() !== 0;
      else if (tag === ((4 << 3) | FIXED64)) value = finiteOrName(this.double());
      else if (tag === ((5 << 3) | DELIMITED)) value = this.array(depth + 1);
      else if (tag === ((6 << 3) | DELIMITED)) value = this.map(depth + 1);
      else if (tag === ((7 << 3) | DELIMITED)) value = describeBytes(this.skipBytes());
      else this.skip(tag);
    }
    this.leave(outer);
    return value;
  }

  private array(depth: number): Value {
    const items: Value[] = [];
    const outer = this.enter();
    for (let tag = this.tag(); tag !== 0; tag = this.tag()) {
      if (tag !== ((1 << 3) | DELIMITED)) this.skip(tag);
      else if (this.hasRoom(items.length, depth)) items.push(this.value(depth));
    }
    this.leave(outer);
    return items;
  }

  private map(depth: number): Value {
    const entries: Attributes = { keys: [], values: [] };
    const outer = this.enter();
    this.keyValues(entries, depth);
    this.leave(outer);
    return toObject(entries);
  }

  /** Skips the member that follows if a limit leaves no room for it. */
  private hasRoom(siblings: number, depth = 0): boolean {
    if (this.allowance.admits(siblings, depth)) return true;
    this.skipBytes();
    return false;
  }
}
