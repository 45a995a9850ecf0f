import { toUSVString } from "node:util";
import { SPAN_KINDS } from "../vocabulary.ts";
import { Allowance, type DecodeLimits } from "./allowance.ts";
import {
  type Attributes,
  createRecord,
  describeBytes,
  exactInteger,
  finiteOrName,
  OtlpError,
  type OtlpRecord,
  type OtlpRequest,
  SEVERITY_LEVELS,
  type Signal,
  toObject,
  type Value,
} from "./model.ts";
import { parseJson } from "./parse-json.ts";

type JsonObject = Record<string, unknown>;

const JSON_ENVELOPE = {
  traces: { resources: "resourceSpans", scopes: "scopeSpans", records: "spans" },
  logs: { resources: "resourceLogs", scopes: "scopeLogs", records: "logRecords" },
} as const;

// OTLP asks for enums as numbers, but protobuf's own JSON printers write their names.
const KIND_NAMES = SPAN_KINDS.map((kind) => `SPAN_KIND_${kind.toUpperCase() || "UNSPECIFIED"}`);
const STATUS_NAMES = ["UNSET", "OK", "ERROR"].map((status) => `STATUS_CODE_${status}`);
const SEVERITY_NAMES = [
  "UNSPECIFIED",
  ...SEVERITY_LEVELS.flatMap((level) => ["", 2, 3, 4].map((step) => `${level}${step}`)),
].map((severity) => `SEVERITY_NUMBER_${severity}`);

interface ResourceOutline {
  resource: unknown;
  scopes: { scope: unknown; records: unknown[] }[];
}

/** Throws `OtlpError` where the records cannot be told apart. A fault inside a record only marks that record. */
export function decodeJson(signal: Signal, body: Buffer, limits: DecodeLimits): OtlpRequest {
  const names = JSON_ENVELOPE[signal];
  const allowance = new Allowance(limits);
  const request = parseJson(body, limits.maxJsonItems);
  const outline = membersOf(request, names.resources).map((group): ResourceOutline => {
    allowance.countEnvelope();
    const scopes = membersOf(group, names.scopes).map((scoped) => {
      const records = membersOf(scoped, names.records);
      allowance.countEnvelope();
      allowance.countRecords(records.length);
      return { scope: (scoped as JsonObject).scope, records };
    });
    return { resource: (group as JsonObject).resource, scopes };
  });
  return { recordCount: allowance.records, records: new RecordReader(allowance).records(signal, outline) };
}

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Unknown members are ignored, but not where they stand in for the records: success would hide their loss. */
function membersOf(parent: unknown, name: string): unknown[] {
  if (isObject(parent)) {
    const members = parent[name];
    if (Array.isArray(members)) return members;
    const misnamed = Object.values(parent).some((other) => Array.isArray(other) && other.some(isObject));
    if ((members === undefined || members === null) && !misnamed) return [];
  }
  throw new OtlpError(
    "malformed",
    `Expected an object with an array named "${name}". OTLP JSON has lowerCamelCase names; spans go to /v1/traces and logs to /v1/logs.`,
  );
}

class RecordReader {
  private damaged = false;
  private readonly allowance: Allowance;

  constructor(allowance: Allowance) {
    this.allowance = allowance;
  }

  *records(signal: Signal, outline: ResourceOutline[]): Generator<OtlpRecord> {
    for (const group of outline) {
      this.reset();
      const resource = this.attributes(this.object(group.resource).attributes, 0);
      const inherited = { cut: this.allowance.cut, damaged: this.damaged };
      for (const { scope, records } of group.scopes) {
        const scopeName = this.string(this.object(scope).name);
        for (const json of records) {
          const record = createRecord(resource, scopeName);
          this.reset();
          this.read(signal, this.object(json), record);
          record.cut = inherited.cut || this.allowance.cut;
          record.damaged = inherited.damaged || this.damaged;
          yield record;
        }
      }
    }
  }

  private reset(): void {
    this.damaged = false;
    this.allowance.renew();
  }

  private read(signal: Signal, json: JsonObject, record: OtlpRecord): void {
    record.traceId = this.id(json.traceId, 16);
    record.spanId = this.id(json.spanId, 8);
    if (signal === "logs") {
      record.name = this.string(json.eventName);
      record.startUs = this.microseconds(json.timeUnixNano);
      record.endUs = this.microseconds(json.observedTimeUnixNano);
      record.severity = this.enumeration(json.severityNumber, SEVERITY_NAMES);
      record.severityText = this.string(json.severityText);
      record.body = this.value(json.body, 0);
      record.attributes = this.attributes(json.attributes, 0);
      return;
    }
    const status = this.object(json.status);
    record.parentSpanId = this.id(json.parentSpanId, 8);
    record.name = this.string(json.name);
    record.kind = this.enumeration(json.kind, KIND_NAMES);
    record.startUs = this.microseconds(json.startTimeUnixNano);
    record.endUs = this.microseconds(json.endTimeUnixNano);
    record.statusCode = this.enumeration(status.code, STATUS_NAMES);
    record.body = this.string(status.message) || null;
    record.attributes = this.attributes(json.attributes, 0);
    record.events = this.list(json.events, 0, (event) => ({
      name: this.string(event.name),
      timeUs: this.microseconds(event.timeUnixNano),
      attributes: this.attributes(event.attributes, 1),
    }));
    record.links = this.list(json.links, 0, (link) => ({
      traceId: this.id(link.traceId, 16),
      spanId: this.id(link.spanId, 8),
    }));
  }

  private attributes(json: unknown, depth: number): Attributes {
    const keys: string[] = [];
    const values = this.list(json, depth, (pair) => {
      keys.push(this.string(pair.key));
      return this.value(pair.value, depth);
    });
    return { keys, values };
  }

  private value(json: unknown, depth: number): Value {
    const { stringValue, intValue, boolValue, doubleValue, arrayValue, kvlistValue, bytesValue } =
      this.object(json);
    if (isPresent(stringValue)) return this.string(stringValue);
    if (isPresent(intValue)) return this.integer(intValue);
    if (isPresent(boolValue)) return typeof boolValue === "boolean" ? boolValue : this.wrong(boolValue, null);
    if (isPresent(doubleValue)) return this.double(doubleValue);
    if (isPresent(arrayValue)) {
      return this.list(this.object(arrayValue).values, depth + 1, (item) => this.value(item, depth + 1));
    }
    if (isPresent(kvlistValue)) return toObject(this.attributes(this.object(kvlistValue).values, depth + 1));
    if (isPresent(bytesValue)) return describeBytes(Buffer.byteLength(this.string(bytesValue), "base64"));
    return null;
  }

  private list<Item>(json: unknown, depth: number, read: (item: JsonObject) => Item): Item[] {
    if (!Array.isArray(json)) return this.wrong(json, []);
    const items: Item[] = [];
    for (const item of json) {
      if (!this.allowance.admits(items.length, depth)) break;
      items.push(read(this.object(item)));
    }
    return items;
  }

  private object(json: unknown): JsonObject {
    return isObject(json) ? json : this.wrong(json, {});
  }

  private string(json: unknown): string {
    return typeof json === "string" ? toUSVString(json) : this.wrong(json, "");
  }

  private integer(json: unknown): Value {
    if (typeof json === "number") return finiteOrName(json);
    if (typeof json === "string" && /^-?\d{1,20}$/.test(json)) return exactInteger(BigInt(json));
    return this.double(json);
  }

  private double(json: unknown): Value {
    const double = typeof json === "string" && json.trim() !== "" ? Number(json) : json;
    const valid = typeof double === "number" && (json === "NaN" || !Number.isNaN(double));
    return valid ? finiteOrName(double) : this.wrong(json, null);
  }

  private microseconds(json: unknown): number {
    if (typeof json === "string" && /^\d{1,20}$/.test(json)) return Number(json.slice(0, -3));
    const nanoseconds = this.double(json);
    return typeof nanoseconds === "number" && nanoseconds >= 0 && nanoseconds < 2 ** 64
      ? Math.round(nanoseconds / 1000)
      : this.wrong(json, 0);
  }

  private enumeration(json: unknown, names: string[]): number {
    const number = typeof json === "string" && names.includes(json) ? names.indexOf(json) : this.double(json);
    return typeof number === "number" && Number.isInteger(number) && number >= 0
      ? number
      : this.wrong(json, 0);
  }

  /** Hex, or the base64 that protobuf's own JSON printers write. Their lengths tell them apart. */
  private id(json: unknown, size: number): string {
    const text = this.string(json);
    const bytes = Buffer.from(text, text.length === size * 2 ? "hex" : "base64");
    const whole = text.length === size * 2 || text.endsWith("=");
    return whole && bytes.length === size && bytes.some(Boolean) ? bytes.toString("hex") : "";
  }

  /** Absent and null both mean a field's default. Anything else that gets here has the wrong type. */
  private wrong<Default>(json: unknown, fallback: Default): Default {
    if (isPresent(json)) this.damaged = true;
    return fallback;
  }
}

function isPresent(json: unknown): boolean {
  return json !== undefined && json !== null;
}
