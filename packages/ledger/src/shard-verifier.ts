import type { Verdict } from "@tooltrail/record/api";
import type { Checkpoint } from "./checkpoint.ts";
import type { Findings } from "./findings.ts";
import { Frontier } from "./frontier.ts";
import type { Hash } from "./hash.ts";
import type { Order, Removal, RowSet } from "./orders.ts";
import { countOf, endOf, extend, normalized, type Range, type Subtree, without } from "./ranges.ts";
import { type StoredBlocks, TreeCheck, type Witnessed } from "./tree-check.ts";

/** What is left in place of removed rows: an erased row's leaf hash, or the hash of a dropped subtree. */
export interface Remnant extends Subtree {
  hash: Hash;
  removal: Removal;
}

/** What a shard holds after its last checkpoint. */
export interface Tail {
  rows: number;
  /** The index after the highest one. */
  end: number;
  /** A writer has had the time to sign them. */
  overdue: boolean;
}

export interface ShardEvidence {
  shard: number;
  checkpoints: readonly Witnessed[];
  /** The latest checkpoint of the newest key. */
  anchor: Checkpoint | undefined;
  /** The size of the largest checkpoint of any key. */
  reach: number;
  /** The orders that the database shows in this shard, by index. */
  orders: ReadonlyMap<number, { leaf: Hash; order: Order }>;
  blocks: StoredBlocks;
  findings: Findings;
}

const NOT_AUTHORIZED = {
  erased: "Erased, but no signed record orders that.",
  expired: "Dropped, but no signed record orders that.",
};

/**
 * Takes the entries of a shard below `reach`, by ascending index. At one index remnants come before
 * rows, and the widest remnant first.
 */
export class ShardVerifier {
  readonly #ordersMet = new Map<number, Order>();
  readonly #evidence: ShardEvidence;
  readonly #findings: Findings;
  readonly #check: TreeCheck;
  readonly #signed: number;
  readonly #removed: Record<Removal, Range[]> = { erased: [], expired: [] };
  readonly #missing: Range[] = [];
  /** The last remnant, and the rows that are still stored under it. */
  #open: { remnant: Remnant; rows: Frontier; found: Range[] } | undefined;
  #records = 0;
  #lingering = 0;
  #unsigned = 0;
  #ended = false;

  constructor(evidence: ShardEvidence) {
    const { checkpoints, anchor, blocks, findings } = evidence;
    this.#evidence = evidence;
    this.#findings = findings;
    this.#check = new TreeCheck(checkpoints, blocks, findings);
    this.#signed = anchor?.size ?? 0;
  }

  row(index: number, leaf: Hash): void {
    if (index < this.#check.size) {
      this.#surplusRow(index, leaf);
      return;
    }
    this.#moveTo(index);
    this.#check.append(leaf, 0);
    if (index >= this.#signed) return;
    this.#records++;
    const claimed = this.#evidence.orders.get(index);
    if (claimed?.leaf === leaf) this.#ordersMet.set(index, claimed.order);
  }

  remnant(remnant: Remnant): void {
    const { start, level, hash, removal } = remnant;
    const end = endOf(remnant);
    const isSubtree = start % 2 ** level === 0 && (removal === "expired" || level === 0);
    // One that is passed over here leaves its rows missing, unless something else accounts for them.
    if (!isSubtree || start < this.#check.size || end > this.#signed) return;
    this.#moveTo(start);
    this.#check.append(hash, level);
    extend(this.#removed[removal], start, end);
    this.#open = { remnant, rows: new Frontier(), found: [] };
  }

  /** After the last entry. */
  end(tail: Tail): void {
    const { anchor, reach } = this.#evidence;
    this.#ended = true;
    this.#moveTo(reach);
    this.#unsigned = reach - this.#signed + tail.rows;
    const beyond: Range = [reach, tail.end];
    if (anchor?.intruded)
      this.#findings.add(
        "added",
        anchor.intruded,
        "Stored after a clean stop, by something without the signing key.",
      );
    if (!anchor) this.#findings.add("unsigned", [0, tail.end], "No checkpoint is signed by the trusted key.");
    else if (tail.end <= reach) return;
    else if (anchor.closed)
      this.#findings.add("added", beyond, "Stored after a clean stop, by something without the signing key.");
    else if (tail.rows !== tail.end - reach)
      this.#findings.add("added", beyond, "The indexes after the last checkpoint have gaps or repeats.");
    else if (tail.overdue) this.#findings.add("unsigned", beyond, "Stored, but no writer has signed them.");
  }

  /** The orders that turned out to be leaves under the anchor, in a range that is as it was signed. */
  get sealedOrders(): Order[] {
    const changed = this.#findings.list().filter(({ problem }) => problem === "changed");
    return [...this.#ordersMet]
      .filter(([index]) => !changed.some(({ first, last }) => first <= index && index <= last))
      .map(([, order]) => order);
  }

  isDone(shard: number): boolean {
    return this.#ended && this.#evidence.shard === shard;
  }

  /** Once the orders of every shard are known. */
  summarize(orders: Record<Removal, RowSet>): Verdict["shards"][number] {
    const { shard, anchor } = this.#evidence;
    const { erased, expired } = this.#removed;
    const ordered = { erased: orders.erased.get(shard) ?? [], expired: orders.expired.get(shard) ?? [] };
    for (const removal of ["erased", "expired"] as const) {
      for (const range of without(this.#removed[removal], ordered[removal]))
        this.#findings.add("unauthorized_removal", range, NOT_AUTHORIZED[removal]);
    }
    const notBegun = without(
      normalized([...ordered.erased, ...ordered.expired]),
      normalized([...erased, ...expired, ...this.#missing]),
    );
    return {
      shard,
      signed: this.#signed,
      signedAt: anchor ? new Date(anchor.signedAtMs).toISOString() : null,
      records: this.#records,
      erased: countOf(erased),
      expired: countOf(expired),
      awaitingRemoval: countOf(notBegun) + this.#lingering,
      unsigned: this.#unsigned,
      checkpoints: this.#check.compared,
      checkpointsExpired: this.#check.passedOver,
      readBack: anchor?.readBack ?? 0,
    };
  }

  #moveTo(index: number): void {
    if (this.#open) this.#closeRemnant(this.#open);
    if (index === this.#check.size) return;
    this.#findings.add("missing", [this.#check.size, index], "Signed for, but not stored.");
    extend(this.#missing, this.#check.size, index);
    this.#check.skipTo(index);
  }

  #surplusRow(index: number, leaf: Hash): void {
    if (!this.#open) {
      this.#findings.add("added", [index, index + 1], "More than one record has this index.");
      return;
    }
    this.#open.rows.append(leaf);
    extend(this.#open.found, index, index + 1);
  }

  /** A removal leaves its remnant before it deletes, so the very same rows may still be there. */
  #closeRemnant(open: { remnant: Remnant; rows: Frontier; found: Range[] }): void {
    const { remnant, rows, found } = open;
    this.#open = undefined;
    if (rows.size === 0) return;
    if (rows.root() === remnant.hash) this.#lingering += rows.size;
    else
      for (const range of found) this.#findings.add("added", range, "Stored in place of a removed record.");
  }
}
