import type { DiskUse } from "@tooltrail/record/api";

const DAY_MS = 86_400_000;

const dayBefore = (nowMs: number, days: number): string =>
  new Date(nowMs - days * DAY_MS).toISOString().slice(0, 10);

/** A UTC day is dropped once all of it is older than the period. */
export function firstKeptDay(retentionDays: number, nowMs: number): string {
  return dayBefore(nowMs, retentionDays);
}

/** The last `count` UTC days, oldest first, with those on which nothing was stored. */
export function recentDays(stored: DiskUse["days"], count: number, nowMs: number): DiskUse["days"] {
  const byDay = new Map(stored.map((use) => [use.day, use]));
  return Array.from({ length: count }, (_, index) => {
    const day = dayBefore(nowMs, count - 1 - index);
    return byDay.get(day) ?? { day, bytes: 0, records: 0 };
  });
}
