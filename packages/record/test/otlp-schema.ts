import protobuf from "protobufjs";

/** OTLP's messages for protobufjs, the independent codec against which the tests check this one. */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message AnyValue {
    oneof value {
      string string_value = 1; bool bool_value = 2; int64 int_value = 3; double double_value = 4;
      ArrayValue array_value = 5; KeyValueList kvlist_value = 6; bytes bytes_value = 7;
    }
  }
  message ArrayValue { repeated AnyValue values = 1; }
  message KeyValueList { repeated KeyValue values = 1; }
  message KeyValue { string key = 1; AnyValue value = 2; }
  message Resource { repeated KeyValue attributes = 1; uint32 dropped_attributes_count = 2; }
  message Scope { string name = 1; string version = 2; }

  message Span {
    message Event { fixed64 time_unix_nano = 1; string name = 2; repeated KeyValue attributes = 3; }
    message Link { bytes trace_id = 1; bytes span_id = 2; }
    message Status { string message = 2; int32 code = 3; }
    bytes trace_id = 1; bytes span_id = 2; string trace_state = 3; bytes parent_span_id = 4;
    string name = 5; int32 kind = 6; fixed64 start_time_unix_nano = 7; fixed64 end_time_unix_nano = 8;
    repeated KeyValue attributes = 9; repeated Event events = 11; repeated Link links = 13;
    Status status = 15; fixed32 flags = 16;
  }
  message ScopeSpans { Scope scope = 1; repeated Span spans = 2; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scope_spans = 2; string schema_url = 3; }
  message traces { repeated ResourceSpans resource_spans = 1; }

  message LogRecord {
    fixed64 time_unix_nano = 1; int32 severity_number = 2; string severity_text = 3; AnyValue body = 5;
    repeated KeyValue attributes = 6; fixed32 flags = 8; bytes trace_id = 9; bytes span_id = 10;
    fixed64 observed_time_unix_nano = 11; string event_name = 12;
  }
  message ScopeLogs { Scope scope = 1; repeated LogRecord log_records = 2; }
  message ResourceLogs { Resource resource = 1; repeated ScopeLogs scope_logs = 2; string schema_url = 3; }
  message logs { repeated ResourceLogs resource_logs = 1; }

  message Response {
    message PartialSuccess { int64 rejected = 1; string error_message = 2; }
    PartialSuccess partial_success = 1;
  }
  message Status {
    message Detail { string type_url = 1; RetryInfo value = 2; }
    message RetryInfo { Duration retry_delay = 1; }
    message Duration { int64 seconds = 1; }
    int32 code = 1; string message = 2; repeated Detail details = 3;
  }
`);

function convertIds(json, convert) {
  if (Array.isArray(json)) return json.map((item) => convertIds(item, convert));
  if (typeof json !== "object" || json === null) return json;
  return Object.fromEntries(
    Object.entries(json).map(([key, value]) => [
      key,
      /Id$/.test(key) && value !== undefined ? convert(value) : convertIds(value, convert),
    ]),
  );
}

/** From OTLP JSON. */
export function toProtobuf(typeName, json) {
  const type = root.lookupType(`.${typeName}`);
  return Buffer.from(type.encode(type.fromObject(convertIds(json, (id) => Buffer.from(id, "hex")))).finish());
}

/** To OTLP JSON. */
export function fromProtobuf(typeName, bytes) {
  const type = root.lookupType(`.${typeName}`);
  const json = type.toObject(type.decode(bytes), { longs: String, bytes: String, json: true });
  return convertIds(json, (id) => Buffer.from(id, "base64").toString("hex"));
}

export function anyValue(value) {
  if (typeof value === "string") return { stringValue: value };
  if (typeof value === "boolean") return { boolValue: value };
  if (Number.isSafeInteger(value) || typeof value === "bigint") return { intValue: String(value) };
  if (typeof value === "number") return { doubleValue: value };
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  return value === null ? {} : { kvlistValue: { values: keyValues(value) } };
}

export function keyValues(object) {
  return Object.entries(object)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => ({ key, value: anyValue(value) }));
}

export function exportRequest(signal, records, resource = {}, scopeName = "") {
  const header = { resource: { attributes: keyValues(resource) } };
  const scope = { name: scopeName };
  return signal === "traces"
    ? { resourceSpans: [{ ...header, scopeSpans: [{ scope, spans: records }] }] }
    : { resourceLogs: [{ ...header, scopeLogs: [{ scope, logRecords: records }] }] };
}

/** A length-delimited field, for bytes that no encoder would write. */
export function field(number, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.from(
    protobuf.Writer.create()
      .uint32(number * 8 + 2)
      .bytes(content)
      .finish(),
  );
}
