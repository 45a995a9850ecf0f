import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { backup, restore, startCollector, verify } from "../src/index.ts";
import { openDataFolder } from "../src/store/data-folder.ts";
import { readPositions } from "../src/store/positions.ts";
import { openServer } from "../src/store/server.ts";
import { ShardStore } from "../src/store/shard.ts";
import { sql } from "../src/store/sql.ts";
import { Appender } from "../src/writer/appender.ts";
import { clientOf, scratchFolders, secrets } from "./support/collector.ts";
import { startFront } from "./support/front.ts";
import { hex, nowUs, producer } from "./support/rows.ts";
import { storedRows } from "./support/stored.ts";

const folder = scratchFolders();
const [dataDir, file] = [folder(), join(folder(), "trail.backup")];
const trails = [producer(), producer({ workspace: "other" })];
let original: Awaited<ReturnType<typeof contentsOf>>;
let front: Awaited<ReturnType<typeof startFront>>;

// The engine admits one folder in a process, so the embedded trail is backed up before the front opens.
beforeAll(async () => {
  const engine = await openDataFolder(dataDir);
  for (const [shard, trail] of trails.entries()) {
    const appender = new Appender(new ShardStore(engine, shard), { stored() {}, repeatsDropped() {} });
    for (const daysAgo of [2, 1, 0]) {
      const rows = [1, 2].map(() =>
        trail.call({ scopes: ["é"], arguments: `"${hex(9)}"`, ingestKeyId: "k" }),
      );
      await appender.append({ rows, sealedAt: nowUs() - daysAgo * 86_400e6, logOffset: 9 - daysAgo });
    }
  }
  original = { rows: await storedRows(engine), positions: await readPositions(engine) };
  await engine.close();
  expect(await backup({ dataDir, file })).toEqual({ rows: 12, bytes: statSync(file).size });
  front = await startFront({ dataDir: folder() });
});
afterAll(() => front.close());

const newServer = () => ({ dataDir, clickhouse: { url: front.url, database: `test_${hex(6)}` } });

async function contentsOf({ clickhouse }) {
  const engine = await openServer(clickhouse);
  onTestFinished(() => engine.close());
  return { rows: await storedRows(engine), positions: await readPositions(engine) };
}

function copyWith(change: (bytes: Buffer) => Buffer | string) {
  const copy = join(folder(), "a copy");
  writeFileSync(copy, change(readFileSync(file)));
  return copy;
}

test("an embedded trail moves to a server with every field, goes on there, and backs up to the same bytes", async () => {
  const server = newServer();
  expect(await restore({ ...server, file })).toEqual({ restored: 12, alreadyStored: 0 });
  expect(await restore({ ...server, file })).toEqual({ restored: 0, alreadyStored: 12 });
  expect(await contentsOf(server)).toEqual(original);
  const again = join(folder(), "again");
  await backup({ ...server, file: again });
  expect(readFileSync(again)).toEqual(readFileSync(file));
  expect(statSync(again).mode & 0o777).toBe(0o600);

  const collector = await startCollector({ ...server, ...secrets, port: 0 });
  onTestFinished(() => collector.close());
  const client = clientOf(() => collector.url);
  await client.send([original.rows[0], trails[0].call()]);
  expect(await client.calls()).toHaveLength(7);
});

test("a file that is cut short is refused, and a whole copy then adds the rest", async () => {
  const server = newServer();
  await expect(restore({ ...server, file: copyWith((bytes) => bytes.subarray(0, -40)) })).rejects.toThrow(
    "cut short",
  );
  expect(await restore({ ...server, file })).toEqual({ restored: 6, alreadyStored: 6 });
  expect(await contentsOf(server)).toEqual(original);
});

test.each([
  ["empty", () => "", /not a Tooltrail backup/],
  ["compressed", (bytes) => gzipSync(bytes), /unpack it first/],
  ["of a later version", (bytes) => bytes.fill("2", 17, 18), /another version/],
  [
    "changed in one byte",
    (bytes) => bytes.fill(bytes.at(-40) ^ 1, bytes.length - 40, bytes.length - 39),
    /damaged/,
  ],
  ["followed by more", (bytes) => Buffer.concat([bytes, bytes]), /damaged/],
])("a file that is %s is refused by name", async (_, change, message) => {
  await expect(restore({ ...newServer(), file: copyWith(change) })).rejects.toThrow(message);
});

test("another trail, or one that is being written, is left alone", async () => {
  const server = newServer();
  const collector = await startCollector({ ...server, ...secrets, port: 0 });
  onTestFinished(() => collector.close());
  await clientOf(() => collector.url).send([producer().call()]);
  await expect(restore({ ...server, file })).rejects.toThrow("Stop all writers");
  await collector.close();
  await expect(restore({ ...server, file })).rejects.toThrow("another trail");
  expect((await contentsOf(server)).rows).toHaveLength(1);
});

test("a backup replaces no file, and leaves none when it fails", async () => {
  const target = folder();
  copyFileSync(file, join(target, "old"));
  await expect(backup({ dataDir, file: join(target, "old") })).rejects.toThrow("exists already");
  await expect(backup({ dataDir: folder(), file: join(target, "new") })).rejects.toThrow("holds no trail");
  await expect(backup({ dataDir, file: join(target, "no/new") })).rejects.toThrow("ENOENT");
  await expect(backup({ dataDir, clickhouse: { url: "wrong" }, file: join(target, "new") })).rejects.toThrow(
    "http",
  );
  const misspelt = newServer();
  await expect(backup({ ...misspelt, file: join(target, "new") })).rejects.toThrow("has no trail");
  await expect(verify({ ...misspelt, key: undefined, held: [], onProgress() {} })).rejects.toThrow(
    "has no trail",
  );
  const engine = await openServer(newServer().clickhouse);
  onTestFinished(() => engine.close());
  expect((await engine.read(sql`SELECT name FROM system.databases`)).flat()).not.toContain(
    misspelt.clickhouse.database,
  );
  expect(readdirSync(target)).toEqual(["old"]);
});
