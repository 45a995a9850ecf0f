import type { Engine } from "../store/engine.ts";
import type { Appender } from "../writer/appender.ts";
import type { Claim } from "./log.ts";
import { atMost } from "./patience.ts";
import { ShardWriter, type WriterContext } from "./shard-writer.ts";

const WATCH_INTERVAL_MS = 2000;
const FINISHING_MS = 8000;

/** This process's part in the writers' group: a `ShardWriter` for each partition that it is given. */
export class GroupWriter {
  readonly #context: WriterContext;
  readonly #engine: Engine;
  readonly #appenderFor: (shard: number) => Appender;
  readonly #leave: () => Promise<void>;
  readonly #timer: NodeJS.Timeout;
  /** Kept through a rebalance, with what their appenders know of repeats. */
  readonly #shards = new Map<number, { appender: Appender; free?: Promise<void> }>();
  #writers: Map<number, ShardWriter> | undefined;
  #watching: Promise<void> | undefined;
  #kafkaFailure: string | undefined;
  #closed = false;

  constructor(context: WriterContext, engine: Engine, appenderFor: (shard: number) => Appender) {
    this.#context = context;
    this.#engine = engine;
    this.#appenderFor = appenderFor;
    const topic = context.topics.records;
    this.#leave = context.log.join({ group: topic, topic, onClaims: (claims) => this.#assign(claims) });
    this.#timer = setInterval(() => {
      this.#watching ??= this.#watch().then(() => {
        this.#watching = undefined;
      });
    }, WATCH_INTERVAL_MS);
  }

  /** Why it is not writing, or undefined if it is. */
  get problem(): string | undefined {
    if (!this.#writers) return "The writer has not joined its Kafka group.";
    if (this.#engine.kind === "embedded" && this.#writers.size < this.#context.topics.shards)
      return "Another writer reads this Kafka topic, and its records are missing from this embedded database. Stop it, or give both a ClickHouse server.";
    return this.#kafkaFailure ?? [...this.#writers.values()].find(({ failure }) => failure)?.failure;
  }

  /** Finishes the batches under way, then leaves the group so that the others take over at once. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#assign(undefined);
    this.#closed = true;
    const finished = Promise.all([this.#watching, ...[...this.#shards.values()].map(({ free }) => free)]);
    // Whatever is left undone, the next writer does.
    await atMost<unknown>(FINISHING_MS, finished, () => {});
    await this.#leave();
  }

  #assign(claims: Claim[] | undefined): void {
    if (this.#closed) return;
    for (const [partition, writer] of this.#writers ?? []) {
      this.#shard(partition).free = writer.stop();
      if (!claims?.some((claim) => claim.partition === partition))
        this.#context.metrics.lag(partition, undefined);
    }
    const start = (claim: Claim): [number, ShardWriter] => {
      const { appender, free } = this.#shard(claim.partition);
      return [claim.partition, new ShardWriter(this.#context, claim, appender, free)];
    };
    this.#writers = claims && new Map(claims.map(start));
    if (claims && this.problem) this.#context.logger.error(this.problem);
  }

  #shard(partition: number): { appender: Appender; free?: Promise<void> } {
    const shard = this.#shards.get(partition) ?? {
      appender: this.#appenderFor(partition),
    };
    this.#shards.set(partition, shard);
    return shard;
  }

  async #watch(): Promise<void> {
    const { log, topics } = this.#context;
    const watchers = new Map(
      [...(this.#writers ?? [])].map(([partition, writer]) => [partition, writer.watch()]),
    );
    try {
      const bounds = await log.bounds(topics.records);
      await Promise.all(bounds.map((each, partition) => watchers.get(partition)?.(each)));
      this.#kafkaFailure = undefined;
    } catch (error) {
      this.#kafkaFailure = String(error);
    }
  }
}
