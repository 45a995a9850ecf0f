import {
  common,
  countOf,
  normalized,
  ORDER_EVENT,
  type Order,
  orderIn,
  type Range,
  type RowSet,
  rowSetOf,
  type ShardRange,
  unionOf,
  without,
} from "@tooltrail/ledger";
import { type Coverage, explainAbsences, type ManifestShard } from "@tooltrail/ledger/bundle";
import type { Row } from "@tooltrail/record";
import { LedgerError } from "../ledger/proofs.ts";
import type { TimeRange } from "../store/call-filter.ts";
import {
  findInRange,
  findPolicies,
  findPolicyDigests,
  findSealedRanges,
  isVisibleIn,
} from "../store/evidence/rows.ts";
import { readActs } from "../store/ledger/acts.ts";
import type { Scope } from "../store/scope.ts";
import type { SelectedCalls } from "./selection.ts";

/** What a bundle will hold. */
export interface BundlePlan extends Coverage {
  /** Those that were asked for, and those that explain them. */
  rows: RowSet;
  calls: number | null;
  /** By shard. Empty in a selection. */
  ranges: NonNullable<ManifestShard["range"]>[];
  /** Of the policies that decided its calls. */
  policyDigests: string[];
}

const NO_ABSENCES = { erased: 0, expired: 0, withheld: 0 };

export async function planSelection(scope: Scope, { rows, calls }: SelectedCalls): Promise<BundlePlan> {
  return { coverage: "selection", ...NO_ABSENCES, calls, ranges: [], ...(await withPolicies(scope, rows)) };
}

/**
 * All that was stored in a period, which is a range of each shard. What `started` in the period
 * but arrived at another time joins it, and so do the orders that removed records from it.
 */
export async function planRange(
  scope: Scope,
  period: TimeRange,
  started: RowSet,
  since: readonly number[],
): Promise<BundlePlan> {
  const plan = {
    coverage: "range" as const,
    ...NO_ABSENCES,
    calls: null,
    ranges: [] as BundlePlan["ranges"],
  };
  const sets = [started];
  for (const [shard, [first, end]] of (await findSealedRanges(scope, period)).entries()) {
    const range: Range = [Math.min(end, Math.max(first, since[shard] ?? 0)), end];
    const own = await findInRange(scope, shard, range, "own");
    const { orders, foreign } = await accountFor(scope, shard, range, without([range], own));
    const { erased, expired, others } = explainAbsences(
      shard,
      range,
      own,
      orders.map(({ order }) => order),
    );
    const [unexplained] = without(others, foreign);
    if (unexplained)
      throw new LedgerError(
        `Record ${unexplained[0]} of shard ${shard} is missing, and no order removed it. Run \`tooltrail verify\`.`,
      );
    sets.push(new Map([[shard, own]]), rowSetOf(orders.map(({ row }) => only(row.shard, row.index))));
    plan.ranges.push({ start: range[0], end, withheld: countOf(others) });
    plan.erased += erased;
    plan.expired += expired;
    plan.withheld += countOf(others);
  }
  return { ...plan, ...(await withPolicies(scope, unionOf(sets))) };
}

const only = (shard: number, index: number): ShardRange => [shard, index, index + 1];

/** The workspace's own orders that reach into the absent rows, and what other workspaces have or had there. */
async function accountFor(
  scope: Scope,
  shard: number,
  range: Range,
  absent: readonly Range[],
): Promise<{ orders: { row: Row; order: Order }[]; foreign: Range[] }> {
  const orders: { row: Row; order: Order }[] = [];
  if (countOf(absent) === 0) return { orders, foreign: [] };
  // Read before the orders, since a row is removed only after its order is stored.
  const foreign = [await findInRange(scope, shard, range, "others")];
  for (const row of await readActs(scope.engine, Object.values(ORDER_EVENT))) {
    const order = orderIn(row);
    const removed = common(rowSetOf(order?.ranges ?? []).get(shard) ?? [], absent);
    if (!order || removed.length === 0) continue;
    if (isVisibleIn(scope, row)) orders.push({ row, order });
    else foreign.push(removed);
  }
  return { orders, foreign: normalized(foreign.flat()) };
}

async function withPolicies(scope: Scope, rows: RowSet): Promise<Pick<BundlePlan, "rows" | "policyDigests">> {
  const policyDigests = await findPolicyDigests(scope, rows);
  const policies = await findPolicies(scope, policyDigests);
  return { rows: unionOf([rows, rowSetOf(policies.map((place) => only(...place)))]), policyDigests };
}
