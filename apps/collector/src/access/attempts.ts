import { LRUCache } from "lru-cache";

const MAX_FAILURES = 10;
const ATTEMPT_WINDOW_SECONDS = 60;
const MAX_ADDRESSES = 10_000;

/** Counts wrong codes and tokens by the address that they came from, for a minute from the first. */
export class Attempts {
  readonly #failures = new LRUCache<string, number>({
    max: MAX_ADDRESSES,
    ttl: ATTEMPT_WINDOW_SECONDS * 1000,
    noUpdateTTL: true,
  });

  isBlocked(address: string): boolean {
    return (this.#failures.get(address) ?? 0) >= MAX_FAILURES;
  }

  failed(address: string): void {
    this.#failures.set(address, (this.#failures.get(address) ?? 0) + 1);
  }
}
