import { hash } from "node:crypto";
import { deflateSync } from "node:zlib";
import { FIELD_LIST, type Row } from "@tooltrail/record";
import { blankRow, encodeRows } from "@tooltrail/record/rows";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { EngineError } from "../../src/store/engine.ts";
import { ShardStore } from "../../src/store/shard.ts";
import { Batcher } from "../../src/stream/batcher.ts";
import {
  CUT_MARK,
  MESSAGE_VERSION,
  pieceMessage,
  readMessage,
  rowsMessage,
} from "../../src/stream/message.ts";
import { shardOf } from "../../src/stream/sink.ts";
import { Appender } from "../../src/writer/appender.ts";

const numbered = (seq: number, copy = 0): Row => ({
  ...blankRow(),
  producer: "p",
  seq,
  salt: hash("sha256", `${seq} ${copy}`).slice(0, 32),
});

describe("a message", () => {
  test("changes its version with the record's fields", () => {
    const layout = hash("sha256", FIELD_LIST.map(([name, { type, bytes }]) => [name, type, bytes]).join());
    expect([MESSAGE_VERSION, layout.slice(0, 12)]).toEqual([1, "92b03e033771"]);
  });

  test("that is damaged anywhere is read as something or as unreadable, and never throws", () => {
    const encoded = Buffer.from(encodeRows([{ ...numbered(1), scopes: ["a"], tool: "é" }, numbered(2)]));
    const change = fc.tuple(fc.nat(encoded.length - 1), fc.nat(255), fc.nat(encoded.length));
    fc.assert(
      fc.property(change, fc.uint8Array(), ([at, byte, length], noise) => {
        const damaged = Buffer.from(encoded)
          .fill(byte, at, at + 1)
          .subarray(0, length);
        const read = readMessage(Buffer.concat([Buffer.of(1, 1), deflateSync(damaged)]));
        expect(["rows", "unreadable"]).toContain(read.type);
        expect(readMessage(Buffer.of(1, 1, ...noise))).toEqual({ type: "unreadable", reason: "malformed" });
        expect(["piece", "unreadable"]).toContain(readMessage(Buffer.of(1, 3, ...noise)).type);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test("goes to a shard that no release may change", () => {
    const rows = [{ producer: "a1" }, { producer: "b2" }, { traceId: "c3" }, { startedAt: 4 }];
    expect(rows.map((fields) => shardOf({ ...blankRow(), ...fields }, 1000))).toEqual([408, 953, 540, 498]);
  });
});

/** A partition as several senders, some of which die or retry, might leave it. */
const logs = fc
  .array(
    fc.oneof(
      fc.record({ rows: fc.array(fc.integer({ min: 1, max: 30 }), { minLength: 1, maxLength: 4 }) }),
      fc.record({ sender: fc.nat(2), twice: fc.boolean() }),
      fc.constant({ value: CUT_MARK }),
      fc.constant({ value: Buffer.from("junk") }),
    ),
    { maxLength: 40, size: "max" },
  )
  .map((steps) => {
    const values: Buffer[] = [];
    const acknowledged = new Set<number>();
    const senders = new Map();
    for (const step of steps) {
      if ("value" in step) values.push(step.value);
      else if ("rows" in step) {
        values.push(rowsMessage(step.rows.map((seq) => numbered(seq, values.length))));
        for (const seq of step.rows) acknowledged.add(seq);
      } else {
        const { firstOffset = values.length, number = 0 } = senders.get(step.sender) ?? {};
        const seq = 100 + firstOffset;
        const bytes = rowsMessage([numbered(seq)]).subarray(
          number * 10,
          number === 2 ? undefined : number * 10 + 10,
        );
        const piece = pieceMessage({ id: hash("md5", String(seq)), number, count: 3, firstOffset, bytes });
        values.push(...(step.twice ? [piece, piece] : [piece]));
        senders.set(step.sender, number === 2 ? undefined : { firstOffset, number: number + 1 });
        if (number === 2) acknowledged.add(seq);
      }
    }
    const messages = [...values, CUT_MARK].map((value, offset) => ({
      offset,
      timestampMs: 1000 + offset,
      value,
    }));
    return { messages, acknowledged };
  });

function batchesFrom(messages, offset: number) {
  const batcher = new Batcher(offset, 6 * 1024);
  for (let at = offset; at < messages.length; ) at = batcher.push(messages[at]) ?? at + 1;
  const batches = [];
  for (let batch = batcher.take(); batch; batch = batcher.take()) batches.push(batch);
  return batches;
}

test("batches hold all that was acknowledged, and are the same from the end of any of them", () => {
  fc.assert(
    fc.property(logs, ({ messages, acknowledged }) => {
      const batches = batchesFrom(messages, 0);
      expect(new Set(batches.flatMap(({ rows }) => rows.map(({ seq }) => seq)))).toEqual(acknowledged);
      expect(
        batches.flatMap(({ deadLetters }) => deadLetters).filter(({ value }) => String(value) !== "junk"),
      ).toEqual([]);
      batches.forEach(({ logOffset }, place) => {
        expect(JSON.stringify(batchesFrom(messages, logOffset))).toBe(
          JSON.stringify(batches.slice(place + 1)),
        );
      });
    }),
    { seed: 2, numRuns: 100 },
  );
});

/**
 * A model of a server under the real `ShardStore.append`. An insert checks its condition, and at some
 * later turn commits under its token. Each step waits for the scheduler, so any writer can pause anywhere.
 */
function modelServer(turn: () => Promise<unknown>, faults: string[]) {
  const table: (Row & { logOffset: number })[] = [];
  const tokens = new Set<string>();
  const lateInserts: Promise<void>[] = [];
  function newStore() {
    let offered = table;
    async function land({ token, condition }, rows: typeof table, isSwallowed: boolean) {
      await turn();
      if (condition.compile().parameters.p0 !== table.length) return;
      await turn();
      if (!tokens.has(token) && !isSwallowed) table.push(...rows);
      tokens.add(token);
    }
    async function insert(request) {
      const fault = faults.pop();
      if (fault === "late") lateInserts.push(land(request, offered, false));
      else if (fault !== "refused") await land(request, offered, fault === "swallowed");
      if (fault === "late" || fault === "refused" || fault === "unanswered")
        throw new EngineError("other", fault);
    }
    const store = new ShardStore({ kind: "server", insert } as never, 0);
    const append = store.append.bind(store);
    return Object.assign(store, {
      append(rows, head, logOffset) {
        offered = rows.map((row) => ({ ...row, logOffset }));
        return append(rows, head, logOffset);
      },
      async position() {
        await turn();
        const { salt = "", logOffset = 0, sealedAt = 0 } = table.at(-1) ?? {};
        return { head: table.length, salt, logOffset, sealedAt };
      },
      async storedRanges() {
        await turn();
        const ranges = table.map(({ seq }) => [seq, seq]).sort(([first], [second]) => first - second);
        return [{ workspace: "", producer: "p", recovered: false, ranges }];
      },
    });
  }
  return { table, lateInserts, newStore };
}

async function writeAll(store: ShardStore, messages) {
  const appender = new Appender(store, { stored() {}, repeatsDropped() {} });
  for (let isDone = false; !isDone; ) {
    isDone = true;
    for (const batch of batchesFrom(messages, (await appender.sync()).logOffset)) {
      isDone = await appender
        .append(batch)
        .catch((error) => (error instanceof EngineError ? false : Promise.reject(error)));
      if (!isDone) break;
    }
  }
}

test("three writers that pause anywhere, with inserts that fail, land late or are swallowed, store what one would", async () => {
  const faults = fc.array(fc.constantFrom("none", "late", "refused", "unanswered", "swallowed"), {
    maxLength: 20,
    size: "max",
  });
  await fc.assert(
    fc.asyncProperty(logs, faults, fc.scheduler(), async ({ messages, acknowledged }, given, scheduler) => {
      const alone = modelServer(async () => {}, []);
      await writeAll(alone.newStore(), messages);
      expect(alone.table.map(({ index }) => index)).toEqual([...Array(acknowledged.size).keys()]);

      const shared = modelServer(() => scheduler.schedule(Promise.resolve()), [...given]);
      await scheduler.waitFor(Promise.all([1, 2, 3].map(() => writeAll(shared.newStore(), messages))));
      await scheduler.waitFor(Promise.all(shared.lateInserts));
      expect(JSON.stringify(shared.table)).toBe(JSON.stringify(alone.table));
    }),
    { seed: 3, numRuns: 150 },
  );
});
