import { EventEmitter, once } from "node:events";
import { Refusal } from "./refusal.ts";

/** One request's share of the budget. */
export interface Lease {
  /** Throws a retryable refusal if other requests hold too much. */
  take(bytes: number): void;
  /** Like `take`, after waiting for room for at most this long. */
  takeWithin(bytes: number, waitMs: number): Promise<void>;
  /** Gives back all that it holds. */
  release(): void;
}

/** Bounds the memory of all requests in progress. A request alone is always served, so that a retry can succeed. */
export class MemoryBudget {
  private usedBytes = 0;
  private readonly maxBytes: number;
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(maxBytes: number) {
    this.maxBytes = maxBytes;
  }

  lease(): Lease {
    let heldBytes = 0;
    const fits = (bytes: number): boolean =>
      this.usedBytes + bytes <= this.maxBytes || this.usedBytes === heldBytes;
    const take = (bytes: number): void => {
      if (!fits(bytes)) throw new Refusal("memory", "The collector is busy with other requests. Try again.");
      heldBytes += bytes;
      this.usedBytes += bytes;
    };
    return {
      take,
      takeWithin: async (bytes, waitMs) => {
        let signal: AbortSignal | undefined;
        while (!fits(bytes) && !signal?.aborted) {
          signal ??= AbortSignal.timeout(waitMs);
          await once(this.events, "released", { signal }).catch(() => undefined);
        }
        take(bytes);
      },
      release: () => {
        this.usedBytes -= heldBytes;
        heldBytes = 0;
        this.events.emit("released");
      },
    };
  }
}
