import { COLLECTOR_KEY_ID, type Range } from "@tooltrail/ledger";
import { EVENT } from "@tooltrail/record";
import { startedIn, type TimeRange } from "../call-filter.ts";
import { fieldValue, TABLE } from "../columns.ts";
import { inScope, type Scope } from "../scope.ts";
import { eachOf, sql } from "../sql.ts";
import { countRows, rangesBy, UNHURRIED } from "./row-sets.ts";

/** What a producer's rows say of its numbers. A number that no row gives is 0. */
export interface ProducerSummary {
  producer: string;
  service: string;
  host: string;
  firstSeenUs: number;
  lastSeenUs: number;
  /** By the collector's clock. */
  lastHeardUs: number;
  rows: number;
  lowest: number;
  highest: number;
  lastBefore: number;
  firstInside: number;
  lastInside: number;
  firstAfter: number;
  lastExit: number;
  /** The last number that it used, where its journal was recovered. */
  lostAt: number | null;
}

/** The producers that were at work during a period. */
export async function summarizeProducers(scope: Scope, period: TimeRange): Promise<ProducerSummary[]> {
  const { from = 0, to = Number.MAX_SAFE_INTEGER } = period;
  const found = await scope.engine.read<[ProducerSummary]>(sql`
    WITH ${fieldValue("startedAt")} AS startedUs,
      -- A row gets its number when it ends.
      startedUs + durationUs AS numberedUs,
      NOT recovered AS own,
      own AND startedUs < ${to} AND numberedUs >= ${from} AS inside,
      recovered AND name = ${EVENT.processLost} AS lost
    SELECT CAST((
      producer, any(service), any(host), min(startedUs), greatest(maxIf(numberedUs, own), min(startedUs)),
      maxIf(${fieldValue("receivedAt")}, own), countIf(own), minIf(seq, own), maxIf(seq, own),
      maxIf(seq, own AND numberedUs < ${from}), minIf(seq, inside), maxIf(seq, inside),
      minIf(seq, own AND startedUs >= ${to}), maxIf(seq, own AND name = ${EVENT.processExit}),
      -- Such an event has the number 2n + 1 when n was the last that the producer used.
      if(countIf(lost) > 0, intDiv(maxIf(seq, lost), 2), NULL)
    ) AS Tuple(
      producer String, service String, host String, firstSeenUs Int64, lastSeenUs Int64, lastHeardUs Int64,
      rows UInt64, lowest UInt64, highest UInt64, lastBefore UInt64, firstInside UInt64, lastInside UInt64,
      firstAfter UInt64, lastExit UInt64, lostAt Nullable(UInt64)
    )) AS summary
    FROM ${TABLE} WHERE ${inScope(scope)} AND producer != '' GROUP BY producer
    HAVING summary.firstSeenUs < ${to} AND summary.lastSeenUs >= ${from} ${UNHURRIED}`);
  return found.flat();
}

export function readStoredNumbers(scope: Scope, producers: readonly string[]): Promise<Map<string, Range[]>> {
  const where = sql`${inScope(scope)} AND NOT recovered AND producer IN (SELECT ${eachOf(sql`String`, producers)})`;
  return rangesBy(scope.engine, sql`producer`, sql`seq`, where);
}

export function countUnnumbered(scope: Scope, period: TimeRange): Promise<number> {
  return countRows(
    scope.engine,
    sql`${inScope(scope)} AND ${startedIn(period)} AND producer = '' AND ingestKeyId != ${COLLECTOR_KEY_ID}`,
  );
}
