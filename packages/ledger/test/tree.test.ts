import fc from "fast-check";
import { expect, test } from "vitest";
import {
  common,
  consistencyPath,
  EMPTY_ROOT,
  endOf,
  Frontier,
  type Hash,
  inclusionPath,
  leafHash,
  normalized,
  type Range,
  RangeVerifier,
  rangeProofPath,
  subtreesOf,
  verifyConsistency,
  verifyInclusion,
  without,
} from "../src/index.ts";
import { hashesOf, leavesOf, naiveLeaf, path, subproof, treeHash } from "./naive.ts";

fc.configureGlobal({ seed: 9162 });

const LEAVES = leavesOf(800);
const headOf = (size: number) => ({ size, root: treeHash(LEAVES.slice(0, size)) });
const indexesOf = (ranges: Range[]) =>
  ranges.flatMap(([start, end]) => Array.from({ length: end - start }, (_, n) => start + n));
const rangesBelow = (size: number) =>
  fc
    .array(fc.tuple(fc.nat(size), fc.nat(12)), { maxLength: 8 })
    .map((pairs) => normalized(pairs.map(([start, length]) => [start, Math.min(size, start + length)])));

/** Every proof that differs from this one by one hash. */
const spoilt = (proof: Hash[]) => [
  [...proof, EMPTY_ROOT],
  ...proof.flatMap((_, at) => [proof.with(at, EMPTY_ROOT), proof.toSpliced(at, 1)]),
];

test("a leaf is the hash of the format byte and the row, whatever its length", () => {
  for (const length of [0, 700, 16_381, 16_382, 16_383, 100_000, 3]) {
    const row = Buffer.alloc(length, length);
    expect(leafHash(row)).toBe(naiveLeaf(Buffer.concat([Buffer.of(1), row])));
  }
});

test("the frontier has the recursive tree's root at every size, and reports each block", () => {
  const tree = new Frontier();
  const blocks: Hash[] = [];
  tree.onBlock = (hash) => blocks.push(hash);
  for (const [size, leaf] of LEAVES.entries()) {
    if (size < 70 || size % 37 === 0) expect(tree.root()).toBe(headOf(size).root);
    tree.append(leaf);
  }
  expect(blocks).toEqual([0, 256, 512].map((start) => treeHash(LEAVES.slice(start, start + 256))));
  expect(Frontier.of(headOf(800), tree.hashes)?.size).toBe(800);
  for (const wrong of [...spoilt(tree.hashes), [tree.root()]])
    expect(Frontier.of(headOf(800), wrong)).toBeUndefined();
});

test("sizes past 32 bits are exact", () => {
  const size = 2 ** 45 + 2 ** 33 + 1;
  expect(subtreesOf([0, size]).map(({ level }) => level)).toEqual([45, 33, 0]);
  const [a, b, c, d] = LEAVES as [Hash, Hash, Hash, Hash];
  const tree = new Frontier(size, [a, b, c]);
  tree.append(d);
  expect(tree.hashes).toEqual([a, b, treeHash([c, d])]);
  expect(verifyInclusion({ size: size + 1, root: tree.root() }, size, d, [c, b, a])).toBe(true);
  expect(() => tree.append(a, 2)).toThrow("cannot start");
});

test("inclusion proofs are the RFC's, and nothing else verifies", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 130 }), fc.nat(), (size, pick) => {
      const [index, head] = [pick % size, headOf(size)];
      const leaf = LEAVES[index] as Hash;
      const proof = hashesOf(LEAVES, inclusionPath(index, size));
      expect(proof).toEqual(path(index, LEAVES.slice(0, size)));
      expect(verifyInclusion(head, index, leaf, proof)).toBe(true);
      for (const wrong of spoilt(proof)) expect(verifyInclusion(head, index, leaf, wrong)).toBe(false);
      for (const other of [index + 1, index - 1, index + 0.5, size])
        expect(verifyInclusion(head, other, leaf, proof)).toBe(false);
    }),
  );
});

test("consistency proofs are the RFC's, and nothing else verifies", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 130 }), fc.nat(), (size, pick) => {
      const [older, newer] = [headOf(1 + (pick % size)), headOf(size)];
      const proof = hashesOf(LEAVES, consistencyPath(older.size, size));
      expect(proof).toEqual(subproof(older.size, LEAVES.slice(0, size)));
      expect(verifyConsistency(older, newer, proof)).toBe(true);
      for (const wrong of spoilt(proof)) expect(verifyConsistency(older, newer, wrong)).toBe(false);
      expect(verifyConsistency({ ...older, root: EMPTY_ROOT }, newer, proof)).toBe(false);
      expect(verifyConsistency(older, { ...newer, root: EMPTY_ROOT }, proof)).toBe(false);
      expect(verifyConsistency(headOf(size + 1), newer, proof)).toBe(false);
    }),
  );
});

test("a range proof holds for exactly the leaves that it was made for", () => {
  const selections = fc.nat(150).chain((size) => fc.tuple(fc.constant(size), rangesBelow(size)));
  fc.assert(
    fc.property(selections, ([size, ranges]) => {
      const subtrees = rangeProofPath(ranges, size).map((each): Range => [each.start, endOf(each)]);
      const [proof, head, indexes] = [hashesOf(LEAVES, subtrees), headOf(size), indexesOf(ranges)];
      const holds = (hashes: Hash[], at: number[], leaves = LEAVES) => {
        const left = [...hashes];
        const verifier = new RangeVerifier(head, () => left.shift());
        for (const index of at) verifier.add(index, leaves[index] as Hash);
        return verifier.finish();
      };
      expect(holds(proof, indexes)).toBe(true);
      for (const wrong of spoilt(proof)) expect(holds(wrong, indexes)).toBe(false);
      for (const [at, index] of indexes.entries()) {
        expect(holds(proof, indexes.toSpliced(at, 1))).toBe(false);
        expect(holds(proof, indexes.toSpliced(at, 0, index))).toBe(false);
        expect(holds(proof, indexes, LEAVES.with(index, EMPTY_ROOT))).toBe(false);
      }
    }),
  );
});

test("a range of any length needs at most two hashes for each level", () => {
  expect(rangeProofPath([[123_457, 876_543_211]], 1e9).length).toBeLessThanOrEqual(60);
  expect(rangeProofPath([[0, 1e9]], 1e9)).toEqual([]);
});

test("ranges behave as sets of indexes", () => {
  fc.assert(
    fc.property(rangesBelow(60), rangesBelow(60), (a, b) => {
      const inB = new Set(indexesOf(b));
      expect(indexesOf(without(a, b))).toEqual(indexesOf(a).filter((index) => !inB.has(index)));
      expect(indexesOf(common(a, b))).toEqual(indexesOf(a).filter((index) => inB.has(index)));
      expect(without(a, b)).toEqual(normalized(without(a, b)));
    }),
    { numRuns: 500 },
  );
});
