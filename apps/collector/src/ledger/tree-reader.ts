import {
  BLOCK_LEAVES,
  BLOCK_LEVEL,
  endOf,
  foldLeaves,
  foldSubtrees,
  type Hash,
  nodeHash,
  normalized,
  type Range,
  type Remnant,
  type Subtree,
  subtreesOf,
} from "@tooltrail/ledger";
import { windowsOf } from "../store/ledger/row-sets.ts";
import type { TreeStore } from "../store/ledger/tree.ts";

const WINDOW_ROWS = 131_072;

export interface Visitor {
  row(index: number, leaf: Hash): void;
  remnant(remnant: Remnant): void;
}

/** Shows all that is stored in a range, in the order that a verifier expects. Yields how far it has come. */
export async function* walk(store: TreeStore, range: Range, visitor: Visitor): AsyncGenerator<number> {
  for (const window of windowsOf([range], WINDOW_ROWS)) {
    const [span] = window as [Range];
    // In this order, since a removal leaves its remnants before it deletes.
    const leaves = await store.leaves(window);
    const remnants = (await store.remnants(span)).reverse();
    const showRemnantsTo = (index: number): void => {
      while (remnants.length > 0 && (remnants.at(-1) as Remnant).start <= index)
        visitor.remnant(remnants.pop() as Remnant);
    };
    for (const { index, hash } of leaves) {
      showRemnantsTo(index);
      visitor.row(index, hash);
    }
    showRemnantsTo(span[1]);
    yield span[1];
  }
}

/** Undefined for a subtree of which rows are missing, or that lies inside a dropped one. */
export async function hashSubtrees(
  store: TreeStore,
  subtrees: readonly Subtree[],
): Promise<(Hash | undefined)[]> {
  const rangesOf = (wide: boolean): Range[] =>
    normalized(
      subtrees.filter(({ level }) => level >= BLOCK_LEVEL === wide).map((each) => [each.start, endOf(each)]),
    );
  const wide = rangesOf(true);
  const blocks = await store.blocks([
    (wide[0]?.[0] ?? 0) / BLOCK_LEAVES,
    (wide.at(-1)?.[1] ?? 0) / BLOCK_LEAVES,
  ]);

  const leaves = new Map<number, Hash>();
  const remnants = new Map<number, Remnant>();
  for (const window of windowsOf(rangesOf(false), WINDOW_ROWS)) {
    for (const { index, hash } of await store.leaves(window)) leaves.set(index, hash);
    const span: Range = [(window[0] as Range)[0], (window.at(-1) as Range)[1]];
    for (const remnant of (await store.remnants(span)).reverse()) remnants.set(remnant.start, remnant);
  }

  function narrow(start: number, level: number): Hash | undefined {
    const remnant = remnants.get(start);
    if (remnant?.level === level) return remnant.hash;
    if (level === 0) return leaves.get(start);
    const [left, right] = [narrow(start, level - 1), narrow(start + 2 ** (level - 1), level - 1)];
    return left && right && nodeHash(left, right);
  }
  return subtrees.map(({ start, level }) =>
    level < BLOCK_LEVEL
      ? narrow(start, level)
      : foldLeaves(
          Array.from({ length: 2 ** (level - BLOCK_LEVEL) }, (_, nth) => blocks(start / BLOCK_LEAVES + nth)),
        ),
  );
}

/** The hashes of an inclusion or consistency path, or undefined if any can no longer be computed. */
export async function hashPath(store: TreeStore, path: readonly Range[]): Promise<Hash[] | undefined> {
  const parts = path.map(subtreesOf);
  const hashes = await hashSubtrees(store, parts.flat());
  if (!hashes.every((hash) => hash !== undefined)) return undefined;
  return parts.map(({ length }) => foldSubtrees(hashes.splice(0, length)));
}
