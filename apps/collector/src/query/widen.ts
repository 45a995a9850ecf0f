import type { TimeRange } from "../store/call-filter.ts";

const HOUR_US = 3600 * 1e6;
const REACHES_US = [HOUR_US, 48 * HOUR_US];

/**
 * Collects the newest `limit` items of a range by reading back from `newestUs` in ever wider
 * windows, since a selective query that is not bounded in time reads the whole table.
 */
export async function newestFirst<Item>(
  range: TimeRange,
  newestUs: number,
  limit: number,
  read: (window: TimeRange, limit: number) => Promise<Item[]>,
): Promise<Item[]> {
  const anchor = Math.min(newestUs, range.to ?? newestUs);
  const edges = REACHES_US.map((reach) => anchor - reach).filter((edge) => edge > (range.from ?? 0));
  let items: Item[] = [];
  let to = range.to;
  for (const from of [...edges, range.from]) {
    items = items.concat(await read({ from, to }, limit - items.length));
    if (items.length >= limit) break;
    to = from;
  }
  return items;
}
