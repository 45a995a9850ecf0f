import { type RowSet, rowSetOf, type ShardRange, unionOf } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { pairViews, toViews } from "../query/views.ts";
import { batchesOf, readForPairing, withRelated } from "../store/ledger/related.ts";
import { inScope, type Scope } from "../store/scope.ts";

/** These rows, and every row of the views that are shown as the same calls. Reusing ids makes no pair. */
export async function withPairedViews(scope: Scope, rows: RowSet): Promise<RowSet> {
  const { engine } = scope;
  const found = [rows];
  for (const [shard, ranges] of batchesOf(rows)) {
    const given = new Set(
      ranges.flatMap(([start, end]) => Array.from({ length: end - start }, (_, nth) => start + nth)),
    );
    const isGiven = (row: Row): boolean => row.shard === shard && given.has(row.index);
    const related = await withRelated(engine, new Map([[shard, ranges]]), inScope(scope));
    const paired = pairViews(toViews(await readForPairing(engine, related)))
      .map((hop) => hop.flatMap((view) => view.rows))
      .filter((ofCall) => ofCall.some(isGiven));
    found.push(rowSetOf(paired.flat().map((row): ShardRange => [row.shard, row.index, row.index + 1])));
  }
  return unionOf(found);
}
