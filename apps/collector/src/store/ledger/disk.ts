import type { DiskUse } from "@tooltrail/record/api";
import type { Engine } from "../engine.ts";
import { sql } from "../sql.ts";
import { freeBytes } from "./removal.ts";

const DAY_MS = 24 * 3600 * 1000;
const TREND_DAYS = 7;

export async function readDiskUse(engine: Engine, nowMs: number): Promise<DiskUse> {
  const partitions = await engine.read<[boolean, string, number, number]>(sql`
    SELECT table = 'records', partition, sum(bytes_on_disk), sum(rows) FROM system.parts
    WHERE database = currentDatabase() AND active AND rows > 0 GROUP BY table, partition ORDER BY partition`);
  const days = partitions
    .filter(([isDay]) => isDay)
    .map(([, day, bytes, records]) => ({ day, bytes, records }));
  const free = await freeBytes(engine);

  const trendStartMs = (Math.floor(nowMs / DAY_MS) - TREND_DAYS + 1) * DAY_MS;
  const firstMs = Math.max(trendStartMs, days[0] ? Date.parse(days[0].day) : nowMs);
  const recentBytes = days.reduce(
    (sum, { day, bytes }) => (Date.parse(day) >= trendStartMs ? sum + bytes : sum),
    0,
  );
  const bytesPerDay = Math.round(recentBytes / Math.max(1, (nowMs - firstMs) / DAY_MS));
  return {
    usedBytes: partitions.reduce((sum, [, , bytes]) => sum + bytes, 0),
    freeBytes: free,
    days,
    bytesPerDay,
    daysUntilFull: bytesPerDay > 0 ? Math.floor(free / bytesPerDay) : null,
  };
}
