import type { Row } from "@tooltrail/record";
import { ROW_OVERHEAD_BYTES, rowBytes } from "@tooltrail/record/rows";
import type { BaseLogger } from "pino";
import { Pushback, type RowSink } from "../ingest/contract.ts";

const MAX_QUEUED_BYTES = 64 * 1024 ** 2;

const SMALL_BATCH_BYTES = 256 * ROW_OVERHEAD_BYTES;

/** Where a queue's batches go. */
export interface Destination {
  /** Resolves once the rows are durable. It is given one batch at a time. */
  write(rows: Row[]): Promise<unknown>;
  pushbackFor(error: unknown): Pushback;
  /** A trickle waits this long for company. A quiet or a busy queue does not wait. */
  smallBatchIntervalMs: number;
}

interface Waiting {
  rows: Row[];
  resolve(): void;
  reject(reason: Pushback): void;
}

/** Group commit: whatever arrives while one batch is being written becomes the next. */
export class WriteQueue implements RowSink {
  readonly #destination: Destination;
  readonly #logger: Pick<BaseLogger, "error">;
  #waiting: Waiting[] = [];
  #waitingBytes = 0;
  #writing: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastStartMs = Number.NEGATIVE_INFINITY;
  #closed = false;

  constructor(destination: Destination, logger: Pick<BaseLogger, "error">) {
    this.#destination = destination;
    this.#logger = logger;
  }

  async accept(rows: Row[]): Promise<void> {
    if (this.#closed) throw new Pushback(503, 1, "The collector is shutting down.");
    if (rows.length === 0) return;
    const bytes = rows.reduce((sum, row) => sum + rowBytes(row), 0);
    if (this.#waiting.length > 0 && this.#waitingBytes + bytes > MAX_QUEUED_BYTES)
      throw new Pushback(429, 1, "Records are arriving faster than they can be stored.");
    this.#waitingBytes += bytes;
    return new Promise((resolve, reject) => {
      this.#waiting.push({ rows, resolve, reject });
      this.#schedule();
    });
  }

  /** Refuses new rows and finishes with those already taken. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#schedule();
    while (this.#writing) await this.#writing;
  }

  #schedule(): void {
    if (this.#writing || this.#waiting.length === 0) return;
    clearTimeout(this.#timer);
    const waitMs = this.#lastStartMs + this.#destination.smallBatchIntervalMs - performance.now();
    if (waitMs > 0 && this.#waitingBytes < SMALL_BATCH_BYTES && !this.#closed) {
      this.#timer = setTimeout(() => this.#schedule(), waitMs);
      return;
    }
    this.#lastStartMs = performance.now();
    this.#writing = this.#writeWaiting().then(() => {
      this.#writing = undefined;
      this.#schedule();
    });
  }

  async #writeWaiting(): Promise<void> {
    const batch = this.#waiting;
    this.#waiting = [];
    this.#waitingBytes = 0;
    try {
      await this.#destination.write(([] as Row[]).concat(...batch.map(({ rows }) => rows)));
      for (const { resolve } of batch) resolve();
    } catch (error) {
      const pushback = this.#destination.pushbackFor(error);
      this.#logger.error({ cause: String(error), requests: batch.length }, pushback.message);
      for (const { reject } of batch) reject(pushback);
    }
  }
}
