import { core } from "@opentelemetry/sdk-node";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatTraceparent, formatTracestate, parseTraceContext } from "../src/context.ts";

const SEEDED = { seed: 414, numRuns: 3000 };
const hex = (length) =>
  fc.oneof(
    { arbitrary: fc.stringMatching(new RegExp(`^[0-9a-f]{${length}}$`)), weight: 9 },
    fc.constant("0".repeat(length)),
  );
const wellFormed = fc
  .tuple(fc.constantFrom("00", "00", "01", "ff"), hex(32), hex(16), hex(2))
  .map((parts) => parts.join("-"));
const damaged = fc
  .tuple(wellFormed, fc.nat(56), fc.nat(1), fc.constantFrom("", "", "-", "-x", "A", "g", "0"))
  .map(([text, at, cut, insert]) => text.slice(0, at) + insert + text.slice(at + cut));

test("a traceparent is read as OpenTelemetry reads it", () => {
  fc.assert(
    fc.property(fc.oneof(wellFormed, damaged), (text) => {
      const theirs = core.parseTraceParent(text);
      const ours = parseTraceContext(text, undefined);
      expect(ours && [ours.traceId, ours.spanId, ours.sampled]).toEqual(
        theirs ? [theirs.traceId, theirs.spanId, theirs.traceFlags % 2 === 1] : undefined,
      );
    }),
    SEEDED,
  );
});

test("an inferred chain travels in tracestate, beside other vendors' members", () => {
  const point = fc.record({
    traceId: fc.constant("ab".repeat(16)),
    spanId: fc.constant("cd".repeat(8)),
    sampled: fc.boolean(),
    tracestate: fc
      .array(fc.stringMatching(/^[a-s]{1,8}=[a-z0-9]{1,12}$/), { maxLength: 4 })
      .map((members) => members.join(",")),
    inferredChainId: fc.oneof(hex(32), fc.constant("")),
  });
  fc.assert(
    fc.property(point, (given) => {
      expect(parseTraceContext(formatTraceparent(given), formatTracestate(given))).toEqual({ ...given });
    }),
    { ...SEEDED, numRuns: 300 },
  );
});
