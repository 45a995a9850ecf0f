import type { Claim, Committed, Fetched, Log, LogMessage, Outgoing } from "../../src/stream/log.ts";

/** One partition of one topic in memory, delivered a message at a time. */
export class MemoryLog implements Log {
  messages: LogMessage[] = [];
  start = 0;
  notes = new Map<number, Committed>();
  seeks: number[] = [];
  #clockMs = Date.now();

  async send(_topic: string, _partition: number, { value }: Outgoing) {
    return this.messages.push({ offset: this.messages.length, timestampMs: this.#clockMs++, value }) - 1;
  }

  bounds = async () => [{ start: this.start, end: this.messages.length }];
  committed = async () => this.notes;

  /** As if the topic had been deleted and made again. */
  replace() {
    this.messages = [];
    this.start = 0;
    this.notes.clear();
  }

  join({ onClaims }: Parameters<Log["join"]>[0]) {
    let [offset, isPaused] = [0, true];
    let receive: ((fetched: Fetched) => void) | undefined;
    const claim: Claim = {
      partition: 0,
      readFrom: (from, to) => {
        this.seeks.push(from);
        [offset, receive, isPaused] = [from, to, false];
      },
      pause: () => (isPaused = true),
      resume: () => (isPaused = false),
      commit: async (committed) => void this.notes.set(0, committed),
    };
    const timer = setInterval(() => {
      const from = Math.max(offset, this.start);
      const message = this.messages[from];
      if (isPaused || !message) return;
      offset = from + 1;
      receive?.({ from, messages: [message], next: offset, end: this.messages.length });
    }, 1);
    queueMicrotask(() => onClaims([claim]));
    return async () => clearInterval(timer);
  }
}
