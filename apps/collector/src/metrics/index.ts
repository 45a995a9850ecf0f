import type { Row } from "@tooltrail/record";
import type { FastifyPluginAsync } from "fastify";
import { Counter, collectDefaultMetrics, Registry } from "prom-client";
import { Problem } from "../api/problem.ts";
import { CallMetrics } from "./calls.ts";
import { ProducerMetrics } from "./producers.ts";
import { expose } from "./series.ts";

interface Lag {
  /** Messages of the shard's partition that are not yet stored. */
  messages: number;
  /** The age of the oldest of them. */
  seconds: number;
}

/** One for each process, whatever its roles. No method throws. */
export interface Metrics {
  /**
   * `GET /metrics`, on every role: `app.register(metrics.routes((header) => access.refuseScraper(header)))`,
   * with the option `metricsToken` passed on to `Access`.
   */
  routes(
    authorize: (authorization: string | undefined, address: string) => string | undefined,
  ): FastifyPluginAsync;
  /** Rows that this writer has confirmed as newly stored: after repeats are dropped, and once each. */
  stored(rows: readonly Row[], shard: number): void;
  repeatsDropped(count: number): void;
  /** For ingest's `onRefused`. */
  refused(reason: string, count: number): void;
  /** `reason` is one of a few fixed words, not an error's message. */
  deadLettered(reason: string): void;
  /** Kafka deleted `count` messages before they were read. */
  offsetsExpired(shard: number, count: number): void;
  /** Report it every few seconds, also while the store is down, and undefined on giving up the shard. */
  lag(shard: number, lag: Lag | undefined): void;
  /** For `forward.onDropped`. */
  forwardDropped(count: number): void;
}

const TIDY_INTERVAL_MS = 60_000;

let processRegistry: Registry | undefined;

/** Made at the first scrape and never again, since its observers cannot be stopped. */
function processMetrics(): Registry {
  if (!processRegistry) {
    processRegistry = new Registry();
    collectDefaultMetrics({ register: processRegistry, eventLoopMonitoringPrecision: 100 });
  }
  return processRegistry;
}

export function createMetrics(): Metrics {
  const registry = new Registry();
  const counter = (name: string, help: string, ...labelNames: string[]): Counter =>
    new Counter({ name: `tooltrail_${name}_total`, help, labelNames, registers: [registry] });
  const rowsStored = counter("rows_stored", "Rows that were stored.");
  const repeats = counter("repeats_dropped", "Rows that were sent again and not stored twice.");
  const refusals = counter("ingest_refused", "Requests refused, or records for invalid_record.", "reason");
  const deadLetters = counter("dead_letters", "Messages that could not be stored.", "reason");
  const expired = counter("offsets_expired", "Messages that Kafka deleted unread.", "shard");
  const notForwarded = counter("forward_dropped", "Records that were stored but not forwarded.");

  const lags = new Map<number, Lag>();
  for (const [unit, help] of [
    ["messages", "Messages in Kafka that are not yet stored."],
    ["seconds", "Age of the oldest message in Kafka that is not yet stored."],
  ] as const) {
    expose(registry, { name: `tooltrail_writer_lag_${unit}`, type: "gauge", help }, () =>
      [...lags].map(([shard, lag]) => ({ labels: { shard }, value: lag[unit] })),
    );
  }

  const calls = new CallMetrics(registry);
  const producers = new ProducerMetrics(
    registry,
    (shard) => Date.now() - (lags.get(shard)?.seconds ?? 0) * 1000,
  );
  let tidiedAtMs = Date.now();
  function tidy(nowMs: number): void {
    if (nowMs - tidiedAtMs < TIDY_INTERVAL_MS) return;
    tidiedAtMs = nowMs;
    calls.forgetIdle(nowMs);
    producers.forgetIdle();
  }

  return {
    routes: (authorize) => async (app) => {
      app.get("/metrics", async ({ headers, ip }, reply) => {
        const refusal = authorize(headers.authorization, ip);
        if (refusal) throw new Problem(401, refusal);
        tidy(Date.now());
        const parts = await Promise.all([registry.metrics(), processMetrics().metrics()]);
        return reply.type(registry.contentType).send(parts.join("\n"));
      });
    },
    stored(rows, shard) {
      const nowMs = Date.now();
      tidy(nowMs);
      rowsStored.inc(rows.length);
      for (const row of rows) {
        if (row.producer !== "") producers.hear(row, shard);
        if (row.kind === "call") calls.count(row, nowMs);
      }
    },
    repeatsDropped: (count) => repeats.inc(count),
    refused: (reason, count) => refusals.inc({ reason }, count),
    deadLettered: (reason) => deadLetters.inc({ reason }),
    offsetsExpired: (shard, count) => expired.inc({ shard }, count),
    lag(shard, lag) {
      if (lag) lags.set(shard, lag);
      else {
        lags.delete(shard);
        producers.forgetShard(shard);
      }
    },
    forwardDropped: (count) => notForwarded.inc(count),
  };
}
