import { cpSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { VerifierKey } from "@tooltrail/ledger";
import { FIELD_LIST } from "@tooltrail/record";
import { beforeAll, expect, test } from "vitest";
import { outsideOf } from "../../src/ledger/outside.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { scratchFolders } from "../support/collector.ts";
import { producer } from "../support/rows.ts";
import { daysAgo, faultsOf, runSql, type Site, site } from "./support.ts";

const folder = scratchFolders();
const source = producer();
const calls = (count: number) =>
  Array.from({ length: count }, (_, n) => source.call({ user: `user-${n % 7}` }));
const original = site(folder());
const olderCopy = folder();
const LEDGER_TABLES = ["TRUNCATE checkpoints", "TRUNCATE blocks"];
let auditor: { key: VerifierKey; held: { text: string; source: string }[] };

function copy(): Site {
  const root = folder();
  cpSync(original.root, root, { recursive: true, verbatimSymlinks: true });
  return site(root);
}

const copyOfRow = (index: number, replaced: string) =>
  `INSERT INTO records SELECT * REPLACE (${replaced}) FROM records WHERE "index" = ${index}`;
const deletion = (where: string) => `ALTER TABLE records DELETE WHERE ${where}`;

/** 300 records of three days ago, and 400 of today. */
beforeAll(async () => {
  await daysAgo(3, () => original.record(calls(300)));
  cpSync(original.dataDir, olderCopy, { recursive: true, verbatimSymlinks: true });
  await original.record(calls(400));
  const { keys, folder } = outsideOf(original);
  auditor = {
    key: (await keys.trusted()) as VerifierKey,
    held: [{ text: (await folder.latest(0))[0].text, source: "mail" }],
  };
});

test("an untouched trail verifies, with the collector stopped or running", async () => {
  const expected = { intact: true, shards: [{ signed: 700, records: 700, unsigned: 0, readBack: 0 }] };
  expect(await original.verify(auditor)).toMatchObject(expected);
  expect(await copy().running((client) => client.verify())).toMatchObject(expected);
});

test("the API takes an auditor's files as they were saved, and a wrong file is no verdict", async () => {
  await copy().running(async (client) => {
    const text = `\ufeff${auditor.held[0].text.repeat(2).replaceAll("\n", "\r\n")}`;
    expect((await client.verify({ notes: [{ text, source: "mail.txt" }] })).intact).toBe(true);
    const { error } = await client.ask(
      "POST",
      "verification",
      { notes: [{ text: "hello", source: "a.txt" }] },
      400,
    );
    expect(error).toContain("a.txt");
    await client.ask("POST", "verification", { key: "hello" }, 400);
    expect((await client.ask("GET", "verification")).state).toBe("never_run");
  });
});

test("a change to any column is caught, and placed within a block", async () => {
  const changed = {
    label: (name: string) => `concat(${name}, 'x')`,
    text: (name: string) => `concat(${name}, ' ')`,
    hex: (_: string, bytes: number) => `toFixedString('x', ${bytes})`,
    count: (name: string) => `${name} + 1`,
    time: (name: string) => `addMicroseconds(${name}, 1)`,
    flag: (name: string) => `NOT ${name}`,
    list: (name: string) => `arrayPushBack(${name}, '')`,
  };
  const tampered = copy();
  await tampered.database(async (engine) => {
    await runSql(engine, "CREATE TABLE untouched ENGINE = Memory AS SELECT * FROM records");
    for (const [name, { type, bytes = 0 }] of FIELD_LIST) {
      await runSql(
        engine,
        "TRUNCATE records",
        `INSERT INTO records SELECT * FROM untouched WHERE "index" != 400 UNION ALL
         SELECT * REPLACE (${changed[type](`"${name}"`, bytes)} AS "${name}") FROM (SELECT * FROM untouched WHERE "index" = 400)`,
      );
      const { folder } = outsideOf(tampered);
      const [first] = faultsOf(
        await verifyLedger({ engine, folder, key: auditor.key, held: [], onProgress() {} }),
      );
      expect(first, name).toBe(name === "shard" || name === "index" ? "missing 400-400" : "changed 300-511");
    }
  });
}, 180_000);

test.each<[string, string[], string[]]>([
  ["a deleted row", [deletion(`"index" = 17`)], ["missing 17-17"]],
  ["a second row at one index", [copyOfRow(17, "'other' AS tool")], ["added 17-17"]],
  ["a row in another shard", [copyOfRow(0, "5 AS shard")], ["unsigned 0-0"]],
  [
    "a row at the end",
    [`INSERT INTO records SELECT * REPLACE (700 AS "index") FROM (SELECT * FROM records LIMIT 1)`],
    ["added 700-700"],
  ],
  [
    "two swapped rows",
    [
      `CREATE TABLE swapped ENGINE = Memory AS SELECT * FROM records WHERE "index" IN (10, 690)`,
      deletion(`"index" IN (10, 690)`),
      `INSERT INTO records SELECT * REPLACE (700 - "index" AS "index") FROM swapped`,
    ],
    ["changed 0-255", "changed 688-695"],
  ],
  [
    "a tail that was cut with its checkpoints",
    [deletion(`"index" >= 650`), "ALTER TABLE checkpoints DELETE WHERE size > 650"],
    ["missing 650-699"],
  ],
  [
    "a partition that was dropped early",
    [`ALTER TABLE records DROP PARTITION tuple(toDate(now('UTC') - INTERVAL 3 DAY))`],
    ["missing 0-299"],
  ],
  [
    "a drop with the right subtree hash",
    [
      "INSERT INTO remnants SELECT 0, 0, 8, false, hash FROM blocks WHERE position = 0",
      deletion(`"index" < 256`),
    ],
    ["unauthorized_removal 0-255"],
  ],
  ["an emptied database", ["TRUNCATE records", ...LEDGER_TABLES], ["missing 0-699"]],
])("it catches %s", async (_, statements, expected) => {
  const tampered = copy();
  await tampered.sql(...statements);
  expect(faultsOf(await tampered.verify())).toEqual(expected);
});

test("a faked erasure is caught, even with the true leaf hash and an order sent through ingest", async () => {
  const tampered = copy();
  const order = source.log({ name: "tooltrail.ledger.erasure" });
  await tampered.record([order]);
  const columns = FIELD_LIST.map(([name]) => `"${name}"`);
  await tampered.sql(
    `INSERT INTO remnants SELECT 0, 17, 0, true, SHA256(concat(char(0, 1), formatRowNoNewline('RowBinary', ${columns})))
     FROM records WHERE "index" = 17`,
    deletion(`"index" = 17`),
  );
  expect(faultsOf(await tampered.verify())).toEqual(["unauthorized_removal 17-17"]);
});

test("an order that is put into the database deletes nothing", async () => {
  const tampered = copy();
  const order = `'event' AS kind, 'collector' AS ingestKeyId, 'tooltrail.ledger.erasure' AS name, '{"ranges":[[0,0,9]]}' AS attributes`;
  await tampered.sql(
    `CREATE TABLE one ENGINE = Memory AS SELECT * FROM records WHERE "index" = 600`,
    deletion(`"index" = 600`),
    `INSERT INTO records SELECT * REPLACE (${order}) FROM one`,
  );
  const verdict = await tampered.running(async (client) => {
    await client.ask("POST", "retention", { days: null });
    return client.verify();
  });
  expect(verdict).toMatchObject({
    findings: [{ problem: "changed" }],
    shards: [{ erased: 0, awaitingRemoval: 0 }],
  });
});

test("a row that is added while the collector is stopped stays marked after it has signed on", async () => {
  const tampered = copy();
  await tampered.sql(
    `INSERT INTO records SELECT * REPLACE (700 AS "index") FROM (SELECT * FROM records LIMIT 1)`,
  );
  await tampered.record(calls(5));
  await tampered.record(calls(5));
  const verdict = await tampered.verify();
  expect([faultsOf(verdict), verdict.shards[0].signed]).toEqual([["added 700-700"], 711]);
});

test("the writer goes on from what it signed, and never signs for a changed row", async () => {
  const tampered = copy();
  await tampered.sql(`ALTER TABLE records UPDATE tool = 'other' WHERE "index" = 699`);
  await tampered.record(calls(100));
  const verdict = await tampered.verify();
  expect(verdict).toMatchObject({
    findings: [{ problem: "changed", last: expect.toSatisfy((last) => last >= 699) }],
    shards: [{ signed: 800 }],
  });
});

test("with the database's checkpoints gone too, the writer stores on but refuses to sign", async () => {
  const tampered = copy();
  await tampered.sql(`ALTER TABLE records UPDATE tool = 'other' WHERE "index" = 5`, ...LEDGER_TABLES);
  const state = await tampered.running(async (client) => {
    await client.send(calls(3));
    return client.ask("GET", "ledger");
  });
  expect(state.shards).toMatchObject([
    { records: 703, checkpoint: null, problem: expect.stringContaining("not those of") },
  ]);
  expect(faultsOf(await tampered.verify())[0]).toBe("changed 0-299");
});

test.each(["another key", "the same key"])(
  "a tree that was rebuilt under %s fails the auditor's check",
  async (which) => {
    const tampered = copy();
    await tampered.sql(`ALTER TABLE records UPDATE tool = 'other' WHERE "index" = 5`, ...LEDGER_TABLES);
    rmSync(join(tampered.ledger.dir, which === "another key" ? "" : "checkpoints"), { recursive: true });
    const notes = { key: auditor.key.text, notes: auditor.held };
    const [own, audited] = await tampered.running(async (client) => [
      await client.verify(),
      await client.verify(notes),
    ]);
    expect(own).toMatchObject({ intact: true, shards: [{ readBack: 700 }] });
    expect(faultsOf(audited)).toContain("changed 0-699");
    expect(faultsOf(await tampered.verify(auditor))).toEqual(faultsOf(audited));
    expect((await tampered.verify({ key: auditor.key })).intact).toBe(which === "the same key");
  },
);

test("an older copy is caught, and the writer does not sign a second history on it", async () => {
  const tampered = copy();
  rmSync(tampered.dataDir, { recursive: true });
  cpSync(olderCopy, tampered.dataDir, { recursive: true, verbatimSymlinks: true });
  expect(faultsOf(await tampered.verify())).toEqual(["missing 300-699"]);
  await tampered.running(async (client) => {
    const problem = async () => (await client.ask("GET", "ledger")).shards[0].problem;
    expect(await problem()).toContain("older copy");
    await client.send(calls(450));
    await client.send(calls(1));
    expect(await problem()).toContain("not those of");
  });
  expect((await outsideOf(tampered).folder.latest(0))[0].text).toBe(auditor.held[0].text);
  expect(faultsOf(await tampered.verify())[0]).toBe("changed 300-699");

  // The way forward once the newer records are given up.
  rmSync(join(tampered.ledger.dir, "checkpoints"), { recursive: true });
  await tampered.record(calls(1));
  expect(await tampered.verify()).toMatchObject({ intact: true, shards: [{ signed: 752, readBack: 451 }] });
  expect((await tampered.verify(auditor)).intact).toBe(false);
});

test("a writer with another key does not sign", async () => {
  const other = copy();
  const pinned = () => readFileSync(join(other.ledger.dir, "public-key"), "utf8");
  const before = pinned();
  rmSync(join(other.ledger.dir, "signing-key"));
  const { shards } = await other.running((client) => client.ask("GET", "ledger"));
  expect([shards[0].problem, pinned()]).toEqual([expect.stringContaining("another key"), before]);
});
