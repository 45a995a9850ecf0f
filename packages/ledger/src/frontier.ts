import { EMPTY_ROOT, type Hash, nodeHash } from "./hash.ts";
import { subtreesOf } from "./ranges.ts";

/** The hash of each aligned block of 256 leaves is stored, so that a proof reads few rows. */
export const BLOCK_LEVEL = 8;
export const BLOCK_LEAVES = 2 ** BLOCK_LEVEL;

/** The hash of a range, given those of the subtrees that cover it. */
export function foldSubtrees(hashes: readonly Hash[]): Hash {
  return hashes.length === 0 ? EMPTY_ROOT : hashes.reduceRight((right, left) => nodeHash(left, right));
}

/** The hash of a range, given those of its leaves or of equal subtrees. */
export function foldLeaves(hashes: readonly Hash[]): Hash {
  const frontier = new Frontier();
  for (const hash of hashes) frontier.append(hash);
  return frontier.root();
}

/** The right edge of an RFC 9162 tree: all that is needed to append to it and to give its root. */
export class Frontier {
  /** Told of each block that an append completes. */
  onBlock: ((hash: Hash) => void) | undefined;
  #size: number;
  readonly #hashes: Hash[];

  constructor(size = 0, hashes: readonly Hash[] = []) {
    this.#size = size;
    this.#hashes = [...hashes];
  }

  /** Undefined unless the hashes are the frontier of this very tree, so they may come from anywhere. */
  static of({ size, root }: { size: number; root: Hash }, hashes: readonly Hash[]): Frontier | undefined {
    const fits = hashes.length === subtreesOf([0, size]).length && foldSubtrees(hashes) === root;
    return fits ? new Frontier(size, hashes) : undefined;
  }

  get size(): number {
    return this.#size;
  }

  /** One for each of `subtreesOf([0, size])`. */
  get hashes(): Hash[] {
    return [...this.#hashes];
  }

  /** Appends a leaf, or a whole subtree where the size is a multiple of its width. */
  append(hash: Hash, level = 0): void {
    const width = level === 0 ? 1 : 2 ** level;
    let position = this.#size / width;
    if (!Number.isInteger(position))
      throw new RangeError(`A subtree of ${width} leaves cannot start at ${this.#size}`);
    let merged = hash;
    for (let reached = level; position % 2 === 1; position = (position - 1) / 2) {
      merged = nodeHash(this.#hashes.pop() as Hash, merged);
      if (++reached === BLOCK_LEVEL) this.onBlock?.(merged);
    }
    this.#hashes.push(merged);
    this.#size += width;
  }

  root(): Hash {
    return foldSubtrees(this.#hashes);
  }
}
