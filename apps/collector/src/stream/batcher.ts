import type { Row } from "@tooltrail/record";
import { rowBytes } from "@tooltrail/record/rows";
import { LRUCache } from "lru-cache";
import type { LogMessage } from "./log.ts";
import { type Message, type Piece, readMessage, type UnreadableReason } from "./message.ts";

/** By `rowBytes`. All writers of a topic must agree on it, or they would cut a backlog differently. */
const MAX_BATCH_BYTES = 32 * 1024 ** 2;
/** Pieces that are pushed out are read again if their message is ever completed. */
const MAX_HELD_PIECE_BYTES = 64 * 1024 ** 2;
const LATEST_TIME_MS = Date.UTC(2200, 0);

export interface DeadLetter extends LogMessage {
  reason: UnreadableReason;
}

export interface LogBatch {
  rows: Row[];
  deadLetters: DeadLetter[];
  bytes: number;
  firstTimestampMs: number;
  /** The time of its last message. */
  sealedAt: number;
  /** The offset after its last message. */
  logOffset: number;
}

export const sealTimeOf = ({ timestampMs }: LogMessage): number =>
  Math.min(Math.max(timestampMs, 0), LATEST_TIME_MS) * 1000;

/**
 * Cuts a partition into batches, at cut marks and at a fixed size. Begun at the end of any batch, it
 * makes the same batches from there on, however the messages were fetched.
 */
export class Batcher {
  readonly #maxBatchBytes: number;
  readonly #closed: LogBatch[] = [];
  readonly #pieces = new LRUCache<string, Buffer>({ maxSize: MAX_HELD_PIECE_BYTES });
  /** The message whose earlier pieces are being read again. */
  #sought: { id: string; pieces: Map<number, Buffer> } | undefined;
  #open: LogBatch | undefined;
  #next: number;

  constructor(offset: number, maxBatchBytes = MAX_BATCH_BYTES) {
    this.#next = offset;
    this.#maxBatchBytes = maxBatchBytes;
  }

  /** The first offset that is in no batch yet. */
  get next(): number {
    return this.#next;
  }

  /** Whether messages are waiting for a cut. */
  get isOpen(): boolean {
    return this.#open !== undefined;
  }

  /** Whether it holds enough that reading should wait. */
  get isFull(): boolean {
    return this.#closed.reduce((sum, { bytes }) => sum + bytes, 0) >= this.#maxBatchBytes;
  }

  get oldestTimestampMs(): number | undefined {
    return (this.#closed[0] ?? this.#open)?.firstTimestampMs;
  }

  take(): LogBatch | undefined {
    return this.#closed.shift();
  }

  cut(): void {
    if (this.#open) this.#closed.push(this.#open);
    this.#open = undefined;
  }

  /**
   * Takes the partition's messages in order. Where it returns an offset, it lacks earlier pieces of
   * this message, and must be given the partition again from there.
   */
  push(message: LogMessage): number | undefined {
    if (message.offset < this.#next) {
      const earlier = this.#sought && readMessage(message.value);
      if (earlier?.type === "piece" && earlier.id === this.#sought?.id)
        this.#sought.pieces.set(earlier.number, earlier.bytes);
      return undefined;
    }
    let read = readMessage(message.value);
    if (read.type === "piece" && read.number === read.count - 1) {
      const whole = this.#assemble(read);
      if (!whole && this.#sought?.id !== read.id && read.firstOffset < message.offset) {
        this.#sought = { id: read.id, pieces: new Map() };
        return read.firstOffset;
      }
      this.#sought = undefined;
      read = whole ?? { type: "unreadable", reason: "incomplete" };
    }
    this.#add(message, read);
    return undefined;
  }

  #add(message: LogMessage, read: Message): void {
    const { offset, timestampMs, value } = message;
    this.#open ??= {
      rows: [],
      deadLetters: [],
      bytes: 0,
      firstTimestampMs: timestampMs,
      sealedAt: 0,
      logOffset: 0,
    };
    const batch = this.#open;
    this.#next = offset + 1;
    batch.logOffset = this.#next;
    batch.sealedAt = sealTimeOf(message);
    if (read.type === "rows") {
      for (const row of read.rows) {
        batch.rows.push(row);
        batch.bytes += rowBytes(row);
      }
    } else if (read.type === "piece") {
      // Copied, so that it does not keep the whole fetch in memory.
      this.#pieces.set(`${read.id}/${read.number}`, Buffer.from(read.bytes), {
        size: read.bytes.length + 256,
      });
    } else if (read.type === "unreadable") {
      batch.deadLetters.push({ ...message, reason: read.reason });
      batch.bytes += (value?.length ?? 0) + 1024;
    }
    if (read.type === "cut" || batch.bytes >= this.#maxBatchBytes) this.cut();
  }

  #assemble(last: Piece): Message | undefined {
    const parts: Buffer[] = [];
    const sought = this.#sought?.id === last.id ? this.#sought.pieces : undefined;
    for (let number = 0; number < last.number; number++) {
      const part = sought?.get(number) ?? this.#pieces.get(`${last.id}/${number}`);
      if (!part) return undefined;
      parts.push(part);
    }
    for (const number of parts.keys()) this.#pieces.delete(`${last.id}/${number}`);
    const whole = readMessage(Buffer.concat([...parts, last.bytes]));
    return whole.type === "rows" ? whole : { type: "unreadable", reason: "malformed" };
  }
}
