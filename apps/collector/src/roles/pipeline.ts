import type { RowSink } from "../ingest/contract.ts";
import { Audit } from "../ledger/audit.ts";
import { Signing } from "../ledger/signing.ts";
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
  /** For the `api` role. */
  audit: Audit | undefined;
}

/** Opens the engines that the roles need, and starts the writer if it is one of them. */
export async function openPipeline(runtime: Runtime, plan: Plan): Promise<Pipeline> {
  const { kafka } = runtime.options;
  const store = plan.writer || plan.api ? await open(runtime) : undefined;
  const { sink, signing, heads } =
    plan.writer && store
      ? await startWriting(runtime, plan, store)
      : {
          sink: kafka && (await startStream(runtime, plan, kafka, undefined)),
          signing: undefined,
          heads: undefined,
        };
  const audit = plan.api && store ? startAudit(runtime, store.engine, sink, signing) : undefined;
  return { sink, store: store && { ...store, heads: heads ?? store.heads }, audit };
}

interface Writing {
  engine: Engine;
  appenderFor(shard: number): Appender;
}

interface Written {
  sink: RowSink;
  /** Where the writer knows them without a query. */
  heads?: Store["heads"] | undefined;
}

async function startWriting(
  runtime: Runtime,
  plan: Plan,
  store: Store,
): Promise<Written & { signing: Signing }> {
  const { options, logger, metrics, onClose } = runtime;
  const { kafka } = options;
  const { engine } = store;
  onClose(await takeLease(engine, kafka && topicOf(kafka)));
  const signing = await Signing.open(engine, options, logger);
  onClose(() => signing.close());
  const writing: Writing = {
    engine,
    appenderFor: (shard) => new Appender(new ShardStore(engine, shard), metrics, signing.sealer(shard)),
  };
  const written = kafka
    ? { sink: await startStream(runtime, plan, kafka, writing) }
    : await writeDirectly(runtime, store, writing);
  await signing.sign(true);
  await signing
    .announceHandovers(written.sink)
    .catch((error: unknown) =>
      logger.error(
        { cause: String(error) },
        "A key handover is not on record yet. The next start tries again.",
      ),
    );
  return { ...written, signing };
}

function startAudit(
  { options, logger, onClose }: Runtime,
  engine: Engine,
  sink: RowSink | undefined,
  signing: Signing | undefined,
): Audit {
  const audit = new Audit({ engine, options, sink, signing, logger });
  onClose(() => audit.close());
  return audit;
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

async function writeDirectly(
  { logger, onClose }: Runtime,
  store: Store,
  { appenderFor }: Writing,
): Promise<Written> {
  // Other shards date from a time with Kafka. They get no rows, but still need checkpoints.
  const [, ...otherHeads] = await store.heads();
  const appender = appenderFor(0);
  for (const each of [appender, ...otherHeads.map((_, place) => appenderFor(place + 1))]) {
    await each.sync();
    onClose(() => each.stop(true));
  }
  const sink = new WriteQueue(directly(appender), logger);
  onClose(() => sink.close());
  if (store.engine.kind !== "embedded") return { sink };
  // Nothing else writes here, which spares each request a query.
  return { sink, heads: async () => [appender.head, ...otherHeads] };
}

async function startStream(
  runtime: Runtime,
  plan: Plan,
  kafka: KafkaOptions,
  writing: Writing | undefined,
): Promise<RowSink> {
  const { logger, metrics, onClose, addCheck } = runtime;
  const stream = await connectStream(kafka, logger);
  onClose(stream.close);
  if (writing) {
    const writer = new GroupWriter(
      { ...stream, pace: PACE, metrics, logger },
      writing.engine,
      writing.appenderFor,
    );
    onClose(() => writer.close());
    addCheck(async () => writer.problem);
  } else if (plan.ingest) {
    addCheck(() => stream.log.bounds(stream.topics.records).then(() => undefined));
  }
  const sink = new StreamSink(stream, logger);
  onClose(() => sink.close());
  return sink;
}
