import { setTimeout as sleep } from "node:timers/promises";
import type { KafkaOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { type LogAdmin, LogError, type TopicLayout } from "./log.ts";

const DEFAULT_PARTITIONS = 4;
const DEFAULT_RETENTION_HOURS = 168;
const HOUR_MS = 3_600_000;
const PROPAGATION_TIMEOUT_MS = 10_000;
/** For a dead letter's key and headers, beside a value of the largest size. */
const DEAD_LETTER_EXTRA_BYTES = 4096;

export interface Topics {
  records: string;
  deadLetters: string;
  /** How many partitions receive records. It is fixed at first use, so that no producer changes its shard. */
  shards: number;
  maxMessageBytes: number;
}

export const topicOf = ({ topic = "tooltrail" }: KafkaOptions): string => topic;

/** Creates the topics that are absent, and refuses one whose settings could lose records. */
export async function prepareTopics(admin: LogAdmin, options: KafkaOptions): Promise<Topics> {
  const records = topicOf(options);
  const deadLetters = `${records}.dead`;
  const existing = await admin.topics();
  const ensure = async (topic: string, layout: () => Promise<TopicLayout>): Promise<TopicLayout> => {
    if (!existing.includes(topic)) await admin.create(topic, await layout());
    return describeOnceKnown(admin, topic);
  };

  const layout = await ensure(records, async () => newLayout(options, await admin.brokerCount()));
  const problem = problemWith(layout, options);
  if (problem) throw new StartupError(`The Kafka topic ${records} ${problem}`);
  const maxMessageBytes = Number(layout.settings["max.message.bytes"]);
  const single = { partitions: 1, replicas: layout.replicas };
  await ensure(deadLetters, async () => ({
    ...single,
    settings: {
      ...durable(Number(layout.settings["min.insync.replicas"])),
      // Keeps each letter until a replay removes it.
      "cleanup.policy": "compact",
      "max.message.bytes": String(maxMessageBytes + DEAD_LETTER_EXTRA_BYTES),
    },
  }));

  // The number is kept in the name of an empty topic, where ingest reads it without a database or a group.
  const prefix = `${records}.shards-`;
  const noted = existing
    .filter((name) => name.startsWith(prefix))
    .map((name) => Number(name.slice(prefix.length)));
  const shards = noted.length > 0 ? Math.min(...noted) : layout.partitions;
  await ensure(prefix + shards, async () => ({ ...single, settings: {} }));
  if (!(shards <= layout.partitions)) {
    throw new StartupError(
      `The Kafka topic ${records} has ${layout.partitions} partitions, but ${prefix}${shards} says that it had more. Add the missing ones, or use a new topic.`,
    );
  }
  return { records, deadLetters, shards, maxMessageBytes };
}

const defaultInsync = (replicas: number): number => (replicas >= 3 ? 2 : 1);

const retentionMs = ({ retentionHours = DEFAULT_RETENTION_HOURS }: KafkaOptions): number =>
  Math.round(retentionHours * HOUR_MS);

const durable = (minInsync: number): Record<string, string> => ({
  "min.insync.replicas": String(minInsync),
  "unclean.leader.election.enable": "false",
  "compression.type": "producer",
});

function newLayout(options: KafkaOptions, brokers: number): TopicLayout {
  const { partitions = DEFAULT_PARTITIONS, replicationFactor: replicas = Math.min(3, brokers) } = options;
  const { minInsyncReplicas = defaultInsync(replicas) } = options;
  if (replicas > brokers)
    throw new StartupError(
      `A replication factor of ${replicas} needs as many Kafka brokers, and there are ${brokers}.`,
    );
  if (minInsyncReplicas > replicas)
    throw new StartupError(
      `${minInsyncReplicas} in-sync replicas are asked for, but the replication factor is ${replicas}.`,
    );
  return {
    partitions,
    replicas,
    settings: {
      ...durable(minInsyncReplicas),
      "cleanup.policy": "delete",
      "retention.ms": String(retentionMs(options)),
      "retention.bytes": "-1",
    },
  };
}

function problemWith({ replicas, settings }: TopicLayout, options: KafkaOptions): string | undefined {
  const { minInsyncReplicas = defaultInsync(replicas) } = options;
  const rules: [name: string, holds: (value: string) => boolean, wanted: string][] = [
    ["min.insync.replicas", (value) => Number(value) >= minInsyncReplicas, `${minInsyncReplicas} or more`],
    [
      "retention.ms",
      (value) => value === "-1" || Number(value) >= retentionMs(options),
      `${retentionMs(options)} or more, or lower retentionHours`,
    ],
    ["cleanup.policy", (value) => value === "delete", "delete"],
    ["unclean.leader.election.enable", (value) => value === "false", "false"],
    // The client has no other codec, and messages are compressed already.
    ["compression.type", (value) => ["producer", "uncompressed", "gzip"].includes(value), "producer"],
  ];
  for (const [name, holds, wanted] of rules) {
    const value = settings[name];
    if (value !== undefined && !holds(value)) return `has ${name}=${value}. Set it to ${wanted}.`;
  }
  return undefined;
}

/** Brokers learn of a new topic a moment after it is created. */
async function describeOnceKnown(admin: LogAdmin, topic: string): Promise<TopicLayout> {
  const deadline = Date.now() + PROPAGATION_TIMEOUT_MS;
  for (;;) {
    try {
      return await admin.describe(topic);
    } catch (error) {
      if (Date.now() > deadline || (error instanceof LogError && error.fault === "denied")) throw error;
      await sleep(100);
    }
  }
}
