import type { Checkpoint } from "./checkpoint.ts";
import type { Findings } from "./findings.ts";
import { BLOCK_LEAVES, BLOCK_LEVEL, Frontier, foldLeaves } from "./frontier.ts";
import { EMPTY_ROOT, type Hash } from "./hash.ts";
import { common, endOf, extend, type Range, type Subtree, subtreesOf } from "./ranges.ts";

/** A checkpoint whose signature is good. */
export interface Witnessed {
  checkpoint: Checkpoint;
  /** Where it was kept, for a message. */
  source: string;
  /** The frontier that was stored with it, if that does lead to its root. */
  frontier: Frontier | undefined;
}

/** The stored hash of a block. It is never trusted: it only helps to say where a fault lies. */
export type StoredBlocks = (position: number) => Hash | undefined;

/** Rebuilds a tree, and compares it with each checkpoint as it reaches that size. */
export class TreeCheck {
  compared = 0;
  /** Checkpoints that end inside a subtree of which only the hash is left. */
  passedOver = 0;
  readonly #due: Witnessed[];
  readonly #blocks: StoredBlocks;
  readonly #findings: Findings;
  /** By source, since one source may have been rewritten along with the rows. */
  readonly #agreedUpTo = new Map<string, number>();
  #tree = new Frontier();
  #nextDueSize = 0;
  /** Blocks that differ from their stored hash, and that no checkpoint has judged yet. */
  #oddBlocks: Range[] = [];

  constructor(checkpoints: readonly Witnessed[], blocks: StoredBlocks, findings: Findings) {
    this.#due = checkpoints.toSorted(
      (a, b) => b.checkpoint.size - a.checkpoint.size || Number(!b.frontier) - Number(!a.frontier),
    );
    this.#blocks = blocks;
    this.#findings = findings;
    this.#follow(this.#tree);
    this.#compareDue();
  }

  get size(): number {
    return this.#tree.size;
  }

  append(hash: Hash, level: number): void {
    if (level >= BLOCK_LEVEL) {
      const subtree = { start: this.size, level };
      if (this.#storedHash(subtree) !== hash) extend(this.#oddBlocks, this.size, endOf(subtree));
    }
    this.#tree.append(hash, level);
    if (this.#tree.size >= this.#nextDueSize) this.#compareDue();
  }

  /** Stands in for leaves that are missing, so that what follows them can still be checked. */
  skipTo(size: number): void {
    while (this.size < size) {
      for (const { level } of subtreesOf([this.size, Math.min(size, this.#nextDueSize)]))
        this.append(EMPTY_ROOT, level);
    }
  }

  #follow(tree: Frontier): void {
    this.#tree = tree;
    tree.onBlock = (hash) => {
      const position = Math.floor(tree.size / BLOCK_LEAVES);
      if (this.#blocks(position) !== hash)
        extend(this.#oddBlocks, position * BLOCK_LEAVES, (position + 1) * BLOCK_LEAVES);
    };
  }

  #compareDue(): void {
    for (let due = this.#due.at(-1); due && due.checkpoint.size <= this.size; due = this.#due.at(-1)) {
      this.#due.pop();
      if (due.checkpoint.size === this.size) this.#compare(due);
      else this.passedOver++;
    }
    this.#nextDueSize = this.#due.at(-1)?.checkpoint.size ?? Number.POSITIVE_INFINITY;
  }

  #compare({ checkpoint, source, frontier }: Witnessed): void {
    this.compared++;
    if (checkpoint.root === this.#tree.root()) {
      for (const range of this.#oddBlocks)
        this.#findings.add("bad_tree", range, "The stored hashes from which proofs are made are wrong.");
    } else {
      const sinceAgreed: Range[] = [[this.#agreedUpTo.get(source) ?? 0, this.size]];
      const located = frontier ? common(this.#differences(frontier), sinceAgreed) : [];
      const signedAt = new Date(checkpoint.signedAtMs).toISOString();
      for (const range of located.length > 0 ? located : sinceAgreed)
        this.#findings.suspect(range, `Not what the checkpoint of ${signedAt} (${source}) was signed for.`);
      if (!frontier) return;
      // Going on from what was signed finds the later faults too.
      this.#follow(new Frontier(frontier.size, frontier.hashes));
    }
    this.#oddBlocks = [];
    this.#agreedUpTo.set(source, this.size);
  }

  #differences(signed: Frontier): Range[] {
    const [actual, expected] = [this.#tree.hashes, signed.hashes];
    return subtreesOf([0, this.size]).flatMap((subtree, position): Range[] => {
      if (actual[position] === expected[position]) return [];
      const whole: Range[] = [[subtree.start, endOf(subtree)]];
      const blocksAreTrue = subtree.level >= BLOCK_LEVEL && this.#storedHash(subtree) === expected[position];
      return blocksAreTrue ? common(this.#oddBlocks, whole) : whole;
    });
  }

  #storedHash({ start, level }: Subtree): Hash {
    const blocks = { length: 2 ** (level - BLOCK_LEVEL) };
    return foldLeaves(Array.from(blocks, (_, nth) => this.#blocks(start / BLOCK_LEAVES + nth) ?? EMPTY_ROOT));
  }
}
