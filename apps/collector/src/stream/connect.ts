import type { BaseLogger } from "pino";
import type { KafkaOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { type Log, LogError } from "./log.ts";
import { prepareTopics, type Topics, topicOf } from "./topics.ts";

export interface Stream {
  log: Log;
  topics: Topics;
}

/** Loads the Kafka client, connects, and prepares the topics. */
export async function connectStream(
  options: KafkaOptions,
  logger: Pick<BaseLogger, "warn">,
  { mustExist = false } = {},
): Promise<Stream & { close(): Promise<void> }> {
  const { brokers } = options;
  if (brokers.length === 0 || !brokers.every((broker) => /^[\w.-]+:\d{1,5}$/.test(broker)))
    throw new StartupError("Give each Kafka broker as HOST:PORT.");
  if (!/^[\w.-]{1,200}$/.test(topicOf(options)))
    throw new StartupError(
      "The Kafka topic's name may hold only letters, digits, dots, hyphens and underscores.",
    );
  const { KafkaLog } = await import("./kafka.ts");
  const log = new KafkaLog(options, logger);
  try {
    if (mustExist && !(await log.topics()).includes(topicOf(options)))
      throw new StartupError(`Kafka has no topic ${topicOf(options)}. Check its name.`);
    return { log, topics: await prepareTopics(log, options), close: () => log.close() };
  } catch (cause) {
    await log.close();
    if (!(cause instanceof LogError)) throw cause;
    const advice =
      cause.fault === "denied"
        ? "Check the SASL user, its password and its rights."
        : "Check the addresses, and whether the brokers expect TLS or SASL.";
    throw new StartupError(`Kafka at ${brokers.join(",")} cannot be used (${cause.message}). ${advice}`, {
      cause,
    });
  }
}
