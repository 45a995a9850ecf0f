import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { setAsideBrokenParts } from "../src/store/broken-parts.ts";
import { openDataFolder } from "../src/store/data-folder.ts";
import { ShardStore } from "../src/store/shard.ts";
import { sql } from "../src/store/sql.ts";
import { Appender } from "../src/writer/appender.ts";
import { scratchFolders } from "./support/collector.ts";
import { nowUs, producer } from "./support/rows.ts";

const folder = scratchFolders();
let engine = null;
beforeAll(async () => {
  engine = await openDataFolder(folder());
});
afterAll(() => engine.close());

/** Leaves the next insert's part as a disk that fills midway does: reported stored, with empty files. */
function emptyFilesOfNextInsert(isEmptied) {
  const insert = engine.insert;
  vi.spyOn(engine, "insert").mockImplementationOnce(async (rows) => {
    await insert(rows);
    const [[path]] = await engine.lookUp(sql`
      SELECT path FROM system.parts WHERE table = 'records' AND active AND level = 0
      ORDER BY max_block_number DESC LIMIT 1`);
    const names = readdirSync(path, { recursive: true }).filter(isEmptied);
    expect(names).not.toEqual([]);
    for (const name of names) truncateSync(join(path, name));
  });
}

test.each([
  ["its rows", 0, (name) => name === "data.bin"],
  ["its rows and projections", 1, (name) => name.endsWith("data.bin")],
])("a batch is stored again when the engine has lost %s", async (_what, shard, isEmptied) => {
  await engine.execute(sql`SYSTEM STOP MERGES records`);
  const store = new ShardStore(engine, shard);
  const appender = new Appender(store, { stored() {}, repeatsDropped() {} });
  const trail = producer();
  await appender.append({ rows: [trail.call()], sealedAt: nowUs() });
  emptyFilesOfNextInsert(isEmptied);
  expect(await appender.append({ rows: [trail.call(), trail.call()], sealedAt: nowUs() })).toBe(true);
  expect((await store.rows(0, 10)).map(({ index, seq }) => [index, seq])).toEqual([
    [0, 1],
    [1, 2],
    [2, 3],
  ]);
});

test("what a failed query had written reaches no later one", async () => {
  const failing = sql`SELECT 'theirs', throwIf(number = 3) FROM numbers(5) SETTINGS max_block_size = 1`;
  // Twice at once, to reach both connections for reads.
  const both = (query) => Promise.allSettled([engine.readBytes(query), engine.readBytes(query)]);
  expect(await both(failing)).toMatchObject([{ status: "rejected" }, { status: "rejected" }]);
  expect((await both(sql`SELECT 'ours'`)).map(({ value }) => value.toString("latin1", 1))).toEqual([
    "ours",
    "ours",
  ]);
});

// Last, since a damaged part stays in the table.
test.each([
  ["sets aside a part that has lost its rows", 2, (name) => name === "data.bin", 0],
  ["keeps one that has lost only its projections", 3, (name) => name.includes(".proj/"), 1],
])("a writer that finds damage from before its time %s", async (_what, shard, isEmptied, head) => {
  await engine.execute(sql`SYSTEM STOP MERGES records`);
  emptyFilesOfNextInsert(isEmptied);
  const unchecked = new ShardStore(engine, shard);
  vi.spyOn(unchecked, "position").mockResolvedValue({ head: 1 });
  await unchecked.append([{ ...producer().call(), shard, index: 0, sealedAt: nowUs() }], 0, 0);

  expect(await setAsideBrokenParts({ ...engine })).toBe(head === 0);
  expect(await new ShardStore(engine, shard).rows(0, 10)).toHaveLength(head);
});
