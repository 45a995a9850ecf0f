import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { outsideOf } from "../../src/ledger/outside.ts";
import { Signing } from "../../src/ledger/signing.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { openDataFolder } from "../../src/store/data-folder.ts";
import type { Engine } from "../../src/store/engine.ts";
import { ShardStore } from "../../src/store/shard.ts";
import { sql } from "../../src/store/sql.ts";
import { GroupWriter } from "../../src/stream/group-writer.ts";
import { KafkaLog } from "../../src/stream/kafka.ts";
import { CUT_MARK } from "../../src/stream/message.ts";
import { StreamSink } from "../../src/stream/sink.ts";
import { Appender } from "../../src/writer/appender.ts";
import { scratchFolders } from "../support/collector.ts";
import { producer } from "../support/rows.ts";
import { countRows, namesOf, storedRows } from "../support/stored.ts";
import { MemoryLog } from "./memory-log.ts";

const folder = scratchFolders();
let engine: Engine;
beforeAll(async () => {
  engine = await openDataFolder(folder());
});
beforeEach(() => engine.execute(sql`TRUNCATE TABLE records`));
afterAll(() => engine.close());

const eventually = (probe) => expect.poll(probe, { timeout: 45_000, interval: 10 });
const reaches = (count) => eventually(() => countRows(engine)).toBe(count);
const gapsAmong = (rows) =>
  rows.filter(({ name }) => name === "tooltrail.gap").map(({ attributes }) => JSON.parse(attributes));

function newStream() {
  const log = new MemoryLog();
  const stream = { log, topics: { records: "t", deadLetters: "t.dead", shards: 1, maxMessageBytes: 2000 } };
  const logger = { warn() {}, error() {} };
  const metrics = {
    stored: vi.fn(),
    repeatsDropped: vi.fn(),
    offsetsExpired: vi.fn(),
    deadLettered: vi.fn(),
    lag() {},
  };
  const sink = new StreamSink(stream, logger);
  function startWriter(signing?: Signing) {
    const pace = { cutIntervalMs: 0, firstRetryMs: 1 };
    const writer = new GroupWriter(
      { ...stream, pace, metrics, logger },
      engine,
      (shard) => new Appender(new ShardStore(engine, shard), metrics, signing?.sealer(shard)),
    );
    onTestFinished(() => writer.close());
    return writer;
  }
  return { log, metrics, startWriter, send: (rows) => sink.accept(rows) };
}

test("a lost database is rebuilt from the log with the very same rows", async () => {
  const { log, send, startWriter } = newStream();
  const [writer, trail] = [startWriter(), producer()];
  for (let sent = 2; sent <= 6; sent += 2) {
    await send([trail.call(), trail.call()]);
    await reaches(sent);
  }
  await writer.close();
  const original = await storedRows(engine);
  expect(new Set(original.map(({ sealedAt }) => sealedAt)).size).toBe(3);
  expect(log.notes.get(0)?.offset).toBe(log.messages.length);

  await engine.execute(sql`TRUNCATE TABLE records`);
  startWriter();
  await reaches(6);
  expect(await storedRows(engine)).toEqual(original);
});

test("an idle writer refills a database that was lost under it, and signs the same tree again", async () => {
  const options = { dataDir: folder() };
  const signing = await Signing.open(engine, options, { warn() {}, error() {} });
  onTestFinished(() => signing.close());
  const { send, startWriter } = newStream();
  const trail = producer();
  startWriter(signing);
  await send(Array.from({ length: 300 }, () => trail.call()));
  await reaches(300);
  await signing.sign(true);
  const original = await storedRows(engine);

  // As when a checkpoint is signed just after the loss.
  for (const table of [sql`blocks`, sql`records`]) await engine.execute(sql`TRUNCATE TABLE ${table}`);
  await reaches(300);
  expect(await storedRows(engine)).toEqual(original);
  const { keys, folder: checkpoints } = outsideOf(options);
  const verification = { engine, folder: checkpoints, key: await keys.trusted(), held: [], onProgress() {} };
  await eventually(() => verifyLedger(verification)).toMatchObject({
    intact: true,
    shards: [{ signed: 300 }],
  });
  expect(signing.problemOf(0)).toBeUndefined();
});

test("a broker that never answers holds up neither a sender nor a shutdown", async () => {
  const sockets = new Set();
  const silent = createServer((socket) => {
    sockets.add(socket);
    socket
      .on("error", () => {})
      .on("close", () => sockets.delete(socket))
      .resume();
  }).listen(0, "127.0.0.1");
  await once(silent, "listening");
  onTestFinished(() => void silent.close());
  const log = new KafkaLog({ brokers: [`127.0.0.1:${silent.address().port}`] }, { warn() {} });
  const leave = log.join({ group: "t", topic: "t", onClaims() {} });
  await expect(log.send("t", 0, { value: CUT_MARK })).rejects.toThrow("No broker answered in time");
  await leave();
  expect(sockets.size).toBeGreaterThan(0);
  await log.close();
  await eventually(() => sockets.size).toBe(0);
});

test("a writer that starts between the pieces of a record goes back for the first ones", async () => {
  const { log, send, startWriter } = newStream();
  const [elsewhere, trail] = [newStream(), producer()];
  const [small, large] = [trail.call(), trail.call({ result: randomBytes(5000).toString("base64") })];
  await elsewhere.send([large]);
  const pieces = elsewhere.log.messages;
  for (const piece of pieces.slice(0, 2)) await log.send("t", 0, piece);
  await send([small]);
  const first = startWriter();
  await reaches(1);
  await first.close();

  for (const piece of pieces.slice(2)) await log.send("t", 0, piece);
  startWriter();
  await reaches(2);
  expect((await storedRows(engine))[1].result).toBe(large.result);
  expect(log.seeks).toEqual([0, 3, 0]);
});

test("messages that expire after they were read are no gap, even if they left no row", async () => {
  const { log, send, startWriter, metrics } = newStream();
  const [writer, trail] = [startWriter(), producer()];
  const first = trail.call();
  await send([first]);
  await reaches(1);
  await send([first]);
  await eventually(() => metrics.repeatsDropped.mock.calls).toEqual([[1]]);
  await writer.close();

  log.start = log.messages.length;
  await send([trail.call()]);
  startWriter();
  await reaches(2);
  expect(gapsAmong(await storedRows(engine))).toEqual([]);
});

test.each([
  ["with a message after them", true],
  ["with nothing after them", false],
])("messages that expire under a running writer %s are one gap", async (_, isFollowed) => {
  const { log, send, startWriter, metrics } = newStream();
  const trail = producer();
  startWriter();
  await send([trail.call()]);
  await reaches(1);
  log.start = log.messages.length + 3;
  for (const _ of [1, 2, 3]) log.send("t", 0, { value: CUT_MARK });
  if (isFollowed) await send([trail.call()]);
  await reaches(isFollowed ? 3 : 2);
  expect(gapsAmong(await storedRows(engine))).toMatchObject([
    {
      "tooltrail.gap.reason": "offsets_expired",
      "tooltrail.gap.from_offset": 2,
      "tooltrail.gap.to_offset": 5,
    },
  ]);
  await eventually(() => metrics.offsetsExpired.mock.calls).toEqual([[0, 3]]);
});

test.each([1, 5])(
  "a topic that was made anew and holds %i messages is read from its start",
  async (count) => {
    const { log, send, startWriter } = newStream();
    const [writer, trail] = [startWriter(), producer()];
    const sent = Array.from({ length: count + 1 }, () => trail.call());
    await send(sent.slice(0, 1));
    await reaches(1);
    await writer.close();

    log.replace();
    for (const each of sent.slice(1)) await send([each]);
    startWriter();
    await reaches(count + 2);
    const stored = await storedRows(engine);
    expect(gapsAmong(stored)).toMatchObject([{ "tooltrail.gap.reason": "log_replaced" }]);
    expect(namesOf(stored.filter(({ kind }) => kind === "call"))).toEqual(namesOf(sent));
  },
);
