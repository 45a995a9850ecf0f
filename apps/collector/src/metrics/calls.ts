import { PROVISIONAL_OUTCOMES, type Row } from "@tooltrail/record";
import type { Registry } from "prom-client";
import { BUCKET_BOUNDS_US, CallTallies } from "./call-tallies.ts";
import { expose, type Sample } from "./series.ts";

const PROVISIONAL = new Set<string>(PROVISIONAL_OUTCOMES);
const DURATION = "tooltrail_call_duration_seconds";

/** Rate, errors, duration and denials. Each side counts a call once, when it has ended there. */
export class CallMetrics {
  readonly #tallies = new CallTallies();

  constructor(registry: Registry) {
    expose(
      registry,
      { name: "tooltrail_calls_total", type: "counter", help: "Calls that ended. Select one side." },
      () => this.#outcomes(),
    );
    expose(
      registry,
      { name: DURATION, type: "histogram", help: "How long calls took. Select one side." },
      () => this.#durations(),
    );
    expose(
      registry,
      { name: "tooltrail_denials_total", type: "counter", help: "Calls that a check did not allow." },
      () => this.#denials(),
    );
  }

  count(row: Row, nowMs: number): void {
    const { outcome, effect, durationUs } = row;
    if (PROVISIONAL.has(outcome)) return;
    const tally = this.#tallies.of(row);
    tally.usedAtMs = nowMs;
    const ended = tally.outcomes.get(outcome);
    if (ended) ended.count++;
    else tally.outcomes.set(outcome, { count: 1 });

    if (effect === "deny" || effect === "rate_limited" || effect === "approval_required") {
      const denials = tally.denials.get(effect) ?? { enforced: 0, observed: 0 };
      denials[row.enforced ? "enforced" : "observed"]++;
      tally.denials.set(effect, denials);
    }

    // Nobody saw how long such a call ran.
    if (row.recovered || outcome === "unknown") return;
    let bucket = 0;
    while (durationUs > (BUCKET_BOUNDS_US[bucket] ?? Infinity)) bucket++;
    tally.buckets[bucket] = (tally.buckets[bucket] ?? 0) + 1;
    tally.totalUs += durationUs;
  }

  forgetIdle(nowMs: number): void {
    this.#tallies.forgetIdle(nowMs);
  }

  *#outcomes(): Generator<Sample> {
    for (const { labels, outcomes } of this.#tallies)
      for (const [outcome, { count }] of outcomes) yield { labels: { ...labels, outcome }, value: count };
  }

  *#denials(): Generator<Sample> {
    for (const { labels, denials } of this.#tallies)
      for (const [effect, { enforced, observed }] of denials) {
        yield { labels: { ...labels, effect, enforced: "true" }, value: enforced };
        yield { labels: { ...labels, effect, enforced: "false" }, value: observed };
      }
  }

  *#durations(): Generator<Sample> {
    for (const { labels, buckets, totalUs } of this.#tallies) {
      let value = 0;
      for (const [at, count] of buckets.entries()) {
        const boundUs = BUCKET_BOUNDS_US[at];
        value += count;
        yield {
          metricName: `${DURATION}_bucket`,
          labels: { ...labels, le: boundUs ? boundUs / 1e6 : "+Inf" },
          value,
        };
      }
      yield { metricName: `${DURATION}_sum`, labels, value: totalUs / 1e6 };
      yield { metricName: `${DURATION}_count`, labels, value };
    }
  }
}
