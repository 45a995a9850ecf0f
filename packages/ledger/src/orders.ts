import type { Row } from "@tooltrail/record";
import { countOf, normalized, type Range } from "./ranges.ts";

/**
 * The `ingestKeyId` of a row that the collector made itself. Ingest stamps every other row with the
 * id of its key, so no sender can pass a row off as one.
 */
export const COLLECTOR_KEY_ID = "collector";

export type Removal = "erased" | "expired";

/** The names of the events that order a removal. */
export const ORDER_EVENT = {
  erased: "tooltrail.ledger.erasure",
  expired: "tooltrail.ledger.expiry",
} as const satisfies Record<Removal, string>;

/** Rows of the whole ledger: ascending ranges of indexes, by shard. */
export type RowSet = ReadonlyMap<number, readonly Range[]>;

/** A shard and a range in it. An order lists these in its attribute `ranges`. */
export type ShardRange = readonly [shard: number, start: number, end: number];

export function rowSetOf(listed: readonly ShardRange[]): RowSet {
  const byShard = new Map<number, Range[]>();
  for (const [shard, start, end] of listed) {
    if (!byShard.has(shard)) byShard.set(shard, []);
    byShard.get(shard)?.push([start, end]);
  }
  return new Map([...byShard].map(([shard, ranges]) => [shard, normalized(ranges)]));
}

export const listRanges = (rows: RowSet): ShardRange[] =>
  [...rows].flatMap(([shard, ranges]) => ranges.map(([start, end]): ShardRange => [shard, start, end]));

export const unionOf = (sets: readonly RowSet[]): RowSet => rowSetOf(sets.flatMap(listRanges));

export const sizeOf = (rows: RowSet): number => countOf([...rows.values()].flat());

export interface Order {
  removal: Removal;
  ranges: ShardRange[];
}

const isShardRange = (value: unknown): value is ShardRange =>
  Array.isArray(value) &&
  value.length === 3 &&
  value.every((part) => Number.isSafeInteger(part) && part >= 0);

/** What a row orders removed. Undefined for any row but a well-formed order of the collector's own. */
export function orderIn(row: Pick<Row, "ingestKeyId" | "name" | "attributes">): Order | undefined {
  const removal = (["erased", "expired"] as const).find((each) => ORDER_EVENT[each] === row.name);
  if (!removal || row.ingestKeyId !== COLLECTOR_KEY_ID) return undefined;
  try {
    const { ranges } = JSON.parse(row.attributes) as { ranges: unknown };
    return Array.isArray(ranges) && ranges.every(isShardRange) ? { removal, ranges } : undefined;
  } catch {
    return undefined;
  }
}
