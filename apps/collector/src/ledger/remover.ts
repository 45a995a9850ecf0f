import {
  common,
  countOf,
  endOf,
  Frontier,
  normalized,
  type Order,
  orderIn,
  type Range,
  type Remnant,
  type Removal,
  rowSetOf,
  type Subtree,
  sizeOf,
  subtreesOf,
  without,
} from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import type { Engine } from "../store/engine.ts";
import { ACT } from "../store/ledger/acts.ts";
import { readCheckpointSizes } from "../store/ledger/notes.ts";
import {
  deleteRows,
  findPartStarts,
  guardAgainstResend,
  mutationsDone,
  replacedPartsDeleted,
} from "../store/ledger/removal.ts";
import { findRows, piecesOf, rowsAt, windowsOf } from "../store/ledger/row-sets.ts";
import { withoutHeld } from "../store/ledger/selections.ts";
import { TreeStore } from "../store/ledger/tree.ts";
import { readPosition } from "../store/positions.ts";
import type { Acts } from "./acts.ts";
import type { Holds } from "./holds.ts";
import { LedgerError } from "./proofs.ts";
import { hashSubtrees } from "./tree-reader.ts";

const WINDOW_ROWS = 262_144;
const REMNANTS_AT_ONCE = 16_384;

/**
 * Carries out the orders that are on record. Every step is safe to repeat, so a crash at any point,
 * or a second process doing the same, leaves a ledger that verifies.
 */
export class Remover {
  readonly #engine: Engine;
  readonly #acts: Acts;
  readonly #holds: Holds;
  readonly #signal: AbortSignal;
  /** By salt: the orders of which nothing is left on the disk. */
  readonly #finished = new Set<string>();

  constructor(engine: Engine, acts: Acts, holds: Holds, signal: AbortSignal) {
    this.#engine = engine;
    this.#acts = acts;
    this.#holds = holds;
    this.#signal = signal;
  }

  isFinished({ salt }: Row): boolean {
    return this.#finished.has(salt);
  }

  /** Give it one call at a time. An order that fails does not hold up the others. */
  async carryOutOrders(): Promise<void> {
    const done: string[] = [];
    const failures: unknown[] = [];
    for (const act of await this.#acts.read(ACT.erasure, ACT.expiry)) {
      const order = !this.isFinished(act) && orderIn(act);
      this.#signal.throwIfAborted();
      if (order && (await this.#carryOut(act, order).catch((error: unknown) => void failures.push(error))))
        done.push(act.salt);
    }
    if (done.length > 0) await replacedPartsDeleted(this.#engine, this.#signal);
    for (const salt of done) this.#finished.add(salt);
    if (failures.length > 0) throw failures[0];
  }

  /** False if a hold keeps some of its rows. */
  async #carryOut(act: Row, { removal, ranges: listed }: Order): Promise<boolean> {
    let isWhole = true;
    let foreignRows = 0;
    for (const [shard, ordered] of piecesOf(rowSetOf(listed))) {
      const stored = await findRows(this.#engine, rowsAt(shard, ordered));
      if (sizeOf(stored) === 0) continue;
      await this.#acts.requireSealed([act]);
      await mutationsDone(this.#engine, this.#signal);
      const store = new TreeStore(this.#engine, shard);
      const begun = common(stored.get(shard) ?? [], await store.removedAround(ordered));
      // A writer finds its place by a shard's last row. That is the order itself, if the shard still has a writer.
      const { head } = await readPosition(this.#engine, shard);
      const free = (await withoutHeld(this.#engine, stored, await this.#holds.inForce())).get(shard) ?? [];
      const fresh = without(common(free, [[0, head - 1]]), begun);
      await this.#leaveRemnants(store, fresh, removal);
      const covered = normalized([...begun, ...fresh]);
      const foreign = await this.#unlikeRemnants(store, covered);
      foreignRows += countOf(foreign);
      const doomed = without(covered, foreign);
      if (doomed.length > 0) await deleteRows(this.#engine, shard, doomed, this.#signal);
      isWhole &&= countOf(doomed) === sizeOf(stored);
    }
    if (foreignRows > 0)
      throw new LedgerError(
        `Records that are not the ones ordered removed stay, as evidence: ${foreignRows}. Run \`tooltrail verify\`.`,
      );
    return isWhole;
  }

  /** Where the stored rows do not hash to the remnant over them. Deleting those would hide a forgery. */
  async #unlikeRemnants(store: TreeStore, ranges: readonly Range[]): Promise<Range[]> {
    const [first] = await store.removedAround(ranges);
    const remnants = await store.remnants([first?.[0] ?? 0, ranges.at(-1)?.[1] ?? 0]);
    const unlike: Range[] = [];
    let [place, rows] = [0, new Frontier()];
    const passRemnantsBefore = (index: number): void => {
      for (let each = remnants[place]; each && endOf(each) <= index; each = remnants[++place]) {
        if (rows.size === 0) continue;
        if (rows.root() !== each.hash) unlike.push([each.start, endOf(each)]);
        rows = new Frontier();
      }
    };
    for (const window of windowsOf(ranges, WINDOW_ROWS)) {
      this.#signal.throwIfAborted();
      for (const { index, hash } of await store.leaves(window)) {
        passRemnantsBefore(index);
        rows.append(hash);
      }
    }
    passRemnantsBefore(Number.POSITIVE_INFINITY);
    return common(ranges, normalized(unlike));
  }

  /**
   * No subtree spans the end of a stored checkpoint, so each of those can still be checked. Nor does one
   * span two parts, so a drop that is interrupted between them leaves only whole subtrees to compare.
   */
  async #cutsIn({ shard }: TreeStore, ranges: readonly Range[]): Promise<number[]> {
    const cuts = new Set(await readCheckpointSizes(this.#engine, shard));
    for (const piece of piecesOf(new Map([[shard, ranges]])))
      for (const start of await findPartStarts(this.#engine, ...piece)) cuts.add(start);
    return [...cuts].sort((a, b) => a - b);
  }

  async #leaveRemnants(store: TreeStore, ranges: readonly Range[], removal: Removal): Promise<void> {
    for (const window of windowsOf(ranges, WINDOW_ROWS)) {
      this.#signal.throwIfAborted();
      await guardAgainstResend(this.#engine, rowsAt(store.shard, window), removal);
    }
    const cuts = removal === "expired" ? await this.#cutsIn(store, ranges) : [];
    for (const window of windowsOf(
      ranges,
      removal === "erased" ? REMNANTS_AT_ONCE : Number.POSITIVE_INFINITY,
    )) {
      this.#signal.throwIfAborted();
      const subtrees = window.flatMap((range) =>
        removal === "erased" ? leavesOf(range) : cutAt(cuts, range),
      );
      const hashes = await hashSubtrees(store, subtrees);
      const remnants = subtrees.map((subtree, place): Remnant => {
        const hash = hashes[place];
        if (!hash)
          throw new LedgerError(`Records of shard ${store.shard} went missing during their removal.`);
        return { ...subtree, hash, removal };
      });
      await store.addRemnants(remnants);
    }
  }
}

const leavesOf = ([start, end]: Range): Subtree[] =>
  Array.from({ length: end - start }, (_, nth) => ({ start: start + nth, level: 0 }));

function cutAt(sizes: readonly number[], [start, end]: Range): Subtree[] {
  const ends = [...sizes.filter((size) => size > start && size < end), end];
  return ends.flatMap((each, place) => subtreesOf([ends[place - 1] ?? start, each]));
}
