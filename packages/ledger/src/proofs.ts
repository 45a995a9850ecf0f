import { Frontier } from "./frontier.ts";
import { EMPTY_ROOT, type Hash, nodeHash } from "./hash.ts";
import { type Range, type Subtree, subtreesOf, without } from "./ranges.ts";

export interface TreeHead {
  size: number;
  root: Hash;
}

/** RFC 9162 splits a range after the largest power of two that is smaller than its length. */
function middleOf(start: number, end: number): number {
  let width = 1;
  while (2 * width < end - start) width *= 2;
  return start + width;
}

/** Walks from the root towards a leaf until `arrived`. Gives the node reached and, bottom first, the siblings. */
function descend(size: number, leaf: number, arrived: (node: Range) => boolean): [Range, Range[]] {
  const siblings: Range[] = [];
  let node: Range = [0, size];
  while (!arrived(node)) {
    const [start, end]: Range = node;
    const middle = middleOf(start, end);
    siblings.unshift(leaf < middle ? [middle, end] : [start, middle]);
    node = leaf < middle ? [start, middle] : [middle, end];
  }
  return [node, siblings];
}

const isIndexBelow = (index: number, size: number): boolean =>
  Number.isSafeInteger(index) && Number.isSafeInteger(size) && index >= 0 && index < size;

/** The ranges whose hashes, in this order, are the inclusion proof of RFC 9162, section 2.1.3.1. */
export function inclusionPath(index: number, size: number): Range[] {
  if (!isIndexBelow(index, size)) throw new RangeError(`A tree of ${size} leaves has no index ${index}`);
  return descend(size, index, ([start, end]) => end - start === 1)[1];
}

export function verifyInclusion(head: TreeHead, index: number, leaf: Hash, proof: readonly Hash[]): boolean {
  if (!isIndexBelow(index, head.size)) return false;
  const path = inclusionPath(index, head.size);
  if (path.length !== proof.length) return false;
  const climb = (below: Hash, sibling: Hash, step: number): Hash =>
    (path[step] as Range)[0] < index ? nodeHash(sibling, below) : nodeHash(below, sibling);
  return proof.reduce(climb, leaf) === head.root;
}

/** The ranges whose hashes, in this order, are the consistency proof of RFC 9162, section 2.1.4.1. */
export function consistencyPath(oldSize: number, size: number): Range[] {
  if (!isIndexBelow(oldSize, size + 1)) throw new RangeError(`A tree of ${oldSize} cannot grow to ${size}`);
  if (oldSize === 0) return [];
  const [shared, siblings] = descend(size, oldSize - 1, ([, end]) => end === oldSize);
  return shared[0] === 0 ? siblings : [shared, ...siblings];
}

export function verifyConsistency(older: TreeHead, newer: TreeHead, proof: readonly Hash[]): boolean {
  if (!isIndexBelow(older.size, newer.size + 1)) return false;
  const path = consistencyPath(older.size, newer.size);
  if (path.length !== proof.length) return false;
  if (older.size === 0) return older.root === EMPTY_ROOT;
  let [oldRoot, newRoot] = [older.root, older.root];
  proof.forEach((hash, step) => {
    const [start, end] = path[step] as Range;
    if (end === older.size) [oldRoot, newRoot] = [hash, hash];
    else if (start < older.size) [oldRoot, newRoot] = [nodeHash(hash, oldRoot), nodeHash(hash, newRoot)];
    else newRoot = nodeHash(newRoot, hash);
  });
  return oldRoot === older.root && newRoot === newer.root;
}

/**
 * The subtrees whose hashes prove all the leaves of some ranges at once: they cover the rest of the
 * tree. One range, however long, needs at most two hashes for each level. A long proof can be made
 * in pieces, each of them from the end of one range to the end of a later one.
 */
export function rangeProofPath(ranges: readonly Range[], size: number, from = 0): Subtree[] {
  return without([[from, size]], ranges).flatMap(subtreesOf);
}

/** Checks leaves against a range proof as they stream by, in constant memory. */
export class RangeVerifier {
  readonly #head: TreeHead;
  readonly #nextProofHash: () => Hash | undefined;
  readonly #tree = new Frontier();
  #sound = true;

  /** `nextProofHash` is called only when a hash is due, so a file may hold each just before its leaf. */
  constructor(head: TreeHead, nextProofHash: () => Hash | undefined) {
    this.#head = head;
    this.#nextProofHash = nextProofHash;
  }

  /** Indexes must ascend. */
  add(index: number, leaf: Hash): void {
    this.#sound &&= isIndexBelow(index, this.#head.size) && index >= this.#tree.size && this.#skipTo(index);
    if (this.#sound) this.#tree.append(leaf);
  }

  /** Whether every leaf is in the tree at its index, and the proof had nothing to spare. */
  finish(): boolean {
    const whole = this.#sound && this.#skipTo(this.#head.size) && this.#nextProofHash() === undefined;
    return whole && this.#tree.root() === this.#head.root;
  }

  #skipTo(index: number): boolean {
    if (index === this.#tree.size) return true;
    for (const { level } of subtreesOf([this.#tree.size, index])) {
      const hash = this.#nextProofHash();
      if (hash === undefined) return false;
      this.#tree.append(hash, level);
    }
    return true;
  }
}
