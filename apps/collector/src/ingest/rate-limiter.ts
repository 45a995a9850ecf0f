import { Refusal } from "./refusal.ts";

const BURST_MS = 1000;

/** Lets a key run into debt, so that a batch of any size passes and only those after it wait. */
export class RateLimiter {
  /** For each key, when all that it has sent would have been sent at the allowed rate. */
  private readonly paidUpAtMs = new Map<string, number>();
  private readonly recordsPerSecond: number;

  constructor(recordsPerSecond: number) {
    this.recordsPerSecond = recordsPerSecond;
  }

  /** Throws a retryable refusal while the key is in debt. */
  admit(keyId: string, records: number): void {
    const now = performance.now();
    const paidUpAt = Math.max(now, this.paidUpAtMs.get(keyId) ?? now);
    const waitMs = paidUpAt - now - BURST_MS;
    if (waitMs > 0) {
      const message = `This ingest key is over its limit of ${this.recordsPerSecond} records a second.`;
      throw new Refusal("rate", message, waitMs / 1000);
    }
    this.paidUpAtMs.set(keyId, paidUpAt + (records / this.recordsPerSecond) * 1000);
  }
}
