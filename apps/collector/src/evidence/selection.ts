import { extend, type Range, type RowSet } from "@tooltrail/ledger";
import { type CallIdParts, formatCallId } from "@tooltrail/record";
import { loadHops } from "../query/load-hops.ts";
import { newestFirst } from "../query/widen.ts";
import type { CallFilter } from "../store/call-filter.ts";
import { findCandidates } from "../store/calls.ts";
import { selecting } from "../store/columns.ts";
import type { Scope, Snapshot } from "../store/scope.ts";

/** Twice as many are found sooner, but take the export past 300 MB. */
const CANDIDATES_AT_ONCE = 4096;

// biome-ignore format: grouped by meaning
const FOR_PAIRING = selecting([
  "shard", "index", "startedAt", "producer", "call", "step", "recovered",
  "traceId", "spanId", "parentSpanId", "method", "tool", "spanKind", "side",
]);

export interface SelectedCalls {
  rows: RowSet;
  /** How many calls have rows among them. */
  calls: number;
}

/**
 * Every row of every view of the calls that the calls route lists, less those that it gave at an
 * `earlier` moment. A late view can make a call match, and its older rows are then new too.
 */
export async function selectCalls(
  scope: Scope,
  filter: CallFilter,
  earlier: Snapshot | undefined,
  signal: AbortSignal,
): Promise<SelectedCalls> {
  const indexes = new Map<number, number[]>();
  let calls = 0;
  const given = earlier && (await selectCalls({ ...scope, ...earlier }, filter, undefined, signal)).rows;
  for await (const places of matchingCalls(scope, filter, signal)) {
    for (const call of places) {
      const fresh = given ? call.filter(({ shard, index }) => !holds(given.get(shard) ?? [], index)) : call;
      if (fresh.length > 0) calls++;
      for (const { shard, index } of fresh) {
        if (!indexes.has(shard)) indexes.set(shard, []);
        indexes.get(shard)?.push(index);
      }
    }
  }
  return { rows: new Map(Array.from(indexes, ([shard, found]) => [shard, rangesOf(found)])), calls };
}

/** For each call, the places of its rows. */
async function* matchingCalls(
  scope: Scope,
  filter: CallFilter,
  signal: AbortSignal,
): AsyncGenerator<{ shard: number; index: number }[][]> {
  let next: CallIdParts | undefined;
  do {
    signal.throwIfAborted();
    const before = next;
    const candidates = await newestFirst(
      filter,
      before?.startedAt ?? scope.at,
      CANDIDATES_AT_ONCE,
      (window, most) => findCandidates(scope, { ...filter, ...window }, before, most),
    );
    const keys = candidates.map(({ key }) => key);
    const { hops, matching } = await loadHops(scope, {
      keys,
      hints: candidates,
      selection: FOR_PAIRING,
      filter,
    });
    const scanned = new Set(keys.map(formatCallId));
    // As in a list, a call stands at one of its views, so that it is met once.
    yield hops
      .filter((hop) => scanned.has(hop.findLast(({ last }) => matching.has(last))?.id ?? ""))
      .map((hop) => hop.flatMap(({ rows }) => rows));
    next = candidates.length < CANDIDATES_AT_ONCE ? undefined : keys.at(-1);
  } while (next);
}

function rangesOf(indexes: readonly number[]): Range[] {
  const ranges: Range[] = [];
  for (const index of Float64Array.from(indexes).sort()) extend(ranges, index, index + 1);
  return ranges;
}

function holds(ranges: readonly Range[], index: number): boolean {
  let [low, high] = [0, ranges.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((ranges[middle] as Range)[1] <= index) low = middle + 1;
    else high = middle;
  }
  return (ranges[low]?.[0] ?? Number.POSITIVE_INFINITY) <= index;
}
