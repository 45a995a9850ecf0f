import type { Row } from "@tooltrail/record";
import { blankRow, encodeRows } from "@tooltrail/record/rows";
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  COLLECTOR_KEY_ID,
  EMPTY_ROOT,
  endOf,
  type Hash,
  type KeptCheckpoint,
  Keyring,
  LedgerVerifier,
  leafHash,
  ORDER_EVENT,
  type Range,
  type Remnant,
  type Removal,
  SigningKey,
  signCheckpoint,
  signHandover,
  subtreesOf,
} from "../src/index.ts";
import { hashesOf, leavesOf, treeHash } from "./naive.ts";

fc.configureGlobal({ seed: 6962 });

const [key, successor, stranger] = [..."abx"].map((letter) => new SigningKey(letter.repeat(32))) as [
  SigningKey,
  SigningKey,
  SigningKey,
];
const SIZE = 1100;

function order(index: number, removal: Removal, range: Range, ingestKeyId = COLLECTOR_KEY_ID): Row {
  const attributes = JSON.stringify({ ranges: [[0, ...range]] });
  return { ...blankRow(), index, kind: "event", name: ORDER_EVENT[removal], ingestKeyId, attributes };
}

function checkpointOf(leaves: Hash[], size: number, signer = key, changes = {}): KeptCheckpoint {
  const root = treeHash(leaves.slice(0, size));
  const flags = { readBack: 0, intruded: undefined, closed: false, ...changes };
  const { text } = signCheckpoint({ ledger: "t", shard: 0, size, root, signedAtMs: size, ...flags }, signer);
  const subtrees = subtreesOf([0, size]).map((each): Range => [each.start, endOf(each)]);
  return { text, source: "database", frontier: hashesOf(leaves, subtrees) };
}

const blocksOf = (leaves: Hash[]) => [0, 1, 2, 3].map((n) => treeHash(leaves.slice(256 * n, 256 * n + 256)));

/** A database in memory, for a test to change. */
function ledger(orders: Row[] = []) {
  const leaves = leavesOf(SIZE);
  for (const row of orders) leaves[row.index] = leafHash(encodeRows([row]));
  return {
    leaves,
    orders,
    rows: leaves.map((leaf, index) => ({ index, leaf })),
    remnants: [] as Remnant[],
    blocks: blocksOf(leaves),
    checkpoints: [0, 300, SIZE].map((size) => checkpointOf(leaves, size)),
    keyring: new Keyring(key.verifier, []),
    tail: { rows: 0, end: 0, overdue: false },
  };
}
type Ledger = ReturnType<typeof ledger>;

function remove(from: Ledger, removal: Removal, [start, end]: Range) {
  const subtrees =
    removal === "expired"
      ? subtreesOf([start, end])
      : Array.from({ length: end - start }, (_, n) => ({ start: start + n, level: 0 }));
  for (const each of subtrees)
    from.remnants.push({ ...each, removal, hash: treeHash(from.leaves.slice(each.start, endOf(each))) });
  from.rows = from.rows.filter(({ index }) => index < start || index >= end);
}

function verify(given: Ledger) {
  const verifier = new LedgerVerifier(given);
  const shard = verifier.shard(0, (position) => given.blocks[position]);
  const steps = [
    ...given.remnants.map((each) => ({ at: each.start, take: () => shard.remnant(each) })),
    ...given.rows.map(({ index, leaf }) => ({ at: index, take: () => shard.row(index, leaf) })),
  ];
  for (const { at, take } of steps.sort((a, b) => a.at - b.at)) if (at < verifier.reachOf(0)) take();
  shard.end(given.tail);
  return verifier.finish();
}

const faults = (given: Ledger) => verify(given).findings.map((f) => `${f.problem} ${f.first}-${f.last}`);
const BASE = ledger();
const copy = (): Ledger => ({ ...BASE, rows: [...BASE.rows], remnants: [], blocks: [...BASE.blocks] });
const anyIndex = fc.nat(SIZE - 1);

test("an untouched ledger verifies", () => {
  expect(verify(BASE)).toMatchObject({
    intact: true,
    shards: [{ signed: SIZE, records: SIZE, checkpoints: 3, unsigned: 0 }],
  });
});

test("every changed row is inside a finding of at most one block, and every finding holds one", () => {
  fc.assert(
    fc.property(fc.uniqueArray(anyIndex, { minLength: 1, maxLength: 4 }), (indexes) => {
      const changed = copy();
      for (const index of indexes) changed.rows[index] = { index, leaf: EMPTY_ROOT };
      const { findings } = verify(changed);
      for (const index of indexes)
        expect(findings.some((f) => f.first <= index && index <= f.last)).toBe(true);
      for (const { problem, first, last } of findings) {
        const inside = indexes.filter((index) => first <= index && index <= last).length;
        expect(problem).toBe("changed");
        expect(last - first).toBeLessThan(256 * inside);
      }
    }),
  );
});

test("missing and doubled rows are named exactly", () => {
  fc.assert(
    fc.property(anyIndex, fc.integer({ min: 1, max: 700 }), (index, length) => {
      const [cut, doubled] = [copy(), copy()];
      const last = index + cut.rows.splice(index, length).length - 1;
      expect(faults(cut)).toEqual([`missing ${index}-${last}`]);
      doubled.rows.splice(index + (length % 2), 0, { index, leaf: EMPTY_ROOT });
      expect(faults(doubled)).toEqual([`added ${index}-${index}`]);
    }),
  );
});

test("stored hashes that were changed to suit neither hide a change nor misplace it", () => {
  const changed = copy();
  changed.rows[600] = { index: 600, leaf: EMPTY_ROOT };
  changed.blocks = blocksOf(changed.rows.map(({ leaf }) => leaf)).with(3, EMPTY_ROOT);
  expect(faults(changed)).toEqual(["changed 300-1023"]);
  expect(faults({ ...BASE, blocks: BASE.blocks.with(2, EMPTY_ROOT) })).toEqual(["bad_tree 512-767"]);
});

test("a removal counts only where a sealed order of that kind covers it", () => {
  const kinds = fc.constantFrom<Removal>("erased", "expired");
  fc.assert(
    fc.property(kinds, fc.nat(500), fc.integer({ min: 1, max: 500 }), (removal, start, length) => {
      const end = start + length;
      const ordered = ledger([order(1050, removal, [start, end])]);
      expect(verify(ordered).shards).toMatchObject([{ awaitingRemoval: length }]);
      remove(ordered, removal, [start, end]);
      expect(verify(ordered)).toMatchObject({
        intact: true,
        shards: [{ [removal]: length, records: SIZE - length, awaitingRemoval: 0 }],
      });
      remove(ordered, removal, [end, end + 1]);
      expect(faults(ordered)).toEqual([`unauthorized_removal ${end}-${end}`]);
    }),
    { numRuns: 20 },
  );
});

test.each<[string, () => Ledger]>([
  ["is of the other kind", () => ledger([order(1050, "expired", [5, 6])])],
  ["came from a sender", () => ledger([order(1050, "erased", [5, 6], "0123456789ab")])],
  ["is not the leaf at its index", () => ({ ...copy(), orders: [order(1050, "erased", [5, 6])] })],
  ["is not signed yet", () => ({ ...copy(), orders: [order(SIZE, "erased", [5, 6])] })],
])("an order that %s authorizes nothing", (_, make) => {
  const given = make();
  remove(given, "erased", [5, 6]);
  expect(faults(given)).toEqual(["unauthorized_removal 5-5"]);
});

test("rows under a remnant must be the very rows that it stands for", () => {
  const given = ledger([order(1050, "expired", [512, 1024])]);
  const { rows } = given;
  remove(given, "expired", [512, 1024]);
  expect(verify({ ...given, rows })).toMatchObject({ intact: true, shards: [{ awaitingRemoval: 512 }] });
  expect(faults({ ...given, rows: [...given.rows, { index: 700, leaf: EMPTY_ROOT }] })).toEqual([
    "added 700-700",
  ]);
  const forged = given.remnants.map((each) => ({ ...each, hash: EMPTY_ROOT }));
  expect(faults({ ...given, remnants: forged })).toEqual(["changed 512-1023"]);
});

test("a remnant that reaches past the last checkpoint excuses nothing", () => {
  const remnants: Remnant[] = [{ start: 0, level: 11, removal: "expired", hash: EMPTY_ROOT }];
  expect(faults({ ...copy(), rows: [], remnants })).toEqual(["missing 0-1099"]);
});

test("a history that was signed anew is caught by one checkpoint that the auditor kept", () => {
  const leaves = BASE.leaves.with(100, EMPTY_ROOT);
  const rewritten = {
    ...copy(),
    rows: leaves.map((leaf, index) => ({ index, leaf })),
    blocks: blocksOf(leaves),
    checkpoints: [300, SIZE].map((size) => checkpointOf(leaves, size)),
  };
  expect(faults(rewritten)).toEqual([]);
  rewritten.checkpoints.push({ text: checkpointOf(BASE.leaves, 500).text, source: "kept.txt" });
  expect(verify(rewritten).findings).toMatchObject([
    { problem: "changed", first: 0, last: 499, message: expect.stringContaining("kept.txt") },
  ]);
});

test("only the trusted key and its successors vouch for records", () => {
  const signedBy = (signer: SigningKey) => [checkpointOf(BASE.leaves, SIZE, signer)];
  const handovers = [signHandover(key, successor, 0)];
  const trusting = (trusted: SigningKey) => new Keyring(trusted.verifier, handovers);
  const tail = { rows: SIZE, end: SIZE, overdue: false };
  expect(faults({ ...BASE, tail, checkpoints: signedBy(stranger) })).toEqual([
    "bad_checkpoint 0-1099",
    "unsigned 0-1099",
  ]);
  expect(faults({ ...BASE, keyring: trusting(key), checkpoints: signedBy(successor) })).toEqual([]);
  expect(verify({ ...BASE, keyring: trusting(successor), checkpoints: signedBy(key) }).intact).toBe(false);
  const afterRetirement = [checkpointOf(BASE.leaves, 300, successor), ...signedBy(key)];
  expect(verify({ ...BASE, keyring: trusting(key), checkpoints: afterRetirement }).shards).toMatchObject([
    { signed: 300, unsigned: 800 },
  ]);
});

test("rows after the last checkpoint are a fault unless a writer can have left them", () => {
  const tail = { rows: 2, end: SIZE + 2, overdue: false };
  expect(verify({ ...BASE, tail })).toMatchObject({ intact: true, shards: [{ unsigned: 2 }] });
  expect(faults({ ...BASE, tail: { ...tail, overdue: true } })).toEqual(["unsigned 1100-1101"]);
  expect(faults({ ...BASE, tail: { ...tail, rows: 1 } })).toEqual(["added 1100-1101"]);
  const closed = [checkpointOf(BASE.leaves, SIZE, key, { closed: true })];
  expect(faults({ ...BASE, tail, checkpoints: closed })).toEqual(["added 1100-1101"]);
});

test("a shard cannot be left out", () => {
  expect(() => new LedgerVerifier(BASE).finish()).toThrow("Shard 0");
});
