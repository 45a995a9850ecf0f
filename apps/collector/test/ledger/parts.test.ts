import {
  consistencyPath,
  extend,
  type Hash,
  leafHash,
  type Range,
  RangeVerifier,
  verifyConsistency,
  verifyInclusion,
} from "@tooltrail/ledger";
import { createMasker } from "@tooltrail/masking";
import { decodeRows } from "@tooltrail/record/rows";
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { actRows } from "../../src/ledger/acts.ts";
import { Audit } from "../../src/ledger/audit.ts";
import { outsideOf } from "../../src/ledger/outside.ts";
import { Signing } from "../../src/ledger/signing.ts";
import { hashPath } from "../../src/ledger/tree-reader.ts";
import { verifyLedger } from "../../src/ledger/verify.ts";
import { openDataFolder } from "../../src/store/data-folder.ts";
import { type Engine, EngineError } from "../../src/store/engine.ts";
import { ACT } from "../../src/store/ledger/acts.ts";
import { TreeStore } from "../../src/store/ledger/tree.ts";
import { ShardStore } from "../../src/store/shard.ts";
import { Appender } from "../../src/writer/appender.ts";
import { directly } from "../../src/writer/direct.ts";
import { WriteQueue } from "../../src/writer/write-queue.ts";
import { scratchFolders, secrets } from "../support/collector.ts";
import { nowUs, producer } from "../support/rows.ts";
import { faultsOf, runSql } from "./support.ts";

const options = { dataDir: scratchFolders()() };
const logger = { warn: vi.fn(), error: vi.fn() };
const observer = { stored() {}, repeatsDropped() {} };
const source = producer();
const calls = (count: number, user = (n: number) => `user-${n % 50}`) =>
  Array.from({ length: count }, (_, n) => source.call({ user: user(n) }));

let engine: Engine;
let writer: Awaited<ReturnType<typeof startWriter>>;
let sink: WriteQueue;
let audit: Audit;

/** A writer as another process would run it. One that is not stopped is one that was killed. */
async function startWriter(shard: number, through = engine) {
  const signing = await Signing.open(through, options, logger);
  const sealer = signing.sealer(shard);
  const appender = new Appender(new ShardStore(through, shard), observer, sealer);
  // Its timer must not sign behind a test's back.
  await signing.close();
  await appender.sync();
  return {
    signing,
    sealer,
    appender,
    append: (rows, sealedAt = nowUs()) => appender.append({ rows, sealedAt }),
  };
}

const startAudit = (through = engine) =>
  new Audit({ engine: through, options, sink, signing: writer.signing, logger });

async function verified() {
  const { keys, folder } = outsideOf(options);
  return verifyLedger({ engine, folder, key: await keys.trusted(), held: [], onProgress() {} });
}

const admin = (name: string, hasPeer = false, workspace = "test") => ({
  id: name,
  name,
  workspace,
  hasPeer,
  masker: createMasker({ key: secrets.maskKey }),
  scope: { engine, workspace, heads: [writer.appender.head], at: nowUs() },
});

async function requestErasure(through: Audit, asker: ReturnType<typeof admin>, text: string) {
  const subject = { kind: "user", text } as const;
  return through.erasures.request(asker, {
    subject,
    previewId: (await through.erasures.preview(asker, subject)).previewId,
  });
}

beforeAll(async () => {
  engine = await openDataFolder(options.dataDir);
  writer = await startWriter(0);
  sink = new WriteQueue(directly(writer.appender), logger);
  audit = startAudit();
  await writer.append(calls(700), nowUs() - 50 * 86_400e6);
  await sink.accept(calls(2000));
});
afterAll(async () => {
  await audit.close();
  await engine.close();
});

describe("writers", () => {
  test("after a kill, the next signs what was stored, and says that it read it back", async () => {
    const killed = await startWriter(1);
    await killed.append(calls(300));
    await killed.sealer.sign(true);
    await killed.append(calls(400));
    expect((await verified()).shards[1]).toMatchObject({ signed: 300, unsigned: 400 });
    const next = await startWriter(1);
    await next.append(calls(10));
    await next.appender.stop(false);
    const verdict = await verified();
    expect([faultsOf(verdict), verdict.shards[1]]).toMatchObject([[], { signed: 710, readBack: 400 }]);
  });

  test("a batch whose answer was lost is signed as it was written", async () => {
    let lost = false;
    const { append, appender } = await startWriter(2, {
      ...engine,
      async insert(insert) {
        await engine.insert(insert);
        lost = true;
      },
      lookUp: (query) => (lost ? Promise.reject(new EngineError("other", "lost")) : engine.lookUp(query)),
    });
    await expect(append(calls(5))).rejects.toThrow("lost");
    lost = false;
    await appender.sync();
    await appender.stop(true);
    expect((await verified()).shards[2]).toMatchObject({ signed: 5, readBack: 0 });
  });

  test("two that take turns at a shard sign one tree", async () => {
    const rivals = [await startWriter(3), await startWriter(3)];
    for (const [turn, count] of [200, 100, 1, 400, 30, 300].entries()) {
      const { appender, append, sealer } = rivals[turn % 2];
      await appender.sync();
      await append(calls(count));
      if (turn % 3 > 0) await sealer.sign(true);
    }
    for (const { appender } of rivals) await appender.stop(false);
    const verdict = await verified();
    expect([faultsOf(verdict), verdict.shards[3].signed]).toEqual([[], 1031]);
    expect(rivals.map(({ sealer }) => sealer.problem)).toEqual([undefined, undefined]);
  });
});

describe("erasures", () => {
  test("wait for a second administrator where there is one", async () => {
    const { erasures } = audit;
    const [id, withdrawn] = [
      await requestErasure(audit, admin("first", true), "user-1"),
      await requestErasure(audit, admin("first", true), "user-2"),
    ];
    await audit.keepUp();
    expect((await verified()).shards[0].erased).toBe(0);
    await expect(erasures.consent(admin("first"), id)).rejects.toThrow("Another administrator");
    await expect(erasures.consent(admin("second", true, "elsewhere"), id)).rejects.toThrow("No erasure");
    await erasures.withdraw(admin("first"), withdrawn);
    await expect(erasures.consent(admin("second"), withdrawn)).rejects.toThrow("does not await");
    await erasures.consent(admin("second"), id);
    await audit.keepUp();
    expect(await erasures.list("test")).toMatchObject([
      { state: "withdrawn" },
      { state: "erased", records: 54, requestedBy: "first", consentedBy: "second" },
    ]);
    expect(await verified()).toMatchObject({ intact: true, shards: { 0: { erased: 54 } } });
  });

  test("verify at whichever step they are interrupted, and are finished by the next start", async () => {
    for (const [place, step] of [
      "INSERT INTO erased_moments",
      "INSERT INTO remnants",
      "ALTER TABLE",
    ].entries()) {
      const failing = startAudit({
        ...engine,
        execute: (statement) =>
          statement.inline().includes(step) ? Promise.reject(new Error("killed")) : engine.execute(statement),
      });
      await failing.keepUp();
      const id = await requestErasure(failing, admin("first"), `user-1${place}`);
      await failing.keepUp();
      expect((await failing.erasures.get("test", id)).state).toBe("erasing");
      await failing.close();
      expect(await verified()).toMatchObject({ intact: true, shards: { 0: { awaitingRemoval: 54 } } });
      await audit.keepUp();
      expect(await verified()).toMatchObject({ intact: true, shards: { 0: { awaitingRemoval: 0 } } });
    }
  });

  test("and retention keep to their workspace", async () => {
    const stranger = admin("other", false, "elsewhere");
    expect((await audit.erasures.preview(stranger, { kind: "user", text: "user-3" })).records).toBe(0);
    await audit.retention.set(stranger, 1);
    await audit.keepUp();
    expect((await verified()).shards[0].expired).toBe(0);
  });
});

test("a drop that is interrupted between two parts verifies, and is finished", async () => {
  const { append, appender } = await startWriter(5);
  const theirs = (count: number) => calls(count).map((each) => ({ ...each, workspace: "parted" }));
  await runSql(engine, "SYSTEM STOP MERGES records");
  for (const rows of [theirs(5), [...theirs(11), ...calls(1)]]) await append(rows, nowUs() - 5 * 86_400e6);
  await appender.stop(false);
  const failing = startAudit({
    ...engine,
    execute: (statement) =>
      statement.inline().includes("DELETE") ? Promise.reject(new Error("killed")) : engine.execute(statement),
  });
  await failing.retention.set(admin("first", false, "parted"), 1);
  await failing.keepUp();
  await failing.close();
  await runSql(engine, "SYSTEM START MERGES records");
  const awaiting = async () => {
    const verdict = await verified();
    return [faultsOf(verdict), verdict.shards.find(({ shard }) => shard === 5).awaitingRemoval];
  };
  expect(await awaiting()).toEqual([[], 11]);
  await audit.keepUp();
  expect(await awaiting()).toEqual([[], 0]);
});

test("a disk that is too full for records still takes the setting that will free it", async () => {
  const { append } = await startWriter(4, {
    ...engine,
    // As if 100 MB were free.
    insert: (insert) => engine.insert({ ...insert, minFreeBytes: insert.minFreeBytes > 1e8 ? 1e15 : 1 }),
  });
  await expect(append(calls(1))).rejects.toMatchObject({ fault: "disk_full" });
  const details = { days: null, setBy: "first" };
  expect(
    await append(actRows({ workspace: "full", name: ACT.retention, id: "1", message: "", details })),
  ).toBe(true);
});

describe("proofs", () => {
  test("hold for any selection of rows, among erased and dropped ones", async () => {
    const { proofs } = audit;
    const earlier = await proofs.checkpointCovering(0, writer.appender.head);
    await audit.retention.set(admin("first"), 30);
    await audit.keepUp();
    const checkpoint = await proofs.checkpointCovering(0, writer.appender.head);
    expect((await verified()).shards[0].expired).toBe(700 - 4 * 14);
    const path = consistencyPath(earlier.size, checkpoint.size);
    expect(verifyConsistency(earlier, checkpoint, await hashPath(new TreeStore(engine, 0), path))).toBe(true);

    const selection = fc.array(fc.tuple(fc.nat(2399), fc.constantFrom(1, 2, 300)), { maxLength: 12 });
    await fc.assert(
      fc.asyncProperty(selection, async (pairs) => {
        const ranges: Range[] = [];
        for (const [start, length] of pairs.sort((a, b) => a[0] - b[0]))
          extend(ranges, start, start + length);
        const unread: Hash[] = [];
        const verifier = new RangeVerifier(checkpoint, () => unread.shift());
        const found = [];
        for await (const { proof, entries } of proofs.provenEntries(checkpoint, ranges)) {
          unread.push(...proof);
          for (const { index, bytes } of entries) verifier.add(index, leafHash(bytes));
          found.push(...entries);
        }
        expect(verifier.finish()).toBe(true);
        const isKept = (index: number) => index >= 700 && ![1, 10, 11, 12].includes(index % 50);
        const kept = ranges
          .flatMap(([start, end]) => Array.from({ length: end - start }, (_, n) => start + n))
          .filter(isKept);
        expect(found.map(({ bytes }) => decodeRows(bytes)[0].index)).toEqual(kept);
        for (const { index, bytes } of found.slice(0, 1))
          expect(
            verifyInclusion(
              checkpoint,
              index,
              leafHash(bytes),
              await proofs.inclusionProof(checkpoint, index),
            ),
          ).toBe(true);
      }),
      { seed: 3, numRuns: 15 },
    );
  });

  test("come in smaller pages where rows are large", async () => {
    const start = writer.appender.head;
    await sink.accept(calls(50).map((each) => ({ ...each, result: "x".repeat(1e6) })));
    const sizes = [];
    for await (const entries of audit.proofs.entries(0, [[start, start + 50]])) sizes.push(entries.length);
    expect([sizes.length > 1, sizes.reduce((a, b) => a + b)]).toEqual([true, 50]);
  });

  test("are refused for a row that was changed", async () => {
    const checkpoint = await audit.proofs.checkpointCovering(0, writer.appender.head);
    await runSql(engine, `ALTER TABLE records UPDATE tool = 'other' WHERE shard = 0 AND "index" = 900`);
    const readAll = async () => {
      for await (const _ of audit.proofs.provenEntries(checkpoint, [[900, 901]]));
    };
    await expect(readAll()).rejects.toThrow("do not match");
  });
});
