import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { createTrail } from "../../src/index.ts";
import { watchAbandonedJournals, writeConnection } from "../../src/local.ts";
import {
  PATIENCE,
  remote,
  scratchFolders,
  secrets,
  segmentsIn,
  startFront,
  startProducer,
  useCollector,
} from "./support.ts";

const collector = useCollector();
const folder = scratchFolders();
const SEED = Number(process.env.SEED ?? 20_270_102);
const HANG_EVERY = 7;

async function expectEachCallOnce(service, { said }) {
  const calls = await collector.calls(`service=${service}&method=tools/call&limit=1000`);
  const outcomes = new Map(calls.map((call) => [Number(call.requestId), call.outcome]));
  expect(outcomes.size, `${service} has a call twice`).toBe(calls.length);
  const answered = new Set(said("answered"));
  expect(said("dispatched").length).toBeGreaterThan(0);
  for (const n of said("dispatched")) {
    // A kill may fall between a call's end being written and its answer being seen.
    const expected = answered.has(n)
      ? ["ok"]
      : n % HANG_EVERY === 0
        ? ["interrupted"]
        : ["ok", "interrupted"];
    expect(expected, `${service} call ${n}`).toContain(outcomes.get(n));
  }
  // Only the call whose start was written as the kill fell may never have been dispatched.
  expect(calls.length - said("dispatched").length).toBeLessThanOrEqual(1);
}

test(`20 producers in one state folder are killed while the collector comes and goes (seed ${SEED})`, {
  timeout: 180_000,
}, async () => {
  const home = folder();
  const front = await startFront(collector.url());
  const lifetimes = fc.sample(fc.noBias(fc.integer({ min: 0, max: 2500 })), { seed: SEED, numRuns: 20 });
  const mode = fc.constantFrom("away", "away", "lose-acks", "busy", "pass", "pass");
  const modes = fc.sample(fc.noBias(mode), { seed: SEED, numRuns: 50 });
  let turn = 0;
  const weather = setInterval(() => {
    front.mode = modes[turn++ % modes.length];
  }, 400);

  const producers = await Promise.all(
    lifetimes.map(async (lifetimeMs, at) => {
      const options = { ...remote(front.url, home), service: `killed-${at}` };
      const producer = startProducer({
        options,
        calls: 600,
        hangEvery: HANG_EVERY,
        pauseMs: 5,
        ending: "stay",
      });
      await vi.waitUntil(() => producer.said("dispatched").length > 0, { ...PATIENCE, timeout: 120_000 });
      await sleep(lifetimeMs);
      producer.child.kill("SIGKILL");
      await producer.closed;
      return producer;
    }),
  ).finally(() => clearInterval(weather));

  front.mode = "pass";
  const next = createTrail({ ...remote(front.url, home), service: "next" });
  await next.flush({ timeoutMs: 60_000 });
  await next.shutdown();
  expect(segmentsIn(home)).toEqual([]);
  for (const [at, producer] of producers.entries()) await expectEachCallOnce(`killed-${at}`, producer);
  const { events } = await collector.json("/api/v1/events?name=tooltrail.process.lost");
  expect(events.map(({ service }) => service).sort()).toEqual(
    producers.map((_, at) => `killed-${at}`).sort(),
  );
});

test("a backlog of many segments outlives a long absence and a kill, and a local collector ships it", async () => {
  const home = folder();
  const options = { home, service: "backlog", maskKey: secrets.maskKey };
  const producer = startProducer({ options, calls: 7000, hangEvery: HANG_EVERY * 100, ending: "stay" });
  await vi.waitUntil(() => producer.said("done").length > 0 && producer.output.stderr !== "", PATIENCE);
  expect(producer.output.stderr).toMatch(/^tooltrail: no collector has run from .*"tooltrail up".*\n$/);
  expect(segmentsIn(home).length).toBeGreaterThan(1);

  // Stopped is not dead: its journal must be left alone.
  producer.child.kill("SIGSTOP");
  writeConnection(home, { url: collector.url(), ingestKey: secrets.ingestKey });
  const witness = createTrail({ home, service: "witness", maskKey: secrets.maskKey });
  expect(await witness.flush()).toBe(true);
  await witness.shutdown();
  expect(await collector.calls("service=backlog")).toEqual([]);

  producer.child.kill("SIGKILL");
  const errors = [];
  const stop = watchAbandonedJournals(home, (error) => errors.push(error));
  await vi.waitFor(() => expect(segmentsIn(home)).toEqual([]), PATIENCE).finally(stop);
  expect(errors).toEqual([]);
  const calls = await collector.calls("service=backlog&method=tools/call&limit=1000");
  expect(new Set(calls.map(({ requestId }) => requestId)).size).toBe(7000);
  expect(calls.filter(({ outcome }) => outcome === "interrupted")).toHaveLength(10);
  expect(calls.filter(({ outcome }) => outcome === "ok")).toHaveLength(6990);
});

test("a process that simply ends has shipped everything, and left nothing", async () => {
  const home = folder();
  const producer = startProducer({
    options: { ...remote(collector.url(), home), service: "tidy" },
    calls: 3,
  });
  expect(await producer.closed).toEqual([0, null]);
  expect(producer.output.stderr).toBe("");
  expect(await collector.calls("service=tidy&method=tools/call")).toHaveLength(3);
  const { events } = await collector.json("/api/v1/events?service=tidy");
  expect(events[0].event).toBe("tooltrail.process.exit");
  expect(events.at(-1).attributes).toMatchObject({
    "process.pid": producer.child.pid,
    "tooltrail.program.entry": expect.stringMatching(/producer\.js$/),
    "tooltrail.program.digest": expect.stringMatching(/^sha256:[0-9a-f]{64}$/),
  });
  expect(segmentsIn(home)).toEqual([]);
});

test("after process.exit the open call is interrupted, and the process is not reported lost", async () => {
  const options = { ...remote(collector.url(), folder()), service: "abrupt" };
  expect(await startProducer({ options, calls: 2, hangEvery: 2, ending: "exit" }).closed).toEqual([3, null]);
  await startProducer({ options: { ...options, service: "after" }, calls: 0 }).closed;
  const calls = await collector.calls("service=abrupt&method=tools/call");
  expect(calls.map(({ outcome }) => outcome)).toEqual(["interrupted", "ok"]);
  const { events } = await collector.json("/api/v1/events?service=abrupt");
  expect(events[0]).toMatchObject({
    event: "tooltrail.process.exit",
    attributes: { "process.exit.code": 3 },
  });
});

test("a collector that never answers does not keep the process from ending", async () => {
  const home = folder();
  const front = await startFront(collector.url());
  front.mode = "hang";
  const options = { ...remote(front.url, home), service: "held" };
  expect(await startProducer({ options, calls: 2 }).closed).toEqual([0, null]);
  front.mode = "pass";
  await startProducer({ options: { ...options, service: "after" }, calls: 0 }).closed;
  expect(await collector.calls("service=held&method=tools/call")).toHaveLength(2);
});
