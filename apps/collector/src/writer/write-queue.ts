import type { Row } from "@tooltrail/record";
import type { BaseLogger } from "pino";
import { Pushback, type RowSink } from "../ingest/contract.ts";
import { ROW_OVERHEAD_BYTES, rowBytes } from "../ingest/normalize/row.ts";
import { EngineError } from "../store/engine.ts";
import type { Appender } from "./appender.ts";

const MAX_QUEUED_BYTES = 64 * 1024 ** 2;

/** Each batch is a part to merge, so a trickle waits for company. A quiet or a busy queue does not wait. */
const SMALL_BATCH_INTERVAL_MS = 50;
const SMALL_BATCH_BYTES = 256 * ROW_OVERHEAD_BYTES;

interface Waiting {
  rows: Row[];
  resolve(): void;
  reject(reason: Pushback): void;
}

/** Group commit: whatever arrives while one batch is being written becomes the next. */
export class WriteQueue implements RowSink {
  readonly #appender: Pick<Appender, "append">;
  readonly #logger: Pick<BaseLogger, "error">;
  #waiting: Waiting[] = [];
  #waitingBytes = 0;
  #writing: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #lastStartMs = Number.NEGATIVE_INFINITY;
  #closed = false;

  constructor(appender: Pick<Appender, "append">, logger: Pick<BaseLogger, "error">) {
    this.#appender = appender;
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
    const waitMs = this.#lastStartMs + SMALL_BATCH_INTERVAL_MS - performance.now();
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
      await this.#appender.append({ deliveries: batch.map(({ rows }) => rows), sealedAt: Date.now() * 1000 });
      for (const { resolve } of batch) resolve();
    } catch (error) {
      const pushback = pushbackFor(error);
      this.#logger.error({ cause: String(error), requests: batch.length }, pushback.message);
      for (const { reject } of batch) reject(pushback);
    }
  }
}

function pushbackFor(error: unknown): Pushback {
  const fault = error instanceof EngineError ? error.fault : "other";
  if (fault === "disk_full")
    return new Pushback(503, 10, "The collector's disk is full. Records are taken again once it has room.");
  if (fault === "too_many_parts") return new Pushback(429, 5, "The database is behind with its merges.");
  return new Pushback(503, 2, "The database could not store the records.");
}
