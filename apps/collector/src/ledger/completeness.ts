import { common, countOf, type Range, without } from "@tooltrail/ledger";
import type { Completeness, ProducerCompleteness } from "@tooltrail/record/api";
import type { TimeRange } from "../store/call-filter.ts";
import {
  countUnnumbered,
  type ProducerSummary,
  readStoredNumbers,
  summarizeProducers,
} from "../store/ledger/producers.ts";
import { readRemovedNumbers } from "../store/ledger/removal.ts";
import type { Scope } from "../store/scope.ts";

/** An idle producer reports every five minutes, so this is two missed heartbeats and some slack. */
const SILENT_AFTER_US = 11 * 60 * 1e6;
const MAX_LISTED_PRODUCERS = 10_000;
const MAX_LISTED_GAPS = 100;

const timeOf = (micros: number): string => new Date(micros / 1000).toISOString();

const endedWithoutSaying = ({ ending }: ProducerCompleteness): boolean =>
  ending === "lost" || ending === "silent";

/** What each producer numbered in a period, against what is stored. A tree cannot show what never arrived. */
export async function reportCompleteness(scope: Scope, period: TimeRange): Promise<Completeness> {
  const summaries = await summarizeProducers(scope, period);
  const withGaps = summaries.filter(({ rows, lowest, highest }) => rows !== highest - lowest + 1);
  const stored = await readStoredNumbers(
    scope,
    withGaps.map(({ producer }) => producer),
  );
  const removed = new Map(
    (
      await readRemovedNumbers(
        scope.engine,
        "read",
        summaries.map(({ producer }) => producer),
      )
    )
      .filter(({ workspace, recovered }) => workspace === scope.workspace && !recovered)
      .map(({ producer, ranges }) => [producer, ranges]),
  );
  const producers = summaries.map((summary) => {
    const { producer, rows, lowest, highest } = summary;
    const whole: Range[] = rows > 0 ? [[lowest, highest + 1]] : [];
    return assess(summary, stored.get(producer) ?? whole, removed.get(producer) ?? [], scope.at);
  });

  const total = (name: "expected" | "stored" | "removed" | "missing"): number =>
    producers.reduce((sum, producer) => sum + producer[name], 0);
  const hasFault = (each: ProducerCompleteness): number =>
    Number(each.missing > 0 || endedWithoutSaying(each));
  return {
    from: period.from === undefined ? null : timeOf(period.from),
    to: period.to === undefined ? null : timeOf(period.to),
    complete: producers.every(({ missing, ending }) => missing === 0 && ending !== "silent"),
    expected: total("expected"),
    stored: total("stored"),
    removed: total("removed"),
    missing: total("missing"),
    unnumbered: await countUnnumbered(scope, period),
    producerCount: producers.length,
    endedWithoutSaying: producers.filter(endedWithoutSaying).length,
    producers: producers
      .sort(
        (a, b) =>
          hasFault(b) - hasFault(a) || b.missing - a.missing || b.lastSeenAt.localeCompare(a.lastSeenAt),
      )
      .slice(0, MAX_LISTED_PRODUCERS),
  };
}

function assess(
  summary: ProducerSummary,
  stored: Range[],
  removed: Range[],
  nowUs: number,
): ProducerCompleteness {
  const { producer, service, host, highest, lastBefore, firstInside, lastInside, firstAfter, lostAt } =
    summary;
  const lastRemoved = (removed.at(-1)?.[1] ?? 1) - 1;
  const lastKnown = Math.max(highest, lastRemoved, lostAt ?? 0);
  // Nobody knows when a missing record was made, so a gap at the edge of the period counts towards it.
  const first = Math.min(lastBefore + 1, firstInside || Number.POSITIVE_INFINITY);
  const last = Math.max(lastInside, firstAfter > 0 ? firstAfter - 1 : lastKnown);
  const expected: Range[] = first <= last ? [[first, last + 1]] : [];
  const absent = without(expected, stored);
  const missing = without(absent, removed);

  let ending: ProducerCompleteness["ending"] = "silent";
  if (firstAfter > 0) ending = "running";
  else if (lostAt !== null) ending = "lost";
  else if (summary.lastExit === lastKnown && lastKnown > 0) ending = "exited";
  else if (nowUs - summary.lastHeardUs < SILENT_AFTER_US) ending = "running";
  else if (lastRemoved > highest) ending = "removed";
  return {
    producer,
    service,
    host,
    firstSeenAt: timeOf(summary.firstSeenUs),
    lastSeenAt: timeOf(summary.lastSeenUs),
    expected: countOf(expected),
    stored: countOf(common(expected, stored)),
    removed: countOf(absent) - countOf(missing),
    missing: countOf(missing),
    gaps: missing.slice(0, MAX_LISTED_GAPS).map(([start, end]) => ({ first: start, last: end - 1 })),
    ending,
  };
}
