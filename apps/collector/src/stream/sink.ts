import { randomBytes } from "node:crypto";
import type { Row } from "@tooltrail/record";
import { rowBytes } from "@tooltrail/record/rows";
import type { BaseLogger } from "pino";
import { Pushback, type RowSink } from "../ingest/contract.ts";
import { isAct } from "../store/ledger/acts.ts";
import { WriteQueue } from "../writer/write-queue.ts";
import type { Stream } from "./connect.ts";
import { LogError } from "./log.ts";
import { PIECE_HEADER_BYTES, pieceMessage, rowsMessage } from "./message.ts";

/** By `rowBytes`. Ordinary rows of this size compress to well under Kafka's default limit of 1 MB. */
const MESSAGE_ROW_BYTES = 2 * 1024 ** 2;
/** Kafka's limit includes its own framing. */
const FRAMING_BYTES = 256;
const MIN_VALUE_BYTES = 256;

/**
 * A resend must meet its original in one shard, so this may never change. It is FNV-1a of the
 * producer, or for another SDK's row of its trace or its time.
 */
export function shardOf(row: Row, shards: number): number {
  // An order follows the rows that it removes, so a shard never loses its last row and with it its place.
  if (isAct(row)) return row.shard % shards;
  const { producer, traceId, startedAt } = row;
  const key = producer || traceId || String(startedAt);
  let hash = 0x811c9dc5;
  for (let at = 0; at < key.length; at++) hash = Math.imul(hash ^ key.charCodeAt(at), 0x01000193);
  return (hash >>> 8) % shards;
}

/** Takes rows into Kafka, and acknowledges them once every in-sync replica has them. */
export class StreamSink implements RowSink {
  readonly #stream: Stream;
  readonly #queues: WriteQueue[];
  #maxValueBytes: number;

  constructor(stream: Stream, logger: Pick<BaseLogger, "error">) {
    this.#stream = stream;
    this.#maxValueBytes = Math.max(MIN_VALUE_BYTES, stream.topics.maxMessageBytes - FRAMING_BYTES);
    this.#queues = Array.from({ length: stream.topics.shards }, (_, shard) => {
      const write = (rows: Row[]): Promise<void> => this.#write(shard, rows);
      const pushbackFor = (): Pushback => new Pushback(503, 2, "Kafka could not take the records.");
      return new WriteQueue({ write, pushbackFor, smallBatchIntervalMs: 0 }, logger);
    });
  }

  async accept(rows: Row[]): Promise<void> {
    const byShard = this.#queues.map((): Row[] => []);
    for (const row of rows) byShard[shardOf(row, byShard.length)]?.push(row);
    // All are awaited even if one fails, so that the request's memory stays on its account.
    const results = await Promise.allSettled(
      this.#queues.map((queue, shard) => queue.accept(byShard[shard] ?? [])),
    );
    for (const result of results) if (result.status === "rejected") throw result.reason;
  }

  async close(): Promise<void> {
    await Promise.all(this.#queues.map((queue) => queue.close()));
  }

  async #write(shard: number, rows: readonly Row[]): Promise<void> {
    let first = 0;
    let bytes = 0;
    for (const [place, row] of rows.entries()) {
      bytes += rowBytes(row);
      if (bytes < MESSAGE_ROW_BYTES && place < rows.length - 1) continue;
      await this.#send(shard, rowsMessage(rows.slice(first, place + 1)));
      first = place + 1;
      bytes = 0;
    }
  }

  async #send(shard: number, value: Buffer): Promise<void> {
    for (;;) {
      const limit = this.#maxValueBytes;
      try {
        if (value.length > limit) await this.#sendPieces(shard, value, limit - PIECE_HEADER_BYTES);
        else await this.#stream.log.send(this.#stream.topics.records, shard, { value });
        return;
      } catch (error) {
        // The topic's limit was lowered after the start.
        const smaller = Math.floor(Math.min(limit, value.length) / 2);
        if (!(error instanceof LogError && error.fault === "too_large") || smaller < MIN_VALUE_BYTES)
          throw error;
        this.#maxValueBytes = Math.min(this.#maxValueBytes, smaller);
      }
    }
  }

  /** One after the other, so that the last piece proves that the others are in the log before it. */
  async #sendPieces(shard: number, value: Buffer, pieceBytes: number): Promise<void> {
    const { log, topics } = this.#stream;
    const id = randomBytes(16).toString("hex");
    const count = Math.ceil(value.length / pieceBytes);
    let firstOffset = 0;
    for (let number = 0; number < count; number++) {
      const bytes = value.subarray(number * pieceBytes, (number + 1) * pieceBytes);
      const piece = pieceMessage({ id, number, count, firstOffset, bytes });
      const offset = await log.send(topics.records, shard, { value: piece });
      if (number === 0) firstOffset = offset;
    }
  }
}
