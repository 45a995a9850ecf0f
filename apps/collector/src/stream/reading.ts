import { setTimeout as sleep } from "node:timers/promises";
import { Batcher, type LogBatch, sealTimeOf } from "./batcher.ts";
import type { Bounds, Claim, Fetched } from "./log.ts";

/** The end of a batch: the offset after its last message, and that message's time. */
export type Bookmark = Pick<LogBatch, "logOffset" | "sealedAt">;

export interface Pace {
  /** Each batch is a part to merge, so cuts are this far apart. The first after a quiet spell does not wait. */
  cutIntervalMs: number;
  maxBatchBytes?: number;
}

/** One unbroken pass over a partition, from a bookmark. */
export class Reading {
  /** Why it can go no further: the next offsets are gone, or the log is not the bookmark's. */
  broken: "interrupted" | "replaced" | undefined;
  readonly #claim: Claim;
  readonly #from: Bookmark;
  readonly #batcher: Batcher;
  readonly #pace: Pace;
  readonly #sendCut: () => Promise<number>;
  /** The offset after all that was fetched, which is past the batcher's where Kafka skips some. */
  #fetchedTo: number;
  #end = Number.POSITIVE_INFINITY;
  #lastCut = { offset: -1, atMs: Number.NEGATIVE_INFINITY };
  #stopped = false;
  #wake = (): void => {};

  constructor(claim: Claim, from: Bookmark, bounds: Bounds, pace: Pace, sendCut: () => Promise<number>) {
    this.#claim = claim;
    this.#from = from;
    this.#pace = pace;
    this.#sendCut = sendCut;
    this.#batcher = new Batcher(from.logOffset, pace.maxBatchBytes);
    this.#fetchedTo = from.logOffset;
    // The bookmark's own message is read again, as proof that this is still the same log.
    this.#seek(Math.max(bounds.start, from.logOffset - 1));
  }

  get fetchedTo(): number {
    return this.#fetchedTo;
  }

  get oldestTimestampMs(): number | undefined {
    return this.#batcher.oldestTimestampMs;
  }

  /** Waits for the next batch. Undefined once stopped, or broken with nothing left in hand. */
  async next(): Promise<LogBatch | undefined> {
    while (!this.#stopped) {
      const batch = this.#batcher.take();
      if (batch && !this.#batcher.isFull && !this.broken) this.#claim.resume();
      if (batch || this.broken) return batch;
      // A backlog is cut by size, and a mark that is on its way needs no second.
      const wantsCut =
        this.#batcher.isOpen && this.#fetchedTo >= this.#end && this.#fetchedTo > this.#lastCut.offset;
      const waitMs = this.#lastCut.atMs + this.#pace.cutIntervalMs - performance.now();
      if (!wantsCut) await new Promise<void>((resolve) => (this.#wake = resolve));
      else if (waitMs > 0) await sleep(waitMs);
      else this.#lastCut = { atMs: performance.now(), offset: await this.#sendCut() };
    }
    return undefined;
  }

  /** What is in hand is still given out, since Kafka may no longer have it. */
  interrupt(): void {
    this.broken ??= "interrupted";
    this.#batcher.cut();
    this.#claim.pause();
    this.#wake();
  }

  stop(): void {
    this.#stopped = true;
    this.#claim.pause();
    this.#wake();
  }

  #seek(offset: number): void {
    this.#claim.readFrom(offset, (fetched) => {
      if (this.#stopped || this.broken) return;
      this.#receive(fetched);
      this.#wake();
    });
  }

  #receive({ from, messages, next, end }: Fetched): void {
    if (from > this.#fetchedTo) {
      this.interrupt();
      return;
    }
    for (const message of messages) {
      if (message.offset === this.#from.logOffset - 1 && sealTimeOf(message) !== this.#from.sealedAt) {
        this.broken = "replaced";
        return;
      }
      const earlier = this.#batcher.push(message);
      if (earlier !== undefined) {
        this.#fetchedTo = message.offset;
        this.#end = end;
        this.#seek(earlier);
        return;
      }
    }
    this.#fetchedTo = Math.max(this.#fetchedTo, next);
    this.#end = end;
    if (this.#batcher.isFull) this.#claim.pause();
  }
}
