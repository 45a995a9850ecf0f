import fc from "fast-check";
import { expect, test } from "vitest";
import { pairViews, toViews } from "../src/query/views.ts";
import { useCollector } from "./support/collector.ts";
import { hex, idOf, nowUs, producer } from "./support/rows.ts";

const api = useCollector();

/** Few ids, tools and times, so that reused ids, near misses and ties are the rule. */
const spanId = fc.constantFrom(..."123").map((digit) => digit.repeat(16));
const word = fc.record({ spanId, parentSpanId: spanId, effect: fc.constantFrom("allow", "deny") });
const sketches = fc.array(
  fc.record({
    observer: fc.nat(2),
    side: fc.constantFrom("client", "server", "proxy"),
    trace: fc.nat(1),
    tool: fc.constantFrom("a", "b"),
    ageUs: fc.constantFrom(-86_400e6, 0, 1, 7200e6, 400 * 86_400e6),
    words: fc.oneof({ arbitrary: fc.tuple(word), weight: 4 }, fc.tuple(word, word)),
  }),
  { minLength: 8, maxLength: 30, size: "max" },
);

function rowsOf(calls, host) {
  const observers = [0, 1, 2].map(() => producer({ host }));
  const traces = [hex(16), hex(16)];
  const now = nowUs();
  return calls.flatMap(({ observer, side, trace, tool, ageUs, words: [first, second] }) => {
    const spanKind = side === "client" ? "client" : "server";
    const outcome = second ? "input_required" : "ok";
    const trail = observers[observer];
    const row = trail.call({
      ...first,
      side,
      spanKind,
      tool,
      outcome,
      traceId: traces[trace],
      startedAt: now - ageUs,
    });
    return second ? [row, trail.later(row, { ...second, outcome: "ok" })] : [row];
  });
}

const namesOf = (hops) => hops.map((hop) => hop.map(({ id }) => id).join(" ")).sort();
const nameOf = (call) => [...call.otherViews, call].map(({ id }) => id).join(" ");

test("pairing loses no view, joins only true neighbours, and ignores the order of rows", () => {
  let pairs = 0;
  fc.assert(
    fc.property(sketches, (calls) => {
      const rows = rowsOf(calls, "");
      const hops = pairViews(toViews(rows));
      expect(
        hops
          .flat()
          .map(({ id }) => id)
          .sort(),
      ).toEqual([...new Set(rows.map(idOf))].sort());
      expect(namesOf(pairViews(toViews(rows.toReversed())))).toEqual(namesOf(hops));
      for (const hop of hops) {
        expect(hop.map(({ first }) => first.side).join("")).toMatch(/^(client)?(proxy)?(server)?$/);
        for (const [position, { first }] of hop.slice(1).entries()) {
          const { traceId, spanId, tool } = hop[position].first;
          expect(first).toMatchObject({ traceId, parentSpanId: spanId, tool });
          pairs++;
        }
      }
    }),
    { seed: 4, numRuns: 300 },
  );
  expect(pairs).toBeGreaterThan(300);
});

test("pages neither skip nor repeat a call, with ties and while partners and last words arrive", async () => {
  const filters = fc.constantFrom(
    {},
    {},
    { effect: "deny" },
    { side: "client" },
    { outcome: "input_required" },
  );
  await fc.assert(
    fc.asyncProperty(sketches, filters, fc.integer({ min: 1, max: 6 }), async (calls, filter, limit) => {
      const host = hex(4);
      const rows = rowsOf(calls, host);
      const early = rows.filter((_, position) => position % 4 !== 1);
      const late = rows.filter((each) => !early.includes(each));
      const expected = (stored) =>
        namesOf(
          pairViews(toViews(stored)).filter((hop) =>
            hop.some(({ last }) => Object.entries(filter).every(([name, value]) => last[name] === value)),
          ),
        );
      const query = new URLSearchParams({ host, ...filter });

      await api.send(early);
      const paged = await api.calls(`${query}&limit=${limit}`, () => api.send(late.splice(0, 3)));
      expect(paged.map(nameOf).sort()).toEqual(expected(early));
      if (Object.keys(filter).length === 0) {
        const starts = paged.map(({ startedAt }) => startedAt);
        expect(starts).toEqual(starts.toSorted().reverse());
      }

      await api.send(late);
      expect((await api.calls(query)).map(nameOf).sort()).toEqual(expected(rows));
      const chain = await api.chain(rows[0].traceId);
      expect(chain.calls.map(nameOf).sort()).toEqual(
        namesOf(pairViews(toViews(rows.filter(({ traceId }) => traceId === rows[0].traceId)))),
      );
    }),
    { seed: 5, numRuns: 15 },
  );
}, 180_000);

test("a page is filled even behind a long run of rows that later words replaced", async () => {
  const trail = producer({ host: hex(4), startedAt: nowUs() });
  const unchecked = [trail.call({ effect: "none" }), trail.call({ effect: "none" })];
  const replaced = Array.from({ length: 200 }, () => trail.call({ outcome: "running", effect: "none" }));
  await api.send([
    ...unchecked,
    ...replaced,
    ...replaced.map((each) => trail.later(each, { outcome: "ok", effect: "allow" })),
  ]);
  const { calls, nextCursor } = await api.page(`host=${unchecked[0].host}&effect=none&limit=2`);
  expect([calls.map(({ id }) => id), nextCursor]).toEqual([unchecked.map(idOf).reverse(), null]);
});
