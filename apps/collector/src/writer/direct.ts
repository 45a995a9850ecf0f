import { Pushback } from "../ingest/contract.ts";
import { EngineError } from "../store/engine.ts";
import type { Appender } from "./appender.ts";
import type { Destination } from "./write-queue.ts";

const MAX_OVERTAKINGS = 3;

/** Longer than a failed insert can still land. */
const LATE_INSERT_US = 120 * 1e6;
const DAY_US = 24 * 3600 * 1e6;

/** Writes straight to the store, as the only writer. The appender must be in sync. */
export function directly(appender: Appender): Destination {
  /** Of the batch whose fate is not known. */
  let doubtedSealedAt: number | undefined;

  /** Tokens hold only within a day's partition, so a batch must share the day of the one that it replaces. */
  function sealTime(): number {
    const now = Date.now() * 1000;
    if (doubtedSealedAt === undefined || now - doubtedSealedAt > LATE_INSERT_US) return now;
    return Math.floor(now / DAY_US) === Math.floor(doubtedSealedAt / DAY_US) ? now : doubtedSealedAt;
  }

  return {
    // Each batch is a part to merge.
    smallBatchIntervalMs: 50,
    async write(rows) {
      if (doubtedSealedAt !== undefined) await appender.sync();
      const sealedAt = sealTime();
      doubtedSealedAt = sealedAt;
      for (let attempt = 1; !(await appender.append({ rows, sealedAt })); attempt++)
        if (attempt === MAX_OVERTAKINGS) throw new Error("Another process keeps writing to the database");
      doubtedSealedAt = undefined;
    },
    pushbackFor(error) {
      const fault = error instanceof EngineError ? error.fault : "other";
      if (fault === "disk_full")
        return new Pushback(
          503,
          10,
          "The collector's disk is full. Records are taken again once it has room.",
        );
      if (fault === "too_many_parts") return new Pushback(429, 5, "The database is behind with its merges.");
      return new Pushback(503, 2, "The database could not store the records.");
    },
  };
}
