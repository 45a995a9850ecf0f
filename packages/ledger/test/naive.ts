import { createHash } from "node:crypto";
import type { Hash, Range } from "../src/index.ts";

// RFC 9162's recursive definitions, sharing no code with the package.

const sha256 = (...parts: (string | Uint8Array)[]) =>
  createHash("sha256")
    .update(
      Buffer.concat(parts.map((part) => (typeof part === "string" ? Buffer.from(part, "latin1") : part))),
    )
    .digest()
    .toString("latin1") as Hash;

const split = (size: number) => 2 ** Math.ceil(Math.log2(size) - 1);

export const naiveLeaf = (entry: Uint8Array) => sha256("\x00", entry);

export const leavesOf = (count: number) => Array.from({ length: count }, (_, n) => sha256(`leaf ${n}`));

export function treeHash(leaves: Hash[]): Hash {
  if (leaves.length <= 1) return leaves[0] ?? sha256();
  const k = split(leaves.length);
  return sha256("\x01", treeHash(leaves.slice(0, k)), treeHash(leaves.slice(k)));
}

export const hashesOf = (leaves: Hash[], ranges: Range[]) =>
  ranges.map(([start, end]) => treeHash(leaves.slice(start, end)));

export function path(m: number, leaves: Hash[]): Hash[] {
  if (leaves.length === 1) return [];
  const k = split(leaves.length);
  const [left, right] = [leaves.slice(0, k), leaves.slice(k)];
  return m < k ? [...path(m, left), treeHash(right)] : [...path(m - k, right), treeHash(left)];
}

export function subproof(m: number, leaves: Hash[], known = true): Hash[] {
  if (m === leaves.length) return known ? [] : [treeHash(leaves)];
  const k = split(leaves.length);
  const [left, right] = [leaves.slice(0, k), leaves.slice(k)];
  return m <= k
    ? [...subproof(m, left, known), treeHash(right)]
    : [...subproof(m - k, right, false), treeHash(left)];
}
