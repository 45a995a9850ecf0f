import type { Row } from "@tooltrail/record";
import { MOMENT_FIELDS } from "../store/ledger/removal.ts";
import type { ShardStore } from "../store/shard.ts";

const momentOf = (row: Row): string => JSON.stringify(MOMENT_FIELDS.map((name) => row[name]));

/**
 * Finds the copies of erased rows among rows that carry no number. It cannot compare content, since a
 * digest of that would confirm a guess at what was erased.
 */
export async function findErasedRepeats(store: ShardStore, rows: readonly Row[]): Promise<Row[]> {
  if (rows.length === 0) return [];
  const erased = new Set((await store.erasedMoments(rows.map(({ startedAt }) => startedAt))).map(momentOf));
  return erased.size === 0 ? [] : rows.filter((row) => erased.has(momentOf(row)));
}
