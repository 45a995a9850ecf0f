import { describe, expect, test } from "vitest";
import { decodeJson, decodeProtobuf, toObject } from "../src/otlp/index.ts";
import { anyValue, exportRequest, field, keyValues, toProtobuf } from "./otlp-schema.ts";

const LIMITS = { maxRecords: 10, maxAttributes: 4, maxDepth: 3, maxNestedValues: 8, maxJsonItems: 500 };

const DECODERS = {
  protobuf: (request) => [...decodeProtobuf("traces", toProtobuf("traces", request), LIMITS).records],
  json: (request) => fromJson(JSON.stringify(request)),
};

function fromJson(text, signal = "traces") {
  return [...decodeJson(signal, Buffer.from(text), LIMITS).records];
}

function fromJsonSpans(...spans) {
  return fromJson(`{"resourceSpans":[{"scopeSpans":[{"spans":[${spans}]}]}]}`);
}

function fromProtobufSpans(...spans) {
  const body = field(1, field(2, ...spans.map((span) => field(2, span))));
  return [...decodeProtobuf("traces", body, LIMITS).records];
}

describe.each(Object.entries(DECODERS))("limits in %s", (_, decode) => {
  const decodeAttributes = (attributes) => {
    const spans = [{ attributes: keyValues(attributes) }, { name: "neighbour" }];
    const [record, neighbour] = decode(exportRequest("traces", spans));
    expect(neighbour).toMatchObject({ name: "neighbour", cut: false });
    return { attributes: toObject(record.attributes), cut: record.cut };
  };

  test("what is at a limit is whole", () => {
    const attributes = { a: [[[1]]], b: [1, 2, 3, 4, 5], c: 1, d: 1 };
    expect(decodeAttributes(attributes)).toEqual({ attributes, cut: false });
  });

  test.each([
    ["attributes", { a: 1, b: 2, c: 3, d: 4, e: 5 }, { a: 1, b: 2, c: 3, d: 4 }],
    ["depth", { a: [{ b: [[1]] }] }, { a: [{ b: [[]] }] }],
    ["nested values", { a: Array(9).fill(0), b: 1 }, { a: Array(8).fill(0), b: 1 }],
  ])("what passes the limit on %s is left out", (_, sent, attributes) => {
    expect(decodeAttributes(sent)).toEqual({ attributes, cut: true });
  });

  test("too many records or envelopes refuse the request", () => {
    expect(decode(exportRequest("traces", Array(10).fill({})))).toHaveLength(10);
    expect(() => decode(exportRequest("traces", Array(11).fill({})))).toThrow("more than 10 records");
    expect(() => decode({ resourceSpans: Array(11).fill({}) })).toThrow("more than 10 resources");
  });

  test("a key named __proto__ is data", () => {
    const { attributes } = decodeAttributes({ a: JSON.parse('{"__proto__":{"admin":true}}') });
    expect(JSON.stringify(attributes)).toBe('{"a":{"__proto__":{"admin":true}}}');
  });
});

describe("protobuf", () => {
  test("a resource may follow its records", () => {
    const resource = toProtobuf("Resource", { attributes: keyValues({ "service.name": "late" }) });
    const body = field(
      1,
      field(2, field(2, field(5, "span")), field(1, field(1, "scope"))),
      field(1, resource),
    );
    expect([...decodeProtobuf("traces", body, LIMITS).records]).toMatchObject([
      { name: "span", scope: "scope", resource: { keys: ["service.name"], values: ["late"] } },
    ]);
  });

  test("invalid UTF-8 becomes the replacement character", () => {
    const [record] = fromProtobufSpans(field(5, [0x61, 0xff, 0x62]));
    expect(record.name).toBe("a\ufffdb");
  });

  test("a broken attribute costs neither its record nor its neighbours", () => {
    const broken = field(9, field(1, "broken"), field(2, [0x0a, 0x7f]));
    const whole = field(9, toProtobuf("KeyValue", { key: "whole", value: anyValue(1) }));
    const records = fromProtobufSpans(Buffer.concat([broken, whole]), [0xff], field(5, "last"));
    expect(records).toMatchObject([
      { damaged: true, attributes: { keys: ["broken", "whole"], values: ["", 1] } },
      { damaged: true },
      { damaged: false, name: "last" },
    ]);
  });

  test("nesting far past the stack's depth is cut", () => {
    let value = Buffer.alloc(0);
    for (let depth = 0; depth < 6000; depth++) value = field(5, field(1, value));
    const [record] = fromProtobufSpans(field(9, field(1, "deep"), field(2, value)));
    expect(record).toMatchObject({ cut: true, attributes: { values: [[[[[]]]]] } });
  });

  test("a request that is cut short is refused whole", () => {
    const body = toProtobuf("traces", exportRequest("traces", [{ name: "one" }, { name: "two" }]));
    for (let length = 1; length < body.length; length++) {
      expect(() => decodeProtobuf("traces", body.subarray(0, length), LIMITS)).toThrow("not a whole OTLP");
    }
  });
});

describe("JSON", () => {
  test.each([
    ["5B8EFFF798038103D269B633813FC60C", "5b8efff798038103d269b633813fc60c"],
    ["W47/95gDgQPSabYzgT/GDA==", "5b8efff798038103d269b633813fc60c"],
    ["5b8efff798038103d269b633813fc6zz", ""],
    ["5b8efff798038103d269b6", ""],
    ["0".repeat(32), ""],
  ])("the trace id %s reads as '%s'", (sent, traceId) => {
    expect(fromJsonSpans(`{"traceId":"${sent}"}`)).toMatchObject([{ traceId }]);
  });

  test.each(['"', ""])("64-bit numbers are exact (quote: %s)", (quote) => {
    const attributes = ["9007199254740993", "-9223372036854775808", "-7"].map(
      (digits) => `{"key":"n","value":{"intValue": ${quote}${digits}${quote}}}`,
    );
    expect(
      fromJsonSpans(`{"startTimeUnixNano":${quote}1780272000000000999${quote},"attributes":[${attributes}]}`),
    ).toMatchObject([
      { startUs: 1780272000000000, attributes: { values: ["9007199254740993", "-9223372036854775808", -7] } },
    ]);
  });

  test("text that looks like a 64-bit field is left alone", () => {
    const name = '{"intValue": 9007199254740993, "timeUnixNano":1780272000000000999}';
    expect(fromJsonSpans(JSON.stringify({ name }))).toMatchObject([{ name }]);
  });

  test("a byte order mark, CRLF, nulls, unknown members and enum names change nothing", () => {
    const clean = exportRequest("traces", [{ name: "a", kind: 3, status: { code: 2 } }]);
    const span = {
      name: "a",
      kind: "SPAN_KIND_CLIENT",
      status: { code: "STATUS_CODE_ERROR" },
      events: null,
      novel: [{}],
    };
    const saved = `\ufeff${JSON.stringify(exportRequest("traces", [span]), null, 2).replaceAll("\n", "\r\n")}\r\n`;
    expect(fromJson(saved)).toEqual(DECODERS.json(clean));
  });

  test("a lone surrogate becomes the replacement character, at any depth", () => {
    const [record] = DECODERS.json(
      exportRequest("traces", [
        { name: "a\ud83d", attributes: keyValues({ "\udc00": { "\ud83d": ["\ud83d"] } }) },
      ]),
    );
    expect(record.name).toBe("a\ufffd");
    expect(toObject(record.attributes)).toEqual({ "\ufffd": { "\ufffd": ["\ufffd"] } });
  });

  test("a member of the wrong type marks only its record", () => {
    expect(fromJsonSpans('{"name":"a","attributes":7}', "7", '{"name":"b"}')).toMatchObject([
      { name: "a", damaged: true },
      { damaged: true },
      { name: "b", damaged: false },
    ]);
  });

  test.each(["", " \n", "{}", '{"resourceSpans":[]}', '{"novel":1}'])("%j is an empty request", (text) => {
    expect(fromJson(text)).toEqual([]);
  });

  test.each([
    ['{"resourceLogs":[{}]}', "resourceSpans"],
    ['{"resource_spans":[{}]}', "lowerCamelCase"],
    ['{"resourceSpans":[{"instrumentationLibrarySpans":[{}]}]}', "scopeSpans"],
    ['{"resourceSpans":{}}', "resourceSpans"],
    ["[]", "resourceSpans"],
    ["{}\n{}", "see line 2"],
    ['{"password": hunter2}', /^The body is not one valid JSON document in UTF-8\.$/],
    [`[${Array(300).fill("{}")}]`, "more than 500 JSON items"],
  ])("a body that would lose its records is refused with its cause (%#)", (text, cause) => {
    expect(() => fromJson(text)).toThrow(cause);
  });

  test("brackets inside strings are not counted as items", () => {
    const name = '\\"{[,'.repeat(500);
    expect(fromJsonSpans(JSON.stringify({ name }))).toMatchObject([{ name }]);
  });
});
