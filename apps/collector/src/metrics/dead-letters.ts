import { randomUUID } from "node:crypto";
import type { KafkaOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { connectStream } from "../stream/connect.ts";
import { LogError, type LogMessage } from "../stream/log.ts";
import { readMessage } from "../stream/message.ts";

export interface WaitingLetter {
  partition: number;
  offset: number;
  sentAt: string;
  bytes: number;
  /** Why this version cannot read it, or null if a replay would take it. */
  reason: string | null;
}

const STALL_TIMEOUT_MS = 60_000;

function describe(key: string, value: Buffer): WaitingLetter {
  const [partition = 0, offset = 0, sentAtMs = 0] = key.split("/").map(Number);
  const message = readMessage(value);
  const reason = message.type === "unreadable" ? message.reason : null;
  return { partition, offset, sentAt: new Date(sentAtMs || 0).toISOString(), bytes: value.length, reason };
}

/** The dead letters that have not been replayed, without their content. */
export async function listDeadLetters(kafka: KafkaOptions): Promise<WaitingLetter[]> {
  const { log, topics, close } = await connectStream(kafka, { warn() {} });
  const waiting = new Map<string, WaitingLetter>();
  const note = ({ key, value }: LogMessage): unknown =>
    value ? waiting.set(String(key), describe(String(key), value)) : waiting.delete(String(key));
  let leave: (() => Promise<void>) | undefined;
  let stalled: NodeJS.Timeout | undefined;
  try {
    const [{ start, end } = { start: 0, end: 0 }] = await log.bounds(topics.deadLetters);
    if (start === end) return [];
    await new Promise<void>((resolve, reject) => {
      stalled = setTimeout(() => reject(new LogError("other", "no answer in time")), STALL_TIMEOUT_MS);
      leave = log.join({
        group: `${topics.records}.list-${randomUUID()}`,
        topic: topics.deadLetters,
        onClaims: (claims) =>
          claims
            ?.find(({ partition }) => partition === 0)
            ?.readFrom(start, ({ messages, next }) => {
              messages.forEach(note);
              stalled?.refresh();
              if (next >= end) resolve();
            }),
      });
    });
    return [...waiting.values()];
  } catch (cause) {
    if (!(cause instanceof LogError)) throw cause;
    throw new StartupError(`The dead letters cannot be read (${cause.message}). Check the brokers.`, {
      cause,
    });
  } finally {
    clearTimeout(stalled);
    await leave?.();
    await close();
  }
}
