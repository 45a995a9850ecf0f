import { readdirSync, readFileSync, renameSync, truncateSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { formatIngestKey } from "@tooltrail/record";
import { describe, expect, test, vi } from "vitest";
import { createTrail } from "../../src/index.ts";
import { thisOwner } from "../../src/journal/owner.ts";
import { writeConnection } from "../../src/local.ts";
import {
  PATIENCE,
  remote,
  scratchFolders,
  secrets,
  segmentsIn,
  serve,
  startFront,
  startProducer,
  useCollector,
} from "./support.ts";

const collector = useCollector();
const folder = scratchFolders();
const toolCalls = (service) => collector.calls(`service=${service}&method=tools/call`);

/** Runs a producer that has nothing of its own to say, so that it ships what it finds. */
async function sweep(options) {
  const trail = createTrail({ maskKey: secrets.maskKey, ...options, service: `sweeper-${Math.random()}` });
  await trail.flush();
  await trail.shutdown();
}

describe("a journal goes only to its own destination", () => {
  test("not to another collector, another workspace or the local one", async () => {
    const home = folder();
    const own = await startFront(collector.url());
    own.mode = "away";
    await startProducer({ options: { ...remote(own.url, home), service: "bound" }, calls: 2 }).closed;
    own.mode = "pass";

    writeConnection(home, { url: collector.url(), ingestKey: secrets.ingestKey });
    await sweep({ home });
    await sweep(remote(collector.url(), home));
    await sweep({ ...remote(own.url, home), ingestKey: formatIngestKey("other", "x".repeat(32)) });
    expect(own.bodies.some((body) => body.includes("bound"))).toBe(false);
    expect(await toolCalls("bound")).toEqual([]);

    await sweep(remote(`${own.url}/v1/traces`, home));
    expect(await toolCalls("bound")).toHaveLength(2);
  });

  test("not to a stranger who has taken the collector's port", async () => {
    const home = folder();
    const front = await startFront(collector.url());
    front.mode = "stranger";
    writeConnection(home, { url: front.url, ingestKey: secrets.ingestKey });
    const producer = startProducer({ options: { home, service: "wary" }, calls: 2 });
    await producer.closed;
    expect(producer.output.stderr).toMatch(/is not a Tooltrail collector/);
    expect(Buffer.concat(front.bodies)).toHaveLength(0);
    front.mode = "pass";
    await sweep({ home });
    expect(await toolCalls("wary")).toHaveLength(2);
  });

  test("not to the local collector's own workspace, when a key names another", async () => {
    const home = folder();
    writeConnection(home, { url: collector.url(), ingestKey: secrets.ingestKey });
    const ingestKey = formatIngestKey("other", "x".repeat(32));
    const refused = startProducer({ options: { home, ingestKey, service: "keyed" }, calls: 1 });
    await refused.closed;
    expect(refused.output.stderr).toMatch(/refused the ingest key/);
    await sweep({ home });
    expect(await toolCalls("keyed")).toEqual([]);

    await startProducer({ options: { home, ingestKey: secrets.ingestKey, service: "keyed" }, calls: 2 })
      .closed;
    expect(await toolCalls("keyed")).toHaveLength(2);
  });

  test("not to the demo", async () => {
    const home = folder();
    writeConnection(home, { url: collector.url(), ingestKey: secrets.ingestKey, demo: true });
    const producer = startProducer({ options: { home, service: "own-data" }, calls: 1 });
    await producer.closed;
    expect(producer.output.stderr).toMatch(/only demo data/);
    expect(await toolCalls("own-data")).toEqual([]);
  });
});

test.each([
  ["wrong", formatIngestKey("test", "x".repeat(32)), /refused the ingest key \(status 401\)\. Check/],
  ["garbled", "not a key", /TOOLTRAIL_INGEST_KEY is missing or is not an ingest key/],
])("a %s key fails no call, is said once, and loses nothing", async (name, ingestKey, message) => {
  const right = remote(collector.url(), folder());
  const producer = startProducer({ options: { ...right, ingestKey, service: name }, calls: 30, pauseMs: 40 });
  await producer.closed;
  expect(producer.said("answered")).toHaveLength(30);
  expect(producer.output.stderr.trim().split("\n")).toEqual([expect.stringMatching(message)]);
  expect(producer.output.stderr).not.toContain(ingestKey);
  await sweep(right);
  expect(await toolCalls(name)).toHaveLength(30);
});

test("nor does an address typed without its scheme", async () => {
  const right = remote(collector.url(), folder());
  const producer = startProducer({
    options: { ...right, url: right.url.replace("http://", ""), service: "typo" },
    calls: 2,
  });
  await producer.closed;
  expect(producer.output.stderr).toMatch(/is not an http or https address/);
  await sweep(right);
  expect(await toolCalls("typo")).toHaveLength(2);
});

test("a record that is refused for good costs only itself", async () => {
  const front = await startFront(collector.url());
  front.poison = '{"n":13}';
  const trail = createTrail({ ...remote(front.url, folder()), service: "poisoned" });
  const { call } = await serve(trail);
  for (let n = 1; n <= 20; n++) await call(n);
  expect(await trail.flush()).toBe(true);
  expect(await toolCalls("poisoned")).toHaveLength(19);
});

describe("who counts as dead", () => {
  async function abandoned(service) {
    const home = folder();
    const producer = startProducer({ options: { home, service }, calls: 3, hangEvery: 3, ending: "stay" });
    await vi.waitUntil(() => producer.said("done").length > 0, PATIENCE);
    producer.child.kill("SIGKILL");
    await producer.closed;
    writeConnection(home, { url: collector.url(), ingestKey: secrets.ingestKey });
    const segment = join(home, segmentsIn(home)[0]);
    const giveTo = (owner) => {
      const renamed = dirname(segment).replace(/\.[^.]+$/, `.${owner}`);
      renameSync(dirname(segment), renamed);
      return renamed;
    };
    return { home, segment, giveTo };
  }

  test("a process whose id has been given to another", async () => {
    const { home, giveTo } = await abandoned("reused-id");
    const longAgo = new Date(Date.now() - 48 * 3_600_000);
    // Where the system tells no start times, only the lease can show it.
    utimesSync(
      giveTo(thisOwner().replace(/\d+$/, "1")),
      longAgo,
      process.platform === "linux" ? new Date() : longAgo,
    );
    await sweep({ home });
    expect(await toolCalls("reused-id")).toHaveLength(3);
  });

  test.each([
    ["container", "0123456789ab-4000000-5"],
    ["thread", `${thisOwner().replace(/-worker$/, "")}-worker`],
  ])(
    "one in another %s only when its lease runs out, whatever its process id says",
    async (service, owner) => {
      const { home, giveTo } = await abandoned(service);
      const path = giveTo(owner);
      await sweep({ home });
      expect(await toolCalls(service)).toEqual([]);
      utimesSync(path, new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));
      await sweep({ home });
      expect(await toolCalls(service)).toHaveLength(3);
    },
  );

  test("a torn last frame and an empty segment cost nothing before them", async () => {
    const { home, segment } = await abandoned("torn");
    truncateSync(segment, readFileSync(segment).length - 5);
    writeFileSync(join(dirname(segment), "0000000099.segment"), "");
    await sweep({ home });
    expect((await toolCalls("torn")).map(({ outcome }) => outcome)).toEqual(["ok", "ok"]);
    expect(segmentsIn(home)).toEqual([]);
  });

  test("a journal of a later release is left whole", async () => {
    const { home, segment } = await abandoned("future");
    writeFileSync(segment, readFileSync(segment, "latin1").replace('"version":1', '"version":9'), "latin1");
    await sweep({ home });
    expect(segmentsIn(home)).toHaveLength(1);
  });

  test("a living producer that is taken for dead still has the last word", async () => {
    const home = folder();
    const options = { ...remote(collector.url(), home), service: "mistaken" };
    const trail = createTrail(options);
    const { client, call } = await serve(trail);
    const cancel = new AbortController();
    const hanging = client
      .callTool({ name: "hang", arguments: { n: 1 } }, { signal: cancel.signal })
      .catch(() => {});
    await call(2);
    const journals = dirname(dirname(join(home, segmentsIn(home)[0])));
    const [name] = readdirSync(journals);
    renameSync(join(journals, name), join(journals, name.replace(/\..*/, ".released")));
    await sweep(remote(collector.url(), home));

    cancel.abort();
    await hanging;
    await call(3);
    expect(await trail.flush()).toBe(true);
    expect((await toolCalls("mistaken")).map(({ outcome }) => outcome)).toEqual(["ok", "ok", "cancelled"]);
  });
});
