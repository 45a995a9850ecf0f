import { randomBytes } from "node:crypto";
import { FIELD_LIST, formatCallId, type Row, SPAN_KINDS } from "@tooltrail/record";
import { blankRow } from "@tooltrail/record/rows";

export const hex = (bytes: number) => randomBytes(bytes).toString("hex");
export const nowUs = () => Date.now() * 1000;
export const idOf = (row: Row) => formatCallId(row);

export function row(fields: Partial<Row>): Row {
  return { ...blankRow(), workspace: "test", salt: hex(16), receivedAt: nowUs(), ...fields };
}

/** Makes numbered rows, as one trail does. */
export function producer(defaults: Partial<Row> = {}) {
  const id = hex(12);
  let seq = 0;
  let calls = 0;
  const next = (fields: Partial<Row>) =>
    row({ producer: id, startedAt: nowUs(), service: "billing", ...defaults, ...fields, seq: ++seq });
  const call = (fields: Partial<Row> = {}) =>
    next({
      kind: "call",
      call: ++calls,
      step: 1,
      traceId: hex(16),
      spanId: hex(8),
      spanKind: "server",
      side: "server",
      method: "tools/call",
      tool: "refund",
      outcome: "ok",
      ...defaults,
      ...fields,
    });
  return {
    id,
    call,
    sent: (fields: Partial<Row> = {}) => call({ spanKind: "client", side: "client", ...fields }),
    /** The view of whoever received the call that `sender` describes. */
    received: ({ traceId, spanId, method, tool, startedAt }: Row, fields: Partial<Row> = {}) =>
      call({ traceId, parentSpanId: spanId, method, tool, startedAt: startedAt + 100, ...fields }),
    later: (earlier: Row, fields: Partial<Row>) => next({ ...earlier, step: earlier.step + 1, ...fields }),
    span: (fields: Partial<Row>) =>
      next({ kind: "span", name: "SELECT", spanId: hex(8), outcome: "ok", ...fields }),
    log: (fields: Partial<Row>) => next({ kind: fields.name ? "event" : "log", severity: 9, ...fields }),
  };
}

function anyValue(value: unknown): object {
  if (Array.isArray(value)) return { arrayValue: { values: value.map(anyValue) } };
  if (typeof value === "number") return { intValue: value };
  return typeof value === "boolean" ? { boolValue: value } : { stringValue: value };
}

function attributes(source: Row, place: "attribute" | "resourceAttribute") {
  return FIELD_LIST.filter(([name, field]) => field[place] && source[name] && String(source[name])).map(
    ([name, field]) => ({ key: field[place], value: anyValue(source[name]) }),
  );
}

function envelope(source: Row, scopes: string, items: string, item: object) {
  const { traceId, spanId } = source;
  return {
    resource: { attributes: attributes(source, "resourceAttribute") },
    [scopes]: [{ [items]: [{ traceId, spanId, attributes: attributes(source, "attribute"), ...item }] }],
  };
}

/** The OTLP/JSON requests that carry these rows, by path. */
export function toOtlp(rows: Row[]): [string, object][] {
  const isLog = ({ kind }: Row) => kind === "log" || kind === "event";
  const resourceSpans = rows
    .filter((each) => !isLog(each))
    .map((each) =>
      envelope(each, "scopeSpans", "spans", {
        name: each.name || each.method,
        parentSpanId: each.parentSpanId,
        kind: SPAN_KINDS.indexOf(each.spanKind),
        startTimeUnixNano: `${each.startedAt}000`,
        endTimeUnixNano: `${each.startedAt + each.durationUs}000`,
        ...(each.message && { status: { code: 2, message: each.message } }),
      }),
    );
  const resourceLogs = rows.filter(isLog).map((each) =>
    envelope(each, "scopeLogs", "logRecords", {
      timeUnixNano: `${each.startedAt}000`,
      severityNumber: each.severity,
      eventName: each.name,
      body: { stringValue: each.message },
    }),
  );
  const requests: [string, object][] = [];
  if (resourceSpans.length > 0) requests.push(["/v1/traces", { resourceSpans }]);
  if (resourceLogs.length > 0) requests.push(["/v1/logs", { resourceLogs }]);
  return requests;
}
