import { randomUUID } from "node:crypto";
import type { DeadLetter } from "./batcher.ts";
import type { Stream } from "./connect.ts";
import { LogError, type LogMessage } from "./log.ts";
import { readMessage } from "./message.ts";

/** Its key says where it came from, so a letter that two writers bury is one letter. */
export async function bury({ log, topics }: Stream, partition: number, letter: DeadLetter): Promise<void> {
  const key = `${partition}/${letter.offset}/${letter.timestampMs}`;
  const headers = { reason: letter.reason };
  try {
    // A letter without a value would read as one that was replayed.
    await log.send(topics.deadLetters, 0, { key, value: letter.value ?? Buffer.alloc(0), headers });
  } catch (error) {
    if (!(error instanceof LogError && error.fault === "too_large")) throw error;
    await log.send(topics.deadLetters, 0, {
      key,
      value: Buffer.alloc(0),
      headers: { ...headers, omitted: "too_large" },
    });
  }
}

/** Returns the letters that this version can read to their partitions, and removes them from the topic. */
export async function replay(stream: Stream): Promise<{ replayed: number; unreadable: number }> {
  const { log, topics } = stream;
  // The first pass keeps only keys: after a bad upgrade the letters may not fit in memory.
  const waiting = new Map<string, number>();
  await readLetters(stream, async ({ key, value, offset }) => {
    if (value === null) waiting.delete(String(key));
    else waiting.set(String(key), offset);
  });
  if (waiting.size === 0) return { replayed: 0, unreadable: 0 };

  let replayed = 0;
  await readLetters(stream, async ({ key, value, offset }) => {
    if (!key || waiting.get(String(key)) !== offset || readMessage(value).type === "unreadable") return;
    await log.send(topics.records, Number.parseInt(String(key), 10), { value });
    await log.send(topics.deadLetters, 0, { key, value: null });
    replayed++;
  });
  return { replayed, unreadable: waiting.size - replayed };
}

export interface WaitingLetter {
  partition: number;
  offset: number;
  sentAt: string;
  bytes: number;
  /** Why this version cannot read it, or null if a replay would take it. */
  reason: string | null;
}

function describe(key: string, value: Buffer): WaitingLetter {
  const [partition = 0, offset = 0, sentAtMs = 0] = key.split("/").map(Number);
  const message = readMessage(value);
  const reason = message.type === "unreadable" ? message.reason : null;
  return { partition, offset, sentAt: new Date(sentAtMs || 0).toISOString(), bytes: value.length, reason };
}

/** The letters that have not been replayed, without their content. */
export async function listWaiting(stream: Stream): Promise<WaitingLetter[]> {
  const waiting = new Map<string, WaitingLetter>();
  await readLetters(stream, async ({ key, value }) => {
    if (value === null) waiting.delete(String(key));
    else waiting.set(String(key), describe(String(key), value));
  });
  return [...waiting.values()];
}

const STALL_TIMEOUT_MS = 60_000;

/** Visits, in order, the letters that were there at the start. */
async function readLetters(
  { log, topics }: Stream,
  visit: (letter: LogMessage) => Promise<void>,
): Promise<void> {
  const [{ start, end } = { start: 0, end: 0 }] = await log.bounds(topics.deadLetters);
  if (start === end) return;
  let next = start;
  let visiting = Promise.resolve();
  let leave = async (): Promise<void> => {};
  let stalled: NodeJS.Timeout | undefined;
  try {
    await new Promise<void>((resolve, reject) => {
      stalled = setTimeout(
        () => reject(new LogError("other", "The dead letters could not be read")),
        STALL_TIMEOUT_MS,
      );
      leave = log.join({
        group: `${topics.records}.replay-${randomUUID()}`,
        topic: topics.deadLetters,
        onClaims(claims) {
          const claim = claims?.find(({ partition }) => partition === 0);
          claim?.readFrom(next, (fetched) => {
            claim.pause();
            const letters = fetched.messages.filter(({ offset }) => offset >= next && offset < end);
            next = Math.max(next, fetched.next);
            const isLast = next >= end;
            visiting = visiting.then(async () => {
              for (const letter of letters) {
                await visit(letter);
                stalled?.refresh();
              }
              if (isLast) resolve();
              else claim.resume();
            });
            visiting.catch(reject);
          });
        },
      });
    });
  } finally {
    clearTimeout(stalled);
    await leave();
  }
}
