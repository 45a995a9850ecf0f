import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import type { BaseLogger } from "pino";
import type { KafkaOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { type Log, LogError } from "../stream/log.ts";
import { topicOf } from "../stream/topics.ts";
import { digestOf } from "./changes.ts";

/** Carries changes of access to every process, including an `ingest` that has no database. */
export class ChangeTopic {
  readonly #log: Log;
  readonly #name: string;
  readonly #progress = new EventEmitter().setMaxListeners(0);
  #next = 0;
  #leave: (() => Promise<void>) | undefined;
  #closed = false;

  constructor(log: Log, name: string) {
    this.#log = log;
    this.#name = name;
  }

  async publish(text: string): Promise<void> {
    await this.#log.send(this.#name, 0, { key: digestOf(text), value: Buffer.from(text) });
  }

  /** Resolves once `receive` has had all that the topic held when this was called. It goes on getting more. */
  async catchUp(receive: (text: string) => void, signal: AbortSignal): Promise<void> {
    const [bounds] = await this.#log.bounds(this.#name);
    if (!bounds || this.#closed) throw new LogError("other", `The topic ${this.#name} cannot be read`);
    if (bounds.start === bounds.end) return;
    this.#leave ??= this.#log.join({
      group: `${this.#name}-${randomUUID()}`,
      topic: this.#name,
      onClaims: (claims) =>
        claims
          ?.find(({ partition }) => partition === 0)
          ?.readFrom(this.#next, ({ messages, next }) => {
            for (const { value } of messages) if (value) receive(value.toString());
            this.#next = next;
            this.#progress.emit("read");
          }),
    });
    while (this.#next < bounds.end) await once(this.#progress, "read", { signal });
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#leave?.();
  }
}

/** Creates the topic if it is absent, as durable as that of the records. */
export async function openChangeTopic(
  options: KafkaOptions,
  logger: Pick<BaseLogger, "warn">,
  onClose: (close: () => Promise<void>) => void,
): Promise<ChangeTopic> {
  const { KafkaLog } = await import("../stream/kafka.ts");
  const log = new KafkaLog(options, logger);
  onClose(() => log.close());
  const name = `${topicOf(options)}.access`;
  try {
    if (!(await log.topics()).includes(name)) {
      const { replicas, settings } = await log.describe(topicOf(options));
      await log.create(name, {
        partitions: 1,
        replicas,
        settings: {
          "min.insync.replicas": settings["min.insync.replicas"] ?? "1",
          "unclean.leader.election.enable": "false",
          "compression.type": "producer",
          // Every change has a key of its own, so all are kept.
          "cleanup.policy": "compact",
        },
      });
    }
  } catch (cause) {
    if (!(cause instanceof LogError)) throw cause;
    throw new StartupError(`The Kafka topic ${name} cannot be created (${cause.message}).`, { cause });
  }
  const topic = new ChangeTopic(log, name);
  onClose(() => topic.close());
  return topic;
}
