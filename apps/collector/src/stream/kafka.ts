import type { Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import kafkajs, { type Admin, type Consumer, type Kafka, type Producer, type SASLOptions } from "kafkajs";
// @ts-expect-error The package has no types for its insides.
import RequestQueue from "kafkajs/src/network/requestQueue/index.js";
// @ts-expect-error The same.
import defaultSocketFactory from "kafkajs/src/network/socketFactory.js";
import type { BaseLogger } from "pino";
import type { KafkaOptions } from "../options.ts";
import {
  type Bounds,
  type Claim,
  type Committed,
  type Fetched,
  type Log,
  type LogAdmin,
  LogError,
  type Membership,
  type Outgoing,
  type TopicLayout,
} from "./log.ts";
import { atMost } from "./patience.ts";

const DEFAULT_SESSION_TIMEOUT_MS = 30_000;
const REQUEST_TIMEOUT_MS = 15_000;
/** A send is tried for this long, which outlasts the election of a new leader. */
const SEND_PATIENCE_MS = 10_000;
/** For leaving a group, and again for disconnecting. A stalled broker must not hold up a shutdown. */
const GOODBYE_MS = 2000;
const REPLICATION_TIMEOUT_MS = 5000;
const RESEND_DELAY_MS = 200;
const METADATA_MAX_AGE_MS = 10_000;
const REJOIN_DELAY_MS = 500;
/** A fetch returns as soon as there is a message. This only bounds how soon a seek or a resume takes effect. */
const FETCH_WAIT_MS = 200;
const FETCH_BYTES_PER_PARTITION = 2 * 1024 ** 2;
const RETRY = { retries: 5, initialRetryTime: 100, maxRetryTime: 2000 };

// With nothing to send, kafkajs sets a negative timeout, again and again: a warning on Node 24 and
// a timer every millisecond on any Node. A request that has to wait schedules its own check.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function (this: { pending: unknown[] }): void {
  if (this.pending.length > 0) scheduleCheck.call(this);
};

export class KafkaLog implements Log, LogAdmin {
  readonly #kafka: Kafka;
  readonly #producer: Producer;
  readonly #sessionTimeoutMs: number;
  readonly #logger: Pick<BaseLogger, "warn">;
  /** Undefined once closed. */
  #sockets: Set<Socket> | undefined = new Set();
  #connecting: Promise<void> | undefined;
  #admin: Promise<Admin> | undefined;

  /** Connects on first use. */
  constructor({ brokers, tls, sasl, sessionTimeoutMs }: KafkaOptions, logger: Pick<BaseLogger, "warn">) {
    this.#logger = logger;
    this.#sessionTimeoutMs = sessionTimeoutMs ?? DEFAULT_SESSION_TIMEOUT_MS;
    this.#kafka = new kafkajs.Kafka({
      clientId: "tooltrail",
      brokers: [...brokers],
      ssl: tls ?? false,
      ...(sasl && { sasl: sasl as SASLOptions }),
      socketFactory: (target) => this.#openSocket(target),
      connectionTimeout: 5000,
      requestTimeout: REQUEST_TIMEOUT_MS,
      retry: RETRY,
      // Its own log goes to stdout and may quote messages. Failures reach the caller instead.
      logCreator: () => () => {},
    });
    this.#producer = this.#kafka.producer({
      allowAutoTopicCreation: false,
      metadataMaxAge: METADATA_MAX_AGE_MS,
      // Its own retries are counted, not timed, and would hold a request for minutes.
      retry: { retries: 0 },
      createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
    });
  }

  async send(topic: string, partition: number, message: Outgoing): Promise<number> {
    const deadline = performance.now() + SEND_PATIENCE_MS;
    for (;;) {
      try {
        // A message that lands after all is a repeat to the writer.
        return await atMost(deadline - performance.now(), this.#sendOnce(topic, partition, message), () => {
          throw new Error("No broker answered in time");
        });
      } catch (cause) {
        const error = logError(cause);
        if (error.fault !== "other" || performance.now() + 2 * RESEND_DELAY_MS > deadline) throw error;
        await sleep(RESEND_DELAY_MS);
      }
    }
  }

  async #sendOnce(topic: string, partition: number, message: Outgoing): Promise<number> {
    this.#connecting ??= this.#producer.connect().catch((error: unknown) => {
      this.#connecting = undefined;
      throw error;
    });
    await this.#connecting;
    const messages = [{ ...message, partition }];
    const [sent] = await this.#producer.send({ topic, acks: -1, timeout: REPLICATION_TIMEOUT_MS, messages });
    // For a partition without a leader the client may send nothing, and report no error.
    if (sent?.baseOffset === undefined) throw new Error("No broker took the message");
    return Number(sent.baseOffset);
  }

  bounds(topic: string): Promise<Bounds[]> {
    return this.#administer(async (admin) => {
      const bounds: Bounds[] = [];
      for (const { partition, low, high } of await admin.fetchTopicOffsets(topic))
        bounds[partition] = { start: Number(low), end: Number(high) };
      return bounds;
    });
  }

  committed(groupId: string, topic: string): Promise<Map<number, Committed>> {
    return this.#administer(async (admin) => {
      const [found] = await admin.fetchOffsets({ groupId, topics: [topic] });
      return new Map(
        found?.partitions.map(({ partition, offset, metadata }) => [
          partition,
          { offset: Number(offset), note: metadata ?? "" },
        ]),
      );
    });
  }

  brokerCount(): Promise<number> {
    return this.#administer(async (admin) => (await admin.describeCluster()).brokers.length);
  }

  topics(): Promise<string[]> {
    return this.#administer((admin) => admin.listTopics());
  }

  async create(topic: string, { partitions, replicas, settings }: TopicLayout): Promise<void> {
    const configEntries = Object.entries(settings).map(([name, value]) => ({ name, value }));
    const topics = [{ topic, numPartitions: partitions, replicationFactor: replicas, configEntries }];
    // The client's own wait fails while a KRaft broker has not yet heard of the topic.
    await this.#administer((admin) => admin.createTopics({ topics, waitForLeaders: false }));
  }

  describe(name: string): Promise<TopicLayout> {
    return this.#administer(async (admin) => {
      const { partitions = [] } = (await admin.fetchTopicMetadata({ topics: [name] })).topics[0] ?? {};
      const { resources } = await admin.describeConfigs({
        includeSynonyms: false,
        resources: [{ type: kafkajs.ConfigResourceTypes.TOPIC, name }],
      });
      const entries = resources.flatMap(({ configEntries }) => configEntries);
      return {
        partitions: partitions.length,
        replicas: Math.min(...partitions.map(({ replicas }) => replicas.length)),
        settings: Object.fromEntries(entries.map(({ configName, configValue }) => [configName, configValue])),
      };
    });
  }

  join(membership: Membership): () => Promise<void> {
    const leaving = new AbortController();
    const left = new Promise<void>((resolve) => leaving.signal.addEventListener("abort", () => resolve()));
    const stay = async (): Promise<void> => {
      while (!leaving.signal.aborted) {
        await this.#consume(membership, left).catch((error: unknown) =>
          this.#logger.warn({ cause: logError(error).message }, "Lost the Kafka group. Joining it again."),
        );
        membership.onClaims(undefined);
        await sleep(REJOIN_DELAY_MS, undefined, { signal: leaving.signal }).catch(() => {});
      }
    };
    const staying = stay();
    return () => {
      leaving.abort();
      return atMost(GOODBYE_MS, staying, () => {});
    };
  }

  async close(): Promise<void> {
    const goodbyes = [this.#producer.disconnect(), this.#admin?.then((admin) => admin.disconnect())];
    await atMost<unknown>(GOODBYE_MS, Promise.allSettled(goodbyes), () => {});
    // The client would wait for its pending requests, and keep the process alive meanwhile.
    for (const socket of this.#sockets ?? []) socket.destroy(new Error("Closed"));
    this.#sockets = undefined;
  }

  #openSocket(target: object): Socket {
    const sockets = this.#sockets;
    if (!sockets) throw new Error("Closed");
    const socket: Socket = defaultSocketFactory()(target);
    sockets.add(socket);
    return socket.once("close", () => sockets.delete(socket));
  }

  /** Ends when the client gives up, or on leaving. */
  async #consume({ group, topic, onClaims }: Membership, left: Promise<void>): Promise<void> {
    const consumer = this.#kafka.consumer({
      groupId: group,
      sessionTimeout: this.#sessionTimeoutMs,
      rebalanceTimeout: this.#sessionTimeoutMs,
      heartbeatInterval: Math.min(1000, this.#sessionTimeoutMs / 4),
      maxWaitTimeInMs: FETCH_WAIT_MS,
      maxBytesPerPartition: FETCH_BYTES_PER_PARTITION,
      metadataMaxAge: METADATA_MAX_AGE_MS,
      allowAutoTopicCreation: false,
      retry: { ...RETRY, restartOnFailure: async () => false },
    });
    let claims = new Map<number, PartitionClaim>();
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      for (const claim of claims.values()) claim.revoke();
      const partitions = payload.memberAssignment[topic] ?? [];
      claims = new Map(partitions.map((id) => [id, new PartitionClaim(consumer, topic, id)]));
      onClaims([...claims.values()]);
    });
    const crashed = new Promise<Error>((resolve) =>
      consumer.on(consumer.events.CRASH, ({ payload }) => resolve(payload.error)),
    );
    try {
      await consumer.connect();
      await consumer.subscribe({ topic, fromBeginning: true });
      await consumer.run({
        autoCommit: false,
        // Returns at once, so that a slow store holds up neither heartbeats nor other partitions.
        async eachBatch({ batch, isStale }) {
          if (isStale()) return;
          claims.get(batch.partition)?.receive?.({
            from: Number((batch as unknown as { fetchedOffset: string }).fetchedOffset),
            next: Number(batch.lastOffset()) + 1,
            end: Number(batch.highWatermark),
            messages: batch.messages.map(({ offset, timestamp, key, value }) => ({
              offset: Number(offset),
              timestampMs: Number(timestamp),
              key,
              value,
            })),
          });
        },
      });
      const error = await Promise.race([crashed, left]);
      if (error) throw error;
    } finally {
      for (const claim of claims.values()) claim.revoke();
      await consumer.disconnect();
    }
  }

  /** A failure discards the connection, because the client would go on asking a former leader. */
  async #administer<Result>(task: (admin: Admin) => Promise<Result>): Promise<Result> {
    this.#admin ??= this.#connectAdmin();
    const current = this.#admin;
    try {
      return await task(await current);
    } catch (error) {
      if (this.#admin === current) this.#admin = undefined;
      await current.then((admin) => admin.disconnect()).catch(() => {});
      throw logError(error);
    }
  }

  async #connectAdmin(): Promise<Admin> {
    const admin = this.#kafka.admin({ retry: RETRY });
    try {
      await admin.connect();
      return admin;
    } catch (error) {
      await admin.disconnect();
      throw error;
    }
  }
}

class PartitionClaim implements Claim {
  readonly partition: number;
  receive: ((fetched: Fetched) => void) | undefined;
  readonly #topic: string;
  #consumer: Consumer | undefined;

  constructor(consumer: Consumer, topic: string, partition: number) {
    this.#consumer = consumer;
    this.#topic = topic;
    this.partition = partition;
    this.pause();
  }

  readFrom(offset: number, receive: (fetched: Fetched) => void): void {
    this.receive = receive;
    this.#consumer?.seek({ topic: this.#topic, partition: this.partition, offset: String(offset) });
    this.resume();
  }

  pause(): void {
    this.#consumer?.pause([{ topic: this.#topic, partitions: [this.partition] }]);
  }

  resume(): void {
    this.#consumer?.resume([{ topic: this.#topic, partitions: [this.partition] }]);
  }

  async commit({ offset, note }: Committed): Promise<void> {
    const { partition } = this;
    await this.#consumer?.commitOffsets([
      { topic: this.#topic, partition, offset: String(offset), metadata: note },
    ]);
  }

  revoke(): void {
    this.#consumer = undefined;
    this.receive = undefined;
  }
}

interface ClientError extends Error {
  type?: string;
  errors?: ClientError[];
}

function logError(error: unknown): LogError {
  let root = error as ClientError;
  while (root.cause instanceof Error || root.errors?.[0])
    root = root.errors?.[0] ?? (root.cause as ClientError);
  const { type = "", name } = root;
  const message = root.message.replace(/\s+/g, " ").trim();
  if (type === "MESSAGE_TOO_LARGE" || type === "RECORD_LIST_TOO_LARGE")
    return new LogError("too_large", message, error);
  const denied = /SASL|AUTHORIZATION/.test(name + type);
  return new LogError(denied ? "denied" : "other", message, error);
}
