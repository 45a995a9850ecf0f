import { readFile } from "node:fs/promises";
import { EVENT, OUTCOMES, PROVISIONAL_OUTCOMES } from "@tooltrail/record";
import fc from "fast-check";
import { pino } from "pino";
import { afterEach, describe, expect, test, vi } from "vitest";
import { createMetrics } from "../src/metrics/index.ts";
import { createApp } from "../src/server/app.ts";
import { hex, producer, row } from "./support/rows.ts";

afterEach(() => vi.useRealTimers());

const MINUTE_MS = 60_000;
const pass = (minutes) => vi.setSystemTime(Date.now() + minutes * MINUTE_MS);

function scraped() {
  const metrics = createMetrics();
  const app = createApp("127.0.0.1", pino({ level: "silent" })).register(metrics.routes(() => undefined));
  const text = async () => (await app.inject("/metrics")).body;
  /** The samples of a metric that have all these labels. */
  async function samples(name, labels = {}) {
    const wanted = Object.entries(labels).map(([label, value]) => `${label}="${value}"`);
    return (await text())
      .split("\n")
      .filter((line) => line.split(/[{ ]/)[0] === `tooltrail_${name}`)
      .filter((line) => wanted.every((label) => line.includes(label)))
      .map((line) => Number(line.split(" ").at(-1)));
  }
  const sum = async (name, labels = {}) => (await samples(name, labels)).reduce((a, b) => a + b, 0);
  return { metrics, text, samples, sum, store: (...rows) => metrics.stored(rows, 0) };
}

describe("calls", () => {
  test("count once for each side, by their last word", async () => {
    const final = OUTCOMES.filter((outcome) => !PROVISIONAL_OUTCOMES.includes(outcome));
    const call = fc.record({
      side: fc.constantFrom("client", "proxy", "server"),
      tool: fc.string({ maxLength: 200 }),
      before: fc.array(fc.constantFrom(...PROVISIONAL_OUTCOMES), { maxLength: 2 }),
      outcome: fc.constantFrom(...final),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(call, { maxLength: 40 }), async (calls) => {
        const { store, sum } = scraped();
        const trail = producer();
        for (const { before, outcome, ...fields } of calls)
          store(
            ...[...before, outcome].map((word) => trail.call({ ...fields, outcome: word })),
            trail.span({}),
          );
        expect(await sum("calls_total")).toBe(calls.length);
        expect(await sum("calls_total", { side: "client", outcome: "ok" })).toBe(
          calls.filter(({ side, outcome }) => side === "client" && outcome === "ok").length,
        );
      }),
      { seed: 1, numRuns: 20 },
    );
  });

  test("have their durations in cumulative buckets, unless nobody saw them end", async () => {
    const { store, samples, sum } = scraped();
    const { call } = producer();
    store(...[1000, 1001, 200e6].map((durationUs) => call({ durationUs })));
    store(call({ outcome: "interrupted", recovered: true }));
    expect(await samples("call_duration_seconds_bucket", { server: "billing" })).toEqual([
      1,
      ...Array(12).fill(2),
      3,
    ]);
    expect(await sum("call_duration_seconds_bucket", { le: "0.001" })).toBe(1);
    expect(await sum("call_duration_seconds_sum")).toBeCloseTo(200.002001, 6);
    expect([await sum("call_duration_seconds_count"), await sum("calls_total")]).toEqual([3, 4]);
  });

  test("that a policy only would have denied are told from those that it did", async () => {
    const { store, sum } = scraped();
    const { call } = producer();
    const denied = () => call({ effect: "deny", enforced: true, outcome: "denied" });
    store(denied(), denied(), call({ effect: "deny" }), call({ effect: "allow" }), call({ effect: "none" }));
    expect(await sum("denials_total", { tool: "refund", enforced: true })).toBe(2);
    expect(await sum("denials_total", { enforced: false })).toBe(1);
  });

  test("with junk names neither grow the series without bound nor push a real tool out", async () => {
    const { store, samples, sum } = scraped();
    const { call } = producer({ server: "billing" });
    store(call({ tool: "flaky", outcome: "error" }), call({ tool: "flaky" }));
    for (let i = 0; i < 3000; i++) store(call({ tool: hex(8), outcome: "error" }), call({ method: hex(8) }));
    store(call({ tool: "search" }));
    // A server that answers to any name.
    for (let i = 0; i < 3000; i++) store(call({ tool: hex(8) }));
    store(call({ tool: "wipe", toolDigest: hex(8), outcome: "denied" }));

    for (const [tool, count] of Object.entries({ flaky: 2, search: 1, wipe: 1 }))
      expect(await sum("calls_total", { tool })).toBe(count);
    expect(await samples("call_duration_seconds_count")).toHaveLength(10 + 100 + 1 + 2);
    expect(await sum("calls_total")).toBe(9004);
  });

  test("of too many servers share a label until idle ones make room", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const { store, samples, sum } = scraped();
    const { call } = producer();
    for (let i = 0; i < 400; i++) store(call({ server: hex(8) }));
    expect(await sum("calls_total", { server: "(other)" })).toBe(150);
    pass(25 * 60);
    store(call({ server: "new" }));
    expect([await samples("calls_total"), await sum("calls_total", { server: "new" })]).toEqual([[1], 1]);
  });

  test("name MCP's own notifications, and no made-up one", async () => {
    const { store, sum } = scraped();
    for (const name of ["initialized", "made_up"])
      store(producer().call({ method: `notifications/${name}`, tool: "" }));
    for (const method of ["notifications/initialized", "(other)"])
      expect(await sum("calls_total", { method })).toBe(1);
  });

  test("keep odd names inside their label", async () => {
    const { store, text } = scraped();
    store(producer().call({ tool: 'a"} 1\nup{b="\\' }));
    expect(await text()).toContain('tool="a\\"} 1\\nup{b=\\"\\\\",outcome="ok"} 1\n');
  });
});

describe("producers", () => {
  const states = ({ sum }) => Promise.all(["live", "silent"].map((state) => sum("producers", { state })));

  test("fall silent after two missed heartbeats, unless they ended or were found dead", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const scrape = scraped();
    const [steady, vanishing, ending, killed] = Array.from({ length: 4 }, () => producer());
    const overtaken = ending.call();
    scrape.store(steady.call(), vanishing.call(), killed.call(), row({ kind: "call", outcome: "ok" }));
    scrape.store(ending.log({ name: EVENT.processExit }), overtaken);
    scrape.store(killed.log({ name: EVENT.processLost, recovered: true }));
    pass(10);
    scrape.store(steady.log({ name: EVENT.heartbeat }));
    expect(await states(scrape)).toEqual([2, 0]);
    pass(2);
    expect(await states(scrape)).toEqual([1, 1]);
    expect(await scrape.sum("producers_lost_total", { service: "billing" })).toBe(1);
    scrape.store(vanishing.call(), ending.call());
    expect(await states(scrape)).toEqual([3, 0]);
    pass(75);
    expect(await states(scrape)).toEqual([0, 0]);
  });

  test("are not silent behind a backlog, nor once their shard has moved", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    const scrape = scraped();
    scrape.store(producer().call());
    pass(20);
    scrape.metrics.lag(0, { messages: 7, seconds: 19 * 60 });
    expect(await states(scrape)).toEqual([1, 0]);
    expect(await scrape.samples("writer_lag_messages", { shard: 0 })).toEqual([7]);
    scrape.metrics.lag(0, undefined);
    expect(await states(scrape)).toEqual([0, 0]);
    expect(await scrape.samples("writer_lag_seconds")).toEqual([]);
  });

  test("report what their journal dropped", async () => {
    const { store, sum } = scraped();
    store(producer().log({ name: EVENT.gap, attributes: JSON.stringify({ "tooltrail.gap.count": 41 }) }));
    expect(await sum("records_lost_total", { service: "billing" })).toBe(41);
  });
});

test("the manual and the alerts name the metrics that exist", async () => {
  const namedIn = async (path) =>
    new Set((await readFile(new URL(`../../../${path}`, import.meta.url), "utf8")).match(/\btooltrail_\w+/g));
  const exposed = new Set((await scraped().text()).match(/(?<=# TYPE )tooltrail_\w+/g));
  const documented = await namedIn("docs/operations.md");
  documented.delete("tooltrail_call_duration_seconds_bucket");
  expect(documented).toEqual(exposed);
  expect([...(await namedIn("infra/prometheus/alerts.yaml"))].filter((name) => !exposed.has(name))).toEqual(
    [],
  );
});
