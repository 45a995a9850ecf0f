import { createHash } from "node:crypto";

export interface RateLimit {
  calls: number;
  unit: string;
  windowMs: number;
}

const MAX_COUNTERS = 100_000;
/** Keeps one agent that invents tool names from using up everyone's room. */
const MAX_TOOLS_PER_AGENT = 1000;
const MAX_BATCHES = 1_000_000;
/** A larger limit is counted in this many slices of its window instead of call by call. */
const SLICES = 100;
const MAX_KEY_LENGTH = 64;

/** The calls of one agent to one tool that are still in the window. */
interface Counter {
  agent: string;
  tool: string;
  calls: number;
  newest: Batch | undefined;
}

/** Calls that leave the window together. */
interface Batch {
  counter: Counter;
  calls: number;
  expiresAtMs: number;
  next: Batch | undefined;
}

/**
 * A sliding window for each agent and tool. Only time removes a count: when memory is full the newcomer
 * is refused, because evicting would let a flood reset a limit.
 */
export class RateLimiter {
  readonly #limit: RateLimit;
  readonly #counters = new Map<string, Map<string, Counter>>();
  #counterCount = 0;
  #batchCount = 0;
  // All batches share one window length, so a single queue holds them in order of expiry.
  #oldest: Batch | undefined;
  #newest: Batch | undefined;

  constructor(limit: RateLimit) {
    this.#limit = limit;
  }

  /** Counts the call if it is admitted. `nowMs` never goes back. */
  admit(agent: string, tool: string, nowMs: number): "admitted" | "over_limit" | "full" {
    this.#expire(nowMs);
    if (this.#batchCount >= MAX_BATCHES) return "full";
    const counter = this.#counterFor(boundedKey(agent), boundedKey(tool));
    if (!counter) return "full";
    if (counter.calls >= this.#limit.calls) return "over_limit";

    const { calls, windowMs } = this.#limit;
    const sliceMs = windowMs / SLICES;
    const expiresAtMs = windowMs + (calls > SLICES ? Math.ceil(nowMs / sliceMs) * sliceMs : nowMs);
    if (counter.newest?.expiresAtMs !== expiresAtMs) counter.newest = this.#enqueue(counter, expiresAtMs);
    counter.newest.calls++;
    counter.calls++;
    return "admitted";
  }

  #counterFor(agent: string, tool: string): Counter | undefined {
    const tools = this.#counters.get(agent) ?? new Map<string, Counter>();
    const known = tools.get(tool);
    if (known) return known;
    if (this.#counterCount >= MAX_COUNTERS || tools.size >= MAX_TOOLS_PER_AGENT) return undefined;
    const counter: Counter = { agent, tool, calls: 0, newest: undefined };
    this.#counters.set(agent, tools.set(tool, counter));
    this.#counterCount++;
    return counter;
  }

  #enqueue(counter: Counter, expiresAtMs: number): Batch {
    const batch: Batch = { counter, calls: 0, expiresAtMs, next: undefined };
    if (this.#oldest && this.#newest) this.#newest.next = batch;
    else this.#oldest = batch;
    this.#newest = batch;
    this.#batchCount++;
    return batch;
  }

  #expire(nowMs: number): void {
    while (this.#oldest && this.#oldest.expiresAtMs <= nowMs) {
      const { counter, calls, next } = this.#oldest;
      this.#oldest = next;
      this.#batchCount--;
      counter.calls -= calls;
      if (counter.calls > 0) continue;
      const tools = this.#counters.get(counter.agent);
      tools?.delete(counter.tool);
      if (tools?.size === 0) this.#counters.delete(counter.agent);
      this.#counterCount--;
    }
  }
}

/** Callers choose these names, and so their length. A hash is longer than any name that is kept as it is. */
function boundedKey(name: string): string {
  return name.length < MAX_KEY_LENGTH ? name : createHash("sha256").update(name).digest("hex");
}
