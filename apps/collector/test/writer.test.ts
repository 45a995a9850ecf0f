import { FIELD_LIST } from "@tooltrail/record";
import { decodeRows, encodeRows } from "@tooltrail/record/rows";
import fc from "fast-check";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { EVERY_FIELD } from "../src/store/columns.ts";
import { openDataFolder } from "../src/store/data-folder.ts";
import { type Engine, EngineError } from "../src/store/engine.ts";
import { ShardStore } from "../src/store/shard.ts";
import { sql } from "../src/store/sql.ts";
import { Appender } from "../src/writer/appender.ts";
import { CONTENT_WINDOW_US } from "../src/writer/content-repeats.ts";
import { directly } from "../src/writer/direct.ts";
import { NumberedRepeats } from "../src/writer/numbered-repeats.ts";
import { RangeSet } from "../src/writer/range-set.ts";
import { WriteQueue } from "../src/writer/write-queue.ts";
import { scratchFolders } from "./support/collector.ts";
import { hex, nowUs, producer, row } from "./support/rows.ts";

const folder = scratchFolders();
let engine: Engine;
let shards = 0;

beforeAll(async () => {
  engine = await openDataFolder(folder());
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => engine.close());

/** A writer on a shard of its own. `append` gives it copies, as a resend would, and returns the new rows. */
async function newWriter() {
  const store = new ShardStore(engine, shards++);
  const observer = { stored: vi.fn(), repeatsDropped: vi.fn() };
  let appender = new Appender(store, observer);
  const logger = { error: vi.fn() };
  return {
    store,
    logger,
    observer,
    queue: new WriteQueue(directly(appender), logger),
    async append(rows, sealedAt = nowUs()) {
      observer.stored.mockClear();
      expect(await appender.append({ rows: structuredClone(rows), sealedAt })).toBe(true);
      return observer.stored.mock.lastCall?.[0] ?? [];
    },
    async restart() {
      appender = new Appender(store, observer);
      await appender.sync();
    },
    async stored() {
      const query = sql`SELECT ${EVERY_FIELD.list} FROM tooltrail.records WHERE shard = ${store.shard} ORDER BY "index"`;
      const rows = (await engine.read(query)).map(EVERY_FIELD.toRow);
      expect(rows.map(({ index }) => index)).toEqual(rows.map((_, position) => position));
      return rows;
    },
  };
}

describe("the table", () => {
  test("has exactly the record's fields once migrated: a changed field needs a new migration", async () => {
    const typeOf = ({ type, bytes }) =>
      ({
        label: "LowCardinality(String)",
        text: "String",
        hex: `FixedString(${bytes})`,
        count: "UInt64",
        time: "DateTime64(6, 'UTC')",
        flag: "Bool",
        list: "Array(String)",
      })[type];
    const columns = await engine.read(
      sql`SELECT name, type FROM system.columns WHERE database = 'tooltrail' AND table = 'records'`,
    );
    expect(Object.fromEntries(columns)).toEqual(
      Object.fromEntries([
        ...FIELD_LIST.map(([name, field]) => [name, typeOf(field)]),
        ["logOffset", "UInt64"],
      ]),
    );
  });

  test("returns any row as it was given", async () => {
    const text = fc.oneof(
      fc.string({ unit: "binary", maxLength: 200, size: "max" }),
      fc.string({ maxLength: 50, size: "max" }),
    );
    const arbitrary = ({ type, bytes }) =>
      ({
        count: fc.maxSafeNat(),
        time: fc.maxSafeNat(),
        flag: fc.boolean(),
        list: fc.array(text, { maxLength: 3 }),
        hex: fc.constantFrom(
          "",
          "f".repeat(bytes * 2),
          "1".padEnd(bytes * 2, "0"),
          "1".padStart(bytes * 2, "0"),
        ),
      })[type] ?? text;
    const rows = fc.sample(
      fc.record(Object.fromEntries(FIELD_LIST.map(([name, field]) => [name, arbitrary(field)])), {
        noNullPrototype: true,
      }),
      { seed: 1, numRuns: 100 },
    );
    const writer = await newWriter();
    const given = rows.map((each, index) => ({ ...each, shard: writer.store.shard, index, sealedAt: 1e15 }));
    await writer.store.append(given, 0, 0);
    expect(decodeRows(encodeRows(given))).toEqual(given);
    expect(await writer.stored()).toEqual(given);
  });

  test("takes a large batch as one part", async () => {
    const writer = await newWriter();
    const trail = producer({ traceId: hex(16), arguments: "x".repeat(1000) });
    const first = trail.call();
    const rows = Array.from({ length: 70_000 }, (_, index) => ({
      ...first,
      shard: writer.store.shard,
      index,
      sealedAt: 2e15,
    }));
    await writer.store.append(rows, 0, 0);
    const parts = await engine.read(
      sql`SELECT rows FROM system.parts WHERE table = 'records' AND partition = '2033-05-18'`,
    );
    expect(parts).toEqual([[70_000]]);
    await engine.execute(sql`ALTER TABLE tooltrail.records DROP PARTITION '2033-05-18'`);
  });
});

describe("numbered rows", () => {
  test("a range set behaves as a set and keeps no more ranges than it has runs", () => {
    fc.assert(
      fc.property(fc.array(fc.nat(40), { size: "medium" }), (values) => {
        const [ranges, model] = [new RangeSet(), new Set()];
        for (const value of values) {
          expect(ranges.add(value)).toBe(!model.has(value));
          model.add(value);
        }
        expect(ranges.rangeCount).toBe([...model].filter((value) => !model.has(value - 1)).length);
      }),
      { seed: 2, numRuns: 300 },
    );
  });

  test("are stored once, in order of arrival, through any resends, gaps and restarts", async () => {
    const seq = fc.oneof(
      fc.integer({ min: 1, max: 8 }),
      fc.integer({ min: 8190, max: 8194 }),
      fc.constant(2 ** 53 - 1),
    );
    const number = fc.record({ workspace: fc.constantFrom("a", "b"), recovered: fc.boolean(), seq });
    const batch = fc.record({
      numbers: fc.array(number, { maxLength: 25, size: "max" }),
      restart: fc.boolean(),
    });
    await fc.assert(
      fc.asyncProperty(fc.array(batch, { minLength: 3, maxLength: 5 }), async (batches) => {
        const [writer, id] = [await newWriter(), hex(12)];
        for (const { numbers, restart } of batches) {
          if (restart) await writer.restart();
          await writer.append(numbers.map((each) => row({ ...each, producer: id })));
        }
        const name = ({ workspace, recovered, seq }) => `${workspace} ${recovered} ${seq}`;
        expect((await writer.stored()).map(name)).toEqual([
          ...new Set(batches.flatMap(({ numbers }) => numbers.map(name))),
        ]);
      }),
      { seed: 3, numRuns: 12 },
    );
  });

  test("are still recognised once their ranges have been pushed out of memory", async () => {
    const { store } = await newWriter();
    const repeats = new NumberedRepeats(store, 2);
    const rows = Array.from({ length: 5 }, () => producer({ shard: store.shard }).call());
    expect(await repeats.find(rows)).toEqual([]);
    await store.append(rows, 0, 0);
    expect(await repeats.find(rows)).toEqual(rows);
  });
});

describe("rows of other SDKs", () => {
  const span = (fields) =>
    row({ kind: "span", traceId: "a".repeat(32), spanId: "b".repeat(16), startedAt: 1e15, ...fields });

  test("are repeats by content alone, across a restart and within the window", async () => {
    const writer = await newWriter();
    const content = { name: "é", scopes: ["x"], enforced: true, attributes: '{"a":1}' };
    const sealedAt = nowUs();
    expect(await writer.append([span(content), span(content)], sealedAt)).toHaveLength(1);
    await writer.restart();
    const resent = [span({ ...content, receivedAt: 5, ingestKeyId: "another" })];
    expect(await writer.append(resent, sealedAt + CONTENT_WINDOW_US)).toHaveLength(0);
    expect(await writer.append(resent, sealedAt + CONTENT_WINDOW_US + 1)).toHaveLength(1);
  });

  test("are all kept when they only share ids", async () => {
    const writer = await newWriter();
    await writer.append([span({})]);
    const variants = [{ durationUs: 1 }, { attributes: "{}" }, { outcome: "error" }, { workspace: "other" }];
    expect(await writer.append(variants.map(span))).toHaveLength(variants.length);
  });

  test("are repeats in another shard too, as after a move to Kafka", async () => {
    const moved = [span({ name: "moved" })];
    expect(await (await newWriter()).append(moved)).toHaveLength(1);
    expect(await (await newWriter()).append(moved)).toHaveLength(0);
  });
});

describe("a doubtful insert", () => {
  const lost = () => Promise.reject(new EngineError("other", "The answer was lost"));

  test.each([
    ["failed after storing", (insert) => insert().then(lost)],
    ["failed before storing", lost],
    ["reported success and stored nothing", async () => {}],
  ])("that %s is completed exactly", async (_, fault) => {
    const [writer, trail] = [await newWriter(), producer()];
    await writer.append([trail.call()]);
    const { insert } = engine;
    vi.spyOn(engine, "insert").mockImplementationOnce((rows) => fault(() => insert(rows)));
    await writer.append([trail.call(), trail.call(), trail.call()]);
    expect((await writer.stored()).map(({ seq }) => seq)).toEqual([1, 2, 3, 4]);
  });

  test("that cannot be confirmed is refused, and then stored once and counted once", async () => {
    const [{ queue, store, stored, observer }, trail] = [await newWriter(), producer()];
    const first = trail.call();
    vi.spyOn(store, "position").mockImplementationOnce(lost);
    await expect(queue.accept([{ ...first }])).rejects.toMatchObject({ status: 503 });
    await queue.accept([first, trail.call()]);
    expect((await stored()).map(({ seq }) => seq)).toEqual([1, 2]);
    expect(observer.stored.mock.calls.flatMap(([rows]) => rows)).toEqual(await stored());
  });
});

describe("the queue", () => {
  /** Holds the first insert back until `release` is called. */
  function stall(store) {
    const append = store.append.bind(store);
    let release = () => {};
    const released = new Promise((resolve) => {
      release = resolve;
    });
    const spy = vi
      .spyOn(store, "append")
      .mockImplementationOnce((...given) => released.then(() => append(...given)));
    return { spy, release };
  }

  test("gathers what arrives during a write, and acknowledges a repeat only once its original is durable", async () => {
    const [{ queue, store, stored }, trail] = [await newWriter(), producer()];
    const { spy, release } = stall(store);
    const original = trail.call();
    const acknowledged = vi.fn();
    const accepted = [original, { ...original }, trail.call(), trail.call()].map((each) =>
      queue.accept([each]).then(acknowledged),
    );
    await vi.waitFor(() => expect(spy).toHaveBeenCalled(), { timeout: 30_000 });
    expect(acknowledged).not.toHaveBeenCalled();
    release();
    await Promise.all(accepted);
    expect(spy.mock.calls.map(([rows]) => rows.length)).toEqual([1, 2]);
    expect(await stored()).toHaveLength(3);
  });

  test("pushes back when full, and on closing stores all that it took", async () => {
    const [{ queue, store }, trail] = [await newWriter(), producer()];
    const { release } = stall(store);
    const large = () => [trail.call({ result: "x".repeat(40 * 1024 ** 2) })];
    const accepted = [queue.accept([trail.call()]), queue.accept(large())];
    await expect(queue.accept(large())).rejects.toMatchObject({ status: 429, retryAfterSeconds: 1 });
    const closed = queue.close();
    await expect(queue.accept([trail.call()])).rejects.toMatchObject({ status: 503 });
    release();
    await closed;
    expect((await store.position()).head).toBe(2);
    await Promise.all(accepted);
  });

  test.each([
    [
      "a full disk",
      sql`min_free_disk_bytes_to_perform_insert`,
      sql`1000000000000000000`,
      503,
      /disk is full/,
    ],
    ["too many parts", sql`max_parts_in_total`, sql`0`, 429, /merges/],
  ])("pushes back on %s, and takes the resend afterwards", async (_, setting, value, status, message) => {
    const [{ queue, logger, stored }, call] = [await newWriter(), producer().call()];
    await engine.execute(sql`ALTER TABLE tooltrail.records MODIFY SETTING ${setting} = ${value}`);
    const refusal = await queue.accept([{ ...call }]).catch((error) => error);
    await engine.execute(sql`ALTER TABLE tooltrail.records RESET SETTING ${setting}`);
    expect(refusal).toMatchObject({ status, message: expect.stringMatching(message) });
    expect(logger.error).toHaveBeenCalledOnce();
    await queue.accept([call]);
    expect(await stored()).toHaveLength(1);
  });
});

describe("reads", () => {
  test("that are slow or many neither hold up an insert nor queue without bound", async () => {
    const writer = await newWriter();
    const finished = vi.fn();
    const slow = [1, 2].map(() => engine.read(sql`SELECT sleep(toUInt8(${3}))`).then(finished));
    const waiting = Array.from({ length: 70 }, () => engine.read(sql`SELECT 1`).catch(({ fault }) => fault));
    await writer.append([producer().call()]);
    expect(finished).not.toHaveBeenCalled();
    await Promise.all(slow);
    expect(await Promise.all(waiting)).toContain("busy");
  });

  test("cannot write, and are stopped when their result is too large", async () => {
    const large = engine.read(sql`SELECT repeat(toString(number), 200) FROM numbers(300000)`);
    await expect(large.then(() => "answered")).rejects.toMatchObject({ fault: "too_costly" });
    await expect(engine.read(sql`OPTIMIZE TABLE tooltrail.records`)).rejects.toThrow("READONLY");
  });
});
