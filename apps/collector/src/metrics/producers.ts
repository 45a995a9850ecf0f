import { EVENT, type Row } from "@tooltrail/record";
import type { Registry } from "prom-client";
import { expose, MAX_LABEL_CHARS, OTHER, type Sample } from "./series.ts";

/** An idle producer reports every five minutes, so this is two missed heartbeats and some slack. */
const SILENT_AFTER_MS = 11 * 60_000;
const FORGET_AFTER_MS = SILENT_AFTER_MS + 60 * 60_000;
const MAX_PRODUCERS = 100_000;
const MAX_SERVICES = 500;

interface Service {
  name: string;
  producersLost: number;
  recordsLost: number;
}

interface Producer {
  service: Service;
  shard: number;
  heardAtMs: number;
  highestSeq: number;
  ended: boolean;
}

/** Follows which of Tooltrail's own producers still report, and what they say they lost. */
export class ProducerMetrics {
  readonly #producers = new Map<string, Producer>();
  readonly #services = new Map<string, Service>();
  readonly #readUpToMs: (shard: number) => number;

  /** A backlog in a shard must not pass for silence, so its clock is how far it has been read. */
  constructor(registry: Registry, readUpToMs: (shard: number) => number) {
    this.#readUpToMs = readUpToMs;
    const byService = (count: "producersLost" | "recordsLost") => (): Sample[] =>
      [...this.#services.values()].map((each) => ({ labels: { service: each.name }, value: each[count] }));
    expose(
      registry,
      { name: "tooltrail_producers", type: "gauge", help: "Producers that have not said that they ended." },
      () => this.#states(),
    );
    expose(
      registry,
      {
        name: "tooltrail_producers_lost_total",
        type: "counter",
        help: "Producers found dead by their journal.",
      },
      byService("producersLost"),
    );
    expose(
      registry,
      { name: "tooltrail_records_lost_total", type: "counter", help: "Records that a full journal dropped." },
      byService("recordsLost"),
    );
  }

  hear(row: Row, shard: number): void {
    const producer = this.#producers.get(row.producer) ?? this.#add(row, shard);
    producer.heardAtMs = row.receivedAt / 1000;
    // Spans and events travel apart, so older records may follow the word that it ended.
    if (!row.recovered && row.seq > producer.highestSeq) {
      producer.highestSeq = row.seq;
      producer.ended = row.kind === "event" && row.name === EVENT.processExit;
    }
    if (row.kind !== "event") return;
    if (row.name === EVENT.gap) producer.service.recordsLost += gapSize(row);
    if (row.name === EVENT.processLost) {
      producer.service.producersLost++;
      producer.ended = true;
    }
  }

  /** Their records now go to another writer. */
  forgetShard(shard: number): void {
    for (const [id, producer] of this.#producers) if (producer.shard === shard) this.#producers.delete(id);
  }

  forgetIdle(): void {
    for (const [id, producer] of this.#producers)
      if (this.#quietMs(producer) > (producer.ended ? SILENT_AFTER_MS : FORGET_AFTER_MS))
        this.#producers.delete(id);
  }

  #quietMs({ shard, heardAtMs }: Producer): number {
    return this.#readUpToMs(shard) - heardAtMs;
  }

  #add(row: Row, shard: number): Producer {
    const fits = this.#services.size < MAX_SERVICES && row.service.length <= MAX_LABEL_CHARS;
    const name = fits || this.#services.has(row.service) ? row.service : OTHER;
    const service = this.#services.get(name) ?? { name, producersLost: 0, recordsLost: 0 };
    this.#services.set(name, service);
    const producer = { service, shard, heardAtMs: 0, highestSeq: 0, ended: false };
    if (this.#producers.size < MAX_PRODUCERS) this.#producers.set(row.producer, producer);
    return producer;
  }

  *#states(): Generator<Sample> {
    const counts = new Map([...this.#services.values()].map((service) => [service, { live: 0, silent: 0 }]));
    for (const producer of this.#producers.values()) {
      const count = counts.get(producer.service);
      if (count && !producer.ended) count[this.#quietMs(producer) > SILENT_AFTER_MS ? "silent" : "live"]++;
    }
    for (const [{ name }, count] of counts)
      for (const [state, value] of Object.entries(count)) yield { labels: { service: name, state }, value };
  }
}

/** At least one, whatever the sender wrote. */
function gapSize({ attributes }: Row): number {
  return Math.max(1, Number(/"tooltrail\.gap\.count":"?(\d{1,15})/.exec(attributes)?.[1] ?? 1));
}
