import fc from "fast-check";
import { expect, test } from "vitest";
import {
  ENVELOPE_TAG,
  encodeExportRequest,
  ProtoWriter,
  SPAN_TAG,
  writeAttributes,
} from "../src/otlp/writer.ts";
import { fromProtobuf } from "./otlp-schema.ts";

const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ minLength: 100, maxLength: 20_000, size: "max" }),
);
const value = fc.oneof(
  text,
  fc.boolean(),
  fc.maxSafeNat(),
  fc.double({ noNaN: true, noInteger: true, noDefaultInfinity: true }),
  fc.array(text, { minLength: 1, maxLength: 3 }),
);

function decoded(given) {
  if (Array.isArray(given)) return { arrayValue: { values: given.map(decoded) } };
  if (typeof given === "string") return { stringValue: given };
  if (typeof given === "boolean") return { boolValue: given };
  return Number.isInteger(given) ? { intValue: String(given) } : { doubleValue: given };
}

test("protobufjs reads back what the writer wrote, however small its first buffer", () => {
  const span = fc.record({
    startUs: fc.maxSafeNat().filter((us) => us > 0),
    attributes: fc.dictionary(fc.stringMatching(/^[a-z][a-z.]{0,20}$/), value, { minKeys: 1, maxKeys: 5 }),
  });
  fc.assert(
    fc.property(span, ({ startUs, attributes }) => {
      const writer = new ProtoWriter(1);
      const start = writer.begin(ENVELOPE_TAG.item);
      writer.time(SPAN_TAG.startTime, startUs);
      writeAttributes(writer, SPAN_TAG.attribute, attributes);
      writer.end(start);
      const request = fromProtobuf("traces", encodeExportRequest({}, "scope", [writer.copy()]));
      expect(request.resourceSpans[0].scopeSpans[0].spans).toEqual([
        {
          startTimeUnixNano: String(BigInt(startUs) * 1000n),
          attributes: Object.entries(attributes).map(([key, given]) => ({ key, value: decoded(given) })),
        },
      ]);
    }),
    { seed: 4318, numRuns: 200 },
  );
});
