import type { Row } from "@tooltrail/record";
import { LRUCache } from "lru-cache";
import type { Series, ShardStore } from "../store/shard.ts";
import { RangeSet } from "./range-set.ts";

/** A series that is pushed out is read back from the rows when its producer next sends. */
const MAX_CACHED_RANGES = 200_000;

const keyOf = ({ workspace, producer, recovered }: Series): string => `${workspace}/${producer}/${recovered}`;

/** Recognises repeats from Tooltrail's own producers exactly, by the numbers that they give their rows. */
export class NumberedRepeats {
  readonly #store: ShardStore;
  readonly #cache: LRUCache<string, RangeSet>;

  constructor(store: ShardStore, maxCachedRanges = MAX_CACHED_RANGES) {
    this.#store = store;
    this.#cache = new LRUCache({ maxSize: maxCachedRanges });
  }

  /** Returns the repeats, and counts the others as stored: call `forget` if they then are not. */
  async find(rows: readonly Row[]): Promise<Row[]> {
    const bySeries = groupBySeries(rows);
    const known = new Map<string, RangeSet>();
    const unknownProducers = new Set<string>();
    for (const [key, { producer }] of bySeries) {
      const cached = this.#cache.get(key);
      if (cached) known.set(key, cached);
      else unknownProducers.add(producer);
    }
    if (unknownProducers.size > 0) {
      for (const series of await this.#store.storedRanges([...unknownProducers]))
        known.set(keyOf(series), new RangeSet(series.ranges));
    }

    const repeats: Row[] = [];
    for (const [key, series] of bySeries) {
      const stored = known.get(key) ?? new RangeSet();
      for (const row of series.rows) if (!stored.add(row.seq)) repeats.push(row);
      // The cache keeps an entry's old size when it is given the same object again.
      this.#cache.delete(key);
      this.#cache.set(key, stored, { size: stored.rangeCount });
    }
    return repeats;
  }

  forget(): void {
    this.#cache.clear();
  }
}

/** Rows come in runs from one producer, so a key is built only where a run begins. */
function groupBySeries(rows: readonly Row[]): Map<string, Series & { rows: Row[] }> {
  const groups = new Map<string, Series & { rows: Row[] }>();
  let run: (Series & { rows: Row[] }) | undefined;
  for (const row of rows) {
    const { workspace, producer, recovered } = row;
    if (run?.producer !== producer || run.recovered !== recovered || run.workspace !== workspace) {
      run = groups.get(keyOf(row)) ?? { workspace, producer, recovered, rows: [] };
      groups.set(keyOf(row), run);
    }
    run.rows.push(row);
  }
  return groups;
}
