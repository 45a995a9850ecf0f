import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { decodeJson, decodeProtobuf, OtlpError } from "../src/otlp/index.ts";
import { field, fromProtobuf, toProtobuf } from "./otlp-schema.ts";

const RUNS = { seed: Number(process.env.FUZZ_SEED ?? 4318), numRuns: Number(process.env.FUZZ_RUNS ?? 300) };
const LIMITS = { maxRecords: 1e4, maxAttributes: 1e4, maxDepth: 64, maxNestedValues: 1e5, maxJsonItems: 1e6 };

const few = (item, maxLength = 3) => fc.array(item, { maxLength });
const message = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ minLength: 90, maxLength: 140 }),
  // Alike in all but one place, to collide in the reader's cache of strings.
  fc
    .tuple(fc.nat(40), fc.nat(40))
    .map(([before, after]) => `${"a".repeat(before)}b${"a".repeat(after % 3 ? 40 - before : after)}`),
);
const hex = (bytes) =>
  fc.uint8Array({ minLength: bytes, maxLength: bytes }).map((id) => Buffer.from(id).toString("hex"));
const id = (bytes) => fc.oneof(hex(bytes), hex(bytes), hex(bytes - 1), fc.constant("00".repeat(bytes)));
const time = fc.bigInt(0n, 2n ** 53n * 1000n).map(String);

const { value, attributes } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    text.map((stringValue) => ({ stringValue })),
    fc.boolean().map((boolValue) => ({ boolValue })),
    fc
      .oneof(fc.integer(), fc.maxSafeInteger(), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n))
      .map((integer) => ({ intValue: String(integer) })),
    fc.double().map((double) => ({ doubleValue: Number.isFinite(double) ? double + 0 : String(double) })),
    fc.base64String().map((bytesValue) => ({ bytesValue })),
    fc.constant({}),
    few(tie("value")).map((values) => ({ arrayValue: { values } })),
    tie("attributes").map((values) => ({ kvlistValue: { values } })),
  ),
  attributes: few(message({ key: text, value: tie("value") }), 4),
}));

const common = { traceId: id(16), spanId: id(8), attributes, flags: fc.nat() };
const span = message({
  ...common,
  parentSpanId: id(8),
  traceState: text,
  name: text,
  kind: fc.nat(7),
  startTimeUnixNano: time,
  endTimeUnixNano: time,
  status: message({ code: fc.nat(2), message: text }),
  events: few(message({ name: text, timeUnixNano: time, attributes }), 2),
  links: few(message({ traceId: id(16), spanId: id(8) }), 2),
});
const log = message({
  ...common,
  timeUnixNano: time,
  observedTimeUnixNano: time,
  severityNumber: fc.nat(200),
  severityText: text,
  eventName: text,
  body: value,
});

const SIGNALS = [
  ["traces", ["resourceSpans", "scopeSpans", "spans"], span],
  ["logs", ["resourceLogs", "scopeLogs", "logRecords"], log],
];

function expectedValue(any = {}) {
  if ("intValue" in any)
    return Number.isSafeInteger(Number(any.intValue)) ? Number(any.intValue) : any.intValue;
  if ("bytesValue" in any) return `[binary:${Buffer.from(any.bytesValue, "base64").length}]`;
  if ("arrayValue" in any) return (any.arrayValue.values ?? []).map(expectedValue);
  if ("kvlistValue" in any) {
    return Object.fromEntries(
      (any.kvlistValue.values ?? []).map((pair) => [pair.key ?? "", expectedValue(pair.value)]),
    );
  }
  return any.stringValue ?? any.boolValue ?? any.doubleValue ?? null;
}

function expectedAttributes(pairs = []) {
  return {
    keys: pairs.map((pair) => pair.key ?? ""),
    values: pairs.map((pair) => expectedValue(pair.value)),
  };
}

const expectedId = (sent = "", bytes) => (sent.length === bytes * 2 && /[^0]/.test(sent) ? sent : "");
const expectedUs = (nanoseconds = "0") => Number(BigInt(nanoseconds) / 1000n);
const expectedIds = (sent) => ({ traceId: expectedId(sent.traceId, 16), spanId: expectedId(sent.spanId, 8) });

/** What the decoders should make of a request as protobufjs read it. */
function expectedRecords(request, [resources, scopes, records]) {
  return (request[resources] ?? []).flatMap((group) =>
    (group[scopes] ?? []).flatMap((scoped) =>
      (scoped[records] ?? []).map((sent) => ({
        ...expectedIds(sent),
        resource: expectedAttributes(group.resource?.attributes),
        scope: scoped.scope?.name ?? "",
        parentSpanId: expectedId(sent.parentSpanId, 8),
        name: sent.name ?? sent.eventName ?? "",
        kind: sent.kind ?? 0,
        startUs: expectedUs(sent.startTimeUnixNano ?? sent.timeUnixNano),
        endUs: expectedUs(sent.endTimeUnixNano ?? sent.observedTimeUnixNano),
        statusCode: sent.status?.code ?? 0,
        severity: sent.severityNumber ?? 0,
        severityText: sent.severityText ?? "",
        body: sent.status?.message || expectedValue(sent.body),
        attributes: expectedAttributes(sent.attributes),
        events: (sent.events ?? []).map((event) => ({
          name: event.name ?? "",
          timeUs: expectedUs(event.timeUnixNano),
          attributes: expectedAttributes(event.attributes),
        })),
        links: (sent.links ?? []).map(expectedIds),
        cut: false,
        damaged: false,
      })),
    ),
  );
}

const mutations = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 4 });

function mutate(bytes, changes) {
  const mutant = Buffer.from(bytes);
  for (const [position, byte] of changes) mutant[position % mutant.length] = byte;
  return mutant;
}

function decodeOrRefuse(decode, signal, body) {
  let request: ReturnType<typeof decodeJson>;
  try {
    request = decode(signal, body, LIMITS);
  } catch (error) {
    expect(error).toBeInstanceOf(OtlpError);
    return undefined;
  }
  const records = [...request.records];
  expect(records).toHaveLength(request.recordCount);
  // JSON.stringify escapes a surrogate only where it stands alone.
  expect(JSON.stringify(records).replaceAll("\\\\", "")).not.toMatch(/\\ud[89a-f]/);
  return records;
}

describe.each(SIGNALS)("%s, against protobufjs", (signal, names, record) => {
  const [resources, scopes, records] = names;
  const scoped = fc.record({ scope: message({ name: text, version: text }), [records]: few(record) });
  const group = fc.record({ resource: message({ attributes }), schemaUrl: text, [scopes]: few(scoped, 2) });
  const request = fc.record({ [resources]: fc.array(group, { minLength: 1, maxLength: 2 }) });

  test("both encodings of a request read as protobufjs reads it", () => {
    const property = fc.property(request, (json) => {
      const bytes = toProtobuf(signal, json);
      const expected = expectedRecords(fromProtobuf(signal, bytes), names);
      expect([...decodeProtobuf(signal, bytes, LIMITS).records]).toEqual(expected);
      expect([...decodeJson(signal, Buffer.from(JSON.stringify(json)), LIMITS).records]).toEqual(expected);
    });
    fc.assert(property, RUNS);
  });

  test("a corrupted request is read or refused, and as by protobufjs where that reads it back to the same bytes", () => {
    let compared = 0;
    const property = fc.property(request, mutations, (json, changes) => {
      decodeOrRefuse(decodeJson, signal, mutate(JSON.stringify(json), changes));
      const mutant = mutate(toProtobuf(signal, json), changes);
      const decoded = decodeOrRefuse(decodeProtobuf, signal, mutant);
      let reference: object;
      try {
        reference = fromProtobuf(signal, mutant);
      } catch {
        return;
      }
      if (!toProtobuf(signal, reference).equals(mutant)) return;
      const expected = expectedRecords(reference, names);
      // Past 2^53 microseconds, in the year 2255, times are no longer exact.
      const times = expected.flatMap((one) => [
        one.startUs,
        one.endUs,
        ...one.events.map((event) => event.timeUs),
      ]);
      if (!times.every(Number.isSafeInteger)) return;
      expect(decoded).toEqual(expected);
      compared++;
    });
    fc.assert(property, RUNS);
    expect(compared).toBeGreaterThan(RUNS.numRuns / 50);
  });

  test("a corrupted record leaves its neighbours as they were", () => {
    const type = signal === "traces" ? "Span" : "LogRecord";
    const property = fc.property(record, record, mutations, (neighbour, victim, changes) => {
      const [whole, target] = [neighbour, victim].map((json) => toProtobuf(type, json));
      const read = (middle) =>
        decodeOrRefuse(
          decodeProtobuf,
          signal,
          field(1, field(2, field(2, whole), field(2, middle), field(2, whole))),
        );
      const [expected] = read(target);
      const [before, , after] = read(mutate(target, changes));
      expect([before, after]).toEqual([expected, expected]);
    });
    fc.assert(property, RUNS);
  });
});
