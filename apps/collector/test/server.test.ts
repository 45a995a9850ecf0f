import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, afterEach, beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { startCollector } from "../src/index.ts";
import { takeLease } from "../src/store/lease.ts";
import { readPosition, readPositions } from "../src/store/positions.ts";
import { openServer } from "../src/store/server.ts";
import { ShardStore } from "../src/store/shard.ts";
import { sql } from "../src/store/sql.ts";
import { Appender } from "../src/writer/appender.ts";
import { clientOf, scratchFolders, secrets } from "./support/collector.ts";
import { startFront } from "./support/front.ts";
import { hex, idOf, nowUs, producer, row } from "./support/rows.ts";
import { namesOf, storedRows } from "./support/stored.ts";

const folder = scratchFolders();
const password = hex(12);
let front: Awaited<ReturnType<typeof startFront>>;

beforeAll(async () => {
  front = await startFront({ dataDir: folder(), password });
});
afterEach(() => front.setFaults({ down: false, full: false }));
afterAll(() => front.close());

const newDatabase = () => ({ url: front.url, password, database: `test_${hex(6)}` });

async function open(clickhouse = newDatabase()) {
  const engine = await openServer(clickhouse);
  onTestFinished(() => engine.close());
  return engine;
}

async function run(options) {
  const collector = await startCollector({ dataDir: folder(), port: 0, logLevel: "silent", ...options });
  onTestFinished(() => collector.close());
  const readiness = async () => (await fetch(`${collector.url}/readyz`)).status;
  return { ...clientOf(() => collector.url), close: collector.close, readiness };
}

/** The front, but for the queries that `answer` gives a status and a body for. */
async function intercepting(answer) {
  const server = createServer(async (request, response) => {
    const [url, body] = [new URL(request.url, front.url), await buffer(request)];
    const own = answer(url.searchParams.get("query") ?? String(body));
    const passed = own
      ? undefined
      : await fetch(url, { method: "POST", headers: { authorization: request.headers.authorization }, body });
    const [status, text] = own || [passed.status, await passed.text()];
    response.writeHead(status).end(text);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

const appenderOn = (engine) => new Appender(new ShardStore(engine, 0), { stored() {}, repeatsDropped() {} });
const batchOf = (rows, sealedAt = 1e15) => ({ rows: structuredClone(rows), sealedAt });

describe("a database on a server", () => {
  test("is migrated by several processes at once", async () => {
    const clickhouse = newDatabase();
    const engines = await Promise.all([1, 2, 3, 4].map(() => open(clickhouse)));
    for (const engine of engines) expect(await storedRows(engine)).toEqual([]);
  });

  test("gets any text as text", async () => {
    const text = `'\\' OR 1 -- {p0:String} $& $$ \0\n é😀`;
    expect(await (await open()).read(sql`SELECT ${text}, ${-5}`)).toEqual([[text, -5]]);
  });

  test("finds the ends of its shards without reading their rows", async () => {
    const engine = await open();
    await appenderOn(engine).append(batchOf([producer().call()]));
    const forced = (query) => engine.read(sql`${query} SETTINGS force_optimize_projection_name = 'heads'`);
    const strict = { ...engine, read: forced, lookUp: forced };
    expect((await readPositions(strict)).get(0)).toMatchObject({ head: 1, sealedAt: 1e15 });
    expect(await readPosition(strict, 0)).toMatchObject({ head: 1 });
  });

  test.each([
    [{ password: "wrong" }, /refused the user name or password/],
    [{ url: "tcp://127.0.0.1" }, /must start with http/],
    [{ database: "a;b" }, /only letters/],
  ])("is refused in one line for %o", async (change, message) => {
    await expect(openServer({ ...newDatabase(), ...change })).rejects.toThrow(message);
  });

  test.each([
    ["9.9.1", false],
    ["25.12.1.5", false],
    ["26.6.9.1", false],
    ["26.10.1.1", true],
  ])("of version %s is taken: %s", async (version, isTaken) => {
    const url = await intercepting(
      (query) => query.startsWith("SELECT version()") && [200, JSON.stringify({ data: [[version]] })],
    );
    const refusal = await open({ ...newDatabase(), url }).then(() => "", String);
    expect(refusal).toEqual(
      isTaken ? "" : expect.stringContaining(`has version ${version}. Upgrade it to 26.7`),
    );
  });

  test("that takes one insert at a time is waited for", async () => {
    let inserts = 0;
    const busy = "Code: 286. DB::Exception: Made by the test. (UNSATISFIED_QUORUM_FOR_PREVIOUS_WRITE)";
    const url = await intercepting((query) => query.startsWith("INSERT") && ++inserts % 5 > 0 && [500, busy]);
    const engine = await open({ ...newDatabase(), url });
    await (await takeLease(engine))();
    expect(await appenderOn(engine).append(batchOf([producer().call()]))).toBe(true);
    expect([inserts, (await storedRows(engine)).length]).toEqual([20, 1]);
  });

  test("keeps reads out of its query log", async () => {
    expect(await (await open()).read(sql`SELECT getSetting('log_queries')`)).toEqual([[false]]);
  });

  test("that is down is named without its password", async () => {
    await front.setFaults({ down: true });
    const url = front.url.replace("//", `//default:${password}@`);
    await expect(openServer({ url })).rejects.toThrow(`ClickHouse at ${front.url} cannot be reached`);
  });
});

describe("two inserts for one index", () => {
  test("store one batch when they run side by side, and the loser knows it", async () => {
    const engine = await open();
    const appenders = [1, 2, 3].map(() => appenderOn(engine));
    const winners = [];
    for (let round = 0; round < 8; round++) {
      await Promise.all(appenders.map((appender) => appender.sync()));
      const offered = appenders.map(() => [producer().call()]);
      const won = await Promise.all(appenders.map((each, place) => each.append(batchOf(offered[place]))));
      winners.push(...offered.filter((_, place) => won[place]).flat());
    }
    expect(winners).toHaveLength(8);
    expect(namesOf(await storedRows(engine))).toEqual(namesOf(winners));
  });

  test("store one batch when the second is too late for any token", async () => {
    const [engine, trail] = [await open(), producer()];
    const [stale, successor] = [appenderOn(engine), appenderOn(engine)];
    const [first, second] = [[trail.call()], [trail.call()]];
    await front.setFaults({ hold: "silently" });
    const late = stale.append(batchOf(first));
    await expect.poll(front.heldInserts, { timeout: 30_000 }).toBe(1);
    await successor.append(batchOf(first));
    await successor.append(batchOf(second));
    await engine.execute(sql`ALTER TABLE records MODIFY SETTING non_replicated_deduplication_window = 0`);
    expect(await front.release()).toEqual([200]);
    expect(await late).toBe(false);
    expect(namesOf(await storedRows(engine))).toEqual(namesOf([...first, ...second]));
  });

  test("store one batch when the first lands after timing out", async () => {
    const [engine, rows] = [await open(), [producer().call()]];
    await front.setFaults({ hold: "timeout" });
    expect(await appenderOn(engine).append(batchOf(rows))).toBe(true);
    expect(await front.release()).toEqual([200]);
    expect(namesOf(await storedRows(engine))).toEqual(namesOf(rows));
  });
});

test("a batch whose token the engine already holds goes again under the next", async () => {
  const [engine, rows] = [await open(), [producer().call()]];
  // As after a crash between logging the token and storing the part.
  await engine.execute(sql`
    INSERT INTO records (shard, sealedAt) SETTINGS insert_deduplication_token = '0-0-0'
    SELECT 9, fromUnixTimestamp64Micro(${1e15})`);
  const insert = vi.spyOn(engine, "insert");
  expect(await appenderOn(engine).append(batchOf(rows))).toBe(true);
  expect(insert.mock.calls.map(([{ token }]) => token)).toEqual(["0-0-0", "0-0-1"]);
  expect(namesOf((await storedRows(engine)).filter(({ shard }) => shard === 0))).toEqual(namesOf(rows));
});

describe("roles on a server without Kafka", () => {
  const { adminToken, ingestKey, maskKey } = secrets;
  const writing = { roles: ["ingest", "writer"], ingestKey, maskKey };

  test("the api reads at once what was acknowledged, and cannot run apart from the writer", async () => {
    const clickhouse = newDatabase();
    const apart = { roles: ["api"], adminToken, maskKey, workspace: "test", clickhouse };
    await expect(run(apart)).rejects.toThrow("records who reads what");
    const api = await run({ ...secrets, clickhouse });
    const [agent, server] = [producer(), producer()];
    const sent = agent.sent();
    const span = row({
      kind: "span",
      name: "GET",
      traceId: sent.traceId,
      spanId: hex(8),
      startedAt: nowUs(),
    });
    const rows = [sent, server.received(sent), span];
    await api.send(rows);
    await api.send(rows);
    expect(await api.calls("q=refund")).toHaveLength(1);
    expect((await api.call(idOf(sent))).tool).toBe("refund");
    expect((await api.chain(sent.traceId)).spans).toHaveLength(1);
    expect(JSON.stringify(await api.json("/api/v1/facets?fields=tool"))).toContain("refund");
  });

  test("a second writer is refused while the first lives, and admitted once it has stopped", async () => {
    const clickhouse = newDatabase();
    const first = await run({ ...writing, clickhouse });
    await expect(run({ ...writing, clickhouse })).rejects.toThrow("Another writer is using");
    await first.close();
    await (await run({ ...writing, clickhouse })).send([producer().call()]);
  });

  test("the lease of a killed writer is waited out, and writers of one topic share theirs", async () => {
    const engine = await open();
    await engine.execute(sql`INSERT INTO leases SELECT 'killed', '', 0, now64(3) - 7`);
    const releases = [await takeLease(engine, "one"), await takeLease(engine, "one")];
    expect(
      await engine.read(sql`SELECT dateDiff('ms', min(renewedAt), max(renewedAt)) >= 8000 FROM leases`),
    ).toEqual([[1]]);
    await expect(takeLease(engine, "another")).rejects.toThrow("Another writer");
    await Promise.all(releases.map((release) => release()));
  });

  test("a store that is down or full is pushed back on, and nothing is lost or doubled", async () => {
    const clickhouse = newDatabase();
    const [collector, rows] = [await run({ ...secrets, clickhouse }), [producer().call()]];
    await front.setFaults({ down: true });
    await expect(collector.send(rows)).rejects.toThrow("503");
    expect(await collector.readiness()).toBe(503);
    await front.setFaults({ down: false, full: true });
    await expect(collector.send(rows)).rejects.toThrow(/503.*disk is full/);
    await front.setFaults({ full: false });
    await collector.send(rows);
    expect(await collector.readiness()).toBe(200);
    expect(namesOf(await storedRows(await open(clickhouse)))).toEqual(namesOf(rows));
  });
});

test.each([
  [{ roles: [] }, /one or more of the roles/],
  [{ roles: ["ingest"] }, /Without Kafka, ingest and writer/],
  [{ roles: ["api"] }, /embedded database, writer and api/],
  [{ ingestKey: undefined }, /ingest role needs an ingest key/],
  [{ adminToken: undefined }, /api role needs an admin token/],
  [{ maskKey: undefined }, /needs the mask key/],
  [{ metricsToken: "short" }, /metrics token is not safe/],
])("%o is refused in one line", async (change, message) => {
  await expect(run({ ...secrets, ...change })).rejects.toMatchObject({
    name: "StartupError",
    message: expect.stringMatching(message),
  });
});
