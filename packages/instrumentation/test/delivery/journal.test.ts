import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { performance } from "node:perf_hooks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createTrail } from "../../src/index.ts";
import {
  PATIENCE,
  remote,
  scratchFolders,
  segmentsIn,
  serve,
  startFront,
  startProducer,
  useCollector,
} from "./support.ts";

const collector = useCollector();
const folder = scratchFolders();
const toolCalls = (service) => collector.calls(`service=${service}&method=tools/call&limit=1000`);
const events = async (service, name) =>
  (await collector.json(`/api/v1/events?service=${service}&name=tooltrail.${name}`)).events;

/** Not even root can make a folder inside a file. */
function unwritableHome() {
  const file = join(folder(), "file");
  writeFileSync(file, "");
  return join(file, "home");
}

test("calls show without a flush, and what is acknowledged leaves the disk", async () => {
  const home = folder();
  const { call } = await serve(createTrail({ ...remote(collector.url(), home), service: "prompt" }));
  for (let n = 0; n < 50; n++) await call(n);
  await vi.waitFor(async () => {
    expect(await toolCalls("prompt")).toHaveLength(50);
    expect(segmentsIn(home).map((name) => statSync(join(home, name)).size < 1000)).toEqual([true]);
  }, PATIENCE);
  expect(statSync(join(home, "journal")).mode & 0o777).toBe(0o700);
  expect(statSync(join(home, segmentsIn(home)[0])).mode & 0o777).toBe(0o600);
});

test("flush says whether the collector has everything, and waits out a short pause", async () => {
  const front = await startFront(collector.url());
  const trail = createTrail({ ...remote(front.url, folder()), service: "flushed" });
  front.mode = "away";
  await (await serve(trail)).call(1);
  expect(await trail.flush()).toBe(false);
  front.mode = "busy";
  const flushed = trail.flush();
  await vi.waitUntil(() => front.bodies.length > 0, PATIENCE);
  front.mode = "pass";
  expect(await flushed).toBe(true);
  expect(await toolCalls("flushed")).toHaveLength(1);
});

test("a full journal fails no call, keeps to its cap, and says exactly what it lost", async () => {
  const home = folder();
  const front = await startFront(collector.url());
  front.mode = "away";
  const trail = createTrail({
    ...remote(front.url, home),
    service: "capped",
    journal: { maxBytes: 100_000 },
  });
  const { call, ran } = await serve(trail);
  for (let n = 0; n < 1000; n++) await call(n);
  expect(ran).toHaveLength(1000);
  expect(segmentsIn(home).reduce((bytes, name) => bytes + statSync(join(home, name)).size, 0)).toBeLessThan(
    105_000,
  );

  front.mode = "pass";
  expect(await trail.flush()).toBe(true);
  await call(1000);
  expect(await trail.flush()).toBe(true);
  const lost = (await events("capped", "gap")).reduce(
    (sum, gap) => sum + gap.attributes["tooltrail.gap.count"],
    0,
  );
  expect(lost).toBeGreaterThan(500);
  expect((await toolCalls("capped")).length + lost).toBe(1001);
});

test("the cap counts what other producers left", async () => {
  const options = { home: folder(), journal: { maxBytes: 65_536 } };
  await startProducer({ options, calls: 200 }).closed;
  const second = startProducer({ options: { ...options, strict: true }, calls: 20, pauseMs: 100 });
  await second.closed;
  expect(second.said("refused")).toContain(20);
});

test.each([
  ["unwritable", unwritableHome, "true", /cannot be written \(ENOTDIR\)/],
  ["full", folder, "ulimit -f 8", /cannot be written \(EFBIG\)/],
])("with the disk %s, memory stands in and the cause is said once", async (service, home, shell, message) => {
  const producer = startProducer(
    { options: { ...remote(collector.url(), home()), service }, calls: 200, pauseMs: 1 },
    shell,
  );
  expect(await producer.closed).toEqual([0, null]);
  expect(producer.said("answered")).toHaveLength(200);
  expect(producer.output.stderr.trim().split("\n")).toEqual([expect.stringMatching(message)]);
  await vi.waitFor(async () => expect(await toolCalls(service)).toHaveLength(200), PATIENCE);
});

describe("strict mode", () => {
  test("refuses a call whose start is not in the journal", async () => {
    const writable = await serve(createTrail({ ...remote(collector.url(), folder()), strict: true }));
    await writable.call(1);
    expect(writable.ran).toEqual([1]);

    const trail = createTrail({
      ...remote(collector.url(), unwritableHome()),
      service: "strict",
      strict: true,
    });
    const { call, ran } = await serve(trail);
    expect(await call(1)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("on record") }],
    });
    expect(ran).toEqual([]);
    await trail.flush();
    expect(await toolCalls("strict")).toMatchObject([{ outcome: "denied", decision: { rule: "strict" } }]);
  });

  test("or, if asked, not at the collector", async () => {
    const front = await startFront(collector.url());
    const trail = createTrail({ ...remote(front.url, folder()), service: "stricter", strict: "collector" });
    const { call, ran } = await serve(trail);
    await call(1);
    expect(await toolCalls("stricter")).toHaveLength(1);
    front.mode = "away";
    expect(await call(2)).toMatchObject({ isError: true });
    expect(ran).toEqual([1]);
    front.mode = "pass";
    await trail.flush();
    expect((await toolCalls("stricter")).map(({ outcome }) => outcome)).toEqual(["denied", "ok"]);
  });
});

test("a trail made for each request shares one journal", async () => {
  const home = folder();
  const options = { ...remote(collector.url(), home), service: "per-request" };
  for (let n = 0; n < 20; n++) await (await serve(createTrail(options))).call(n);
  await createTrail(options).flush();
  expect(await toolCalls("per-request")).toHaveLength(20);
  expect(await events("per-request", "process.start")).toHaveLength(1);
});

test("a host's fake timers hold none of the library's", () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "setInterval"] });
  onTestFinished(() => void vi.useRealTimers());
  const trail = createTrail({ ...remote(collector.url(), folder()), service: "faked" });
  onTestFinished(() => trail.shutdown());
  expect(vi.getTimerCount()).toBe(0);
  vi.useRealTimers();
});

// Last, because the collector shares this process's clock.
test("a hung call shows as running, and heartbeats carry the highest record number", async () => {
  const trail = createTrail({ ...remote(collector.url(), folder()), service: "hung" });
  const { call } = await serve(trail);
  call(1, "hang").catch(() => {});
  await vi.waitFor(
    async () => expect(await toolCalls("hung")).toMatchObject([{ outcome: "running" }]),
    PATIENCE,
  );

  // Time runs twenty times as fast from here.
  const now = performance.now.bind(performance);
  const startedMs = now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => now() + (now() - startedMs) * 20);
  onTestFinished(() => clock.mockRestore());
  const [heartbeat] = await vi.waitUntil(async () => {
    const found = await events("hung", "heartbeat");
    return found.length > 0 && found;
  }, PATIENCE);
  // Its start, the connection's start, the handshake's two messages, the running call and this.
  expect(heartbeat.attributes).toMatchObject({ "tooltrail.last_seq": 6, "tooltrail.running": 1 });
});
