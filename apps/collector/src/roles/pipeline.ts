import type { RowSink } from "../ingest/contract.ts";
import type { KafkaOptions } from "../options.ts";
import type { Engine } from "../store/engine.ts";
import { takeLease } from "../store/lease.ts";
import { openStore } from "../store/open.ts";
import { readPositions } from "../store/positions.ts";
import { ShardStore } from "../store/shard.ts";
import { sql } from "../store/sql.ts";
import { connectStream } from "../stream/connect.ts";
import { GroupWriter } from "../stream/group-writer.ts";
import { StreamSink } from "../stream/sink.ts";
import { topicOf } from "../stream/topics.ts";
import { Appender } from "../writer/appender.ts";
import { directly } from "../writer/direct.ts";
import { WriteQueue } from "../writer/write-queue.ts";
import type { Plan } from "./plan.ts";
import type { Runtime } from "./runtime.ts";

const PACE = { cutIntervalMs: 200, firstRetryMs: 100 };

export interface Store {
  engine: Engine;
  /** For each shard, the first index that is not yet stored. */
  heads(): Promise<number[]>;
}

/** The two ends of the trail, as far as this process has them. */
export interface Pipeline {
  /** Where any role hands in rows. An `api` in a process of its own has one only with Kafka. */
  sink: RowSink | undefined;
  store: Store | undefined;
}

/** Opens the engines that the roles need, and starts the writer if it is one of them. */
export async function openPipeline(runtime: Runtime, plan: Plan): Promise<Pipeline> {
  const { kafka } = runtime.options;
  const store = plan.writer || plan.api ? await open(runtime) : undefined;
  const written = plan.writer ? store : undefined;
  if (written) runtime.onClose(await takeLease(written.engine, kafka && topicOf(kafka)));
  if (kafka) return { store, sink: await startStream(runtime, plan, kafka, written?.engine) };
  return written ? writeDirectly(runtime, written) : { store, sink: undefined };
}

async function open({ options, onClose, addCheck }: Runtime): Promise<Store> {
  const engine = await openStore(options);
  onClose(() => engine.close());
  if (engine.kind !== "embedded") addCheck(() => engine.lookUp(sql`SELECT 1`).then(() => undefined));
  return {
    engine,
    async heads() {
      const positions = await readPositions(engine);
      const length = Math.max(0, ...positions.keys()) + 1;
      return Array.from({ length }, (_, shard) => positions.get(shard)?.head ?? 0);
    },
  };
}

async function writeDirectly({ logger, metrics, onClose }: Runtime, store: Store): Promise<Pipeline> {
  const appender = new Appender(new ShardStore(store.engine, 0), metrics);
  await appender.sync();
  const sink = new WriteQueue(directly(appender), logger);
  onClose(() => sink.close());
  if (store.engine.kind !== "embedded") return { sink, store };
  // Nothing else writes here, which spares each request a query. Other shards date from a time with Kafka.
  const otherHeads = (await store.heads()).slice(1);
  return { sink, store: { ...store, heads: async () => [appender.head, ...otherHeads] } };
}

async function startStream(
  runtime: Runtime,
  plan: Plan,
  kafka: KafkaOptions,
  writeTo: Engine | undefined,
): Promise<RowSink> {
  const { logger, metrics, onClose, addCheck } = runtime;
  const stream = await connectStream(kafka, logger);
  onClose(stream.close);
  if (writeTo) {
    const writer = new GroupWriter({ ...stream, pace: PACE, metrics, logger }, writeTo, metrics);
    onClose(() => writer.close());
    addCheck(async () => writer.problem);
  } else if (plan.ingest) {
    addCheck(() => stream.log.bounds(stream.topics.records).then(() => undefined));
  }
  const sink = new StreamSink(stream, logger);
  onClose(() => sink.close());
  return sink;
}
