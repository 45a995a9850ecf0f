import { monotonicMs } from "../clock.ts";
import { outsideAnyTrace } from "../outlets/host-context.ts";
import { clearInterval, setInterval } from "../timers.ts";
import { safely, warnOnce } from "../warn.ts";
import { failure } from "./endings.ts";
import type { Operation } from "./operation.ts";

const RUNNING_AFTER_MS = 3_000;
const CHECK_INTERVAL_MS = 1_000;
const MAX_IN_FLIGHT = 10_000;
const MAX_HELD_BYTES = 64 * 1024 * 1024;

/** Every unanswered request of the process, oldest first. */
class InFlight {
  readonly #operations = new Set<Operation>();
  #timer: NodeJS.Timeout | undefined;

  add(operation: Operation): void {
    if (this.#operations.size >= MAX_IN_FLIGHT) this.#giveUpOnOldest();
    this.#operations.add(operation);
    this.#timer ??= outsideAnyTrace(() => setInterval(() => this.#check(), CHECK_INTERVAL_MS).unref());
  }

  delete(operation: Operation): void {
    this.#operations.delete(operation);
  }

  reportRunning(afterMs = 0): void {
    const startedByMs = monotonicMs() - afterMs;
    for (const operation of this.#operations) {
      if (operation.startedMs <= startedByMs) safely(() => operation.reportRunning());
    }
  }

  interruptAll(): void {
    const ending = failure("interrupted", "process_exit", "The process ended before the call did.");
    for (const operation of this.#operations) safely(() => operation.connection.end(operation, ending));
  }

  #check(): void {
    if (this.#operations.size > 0) {
      this.reportRunning(RUNNING_AFTER_MS);
      this.#limitHeldValues();
      return;
    }
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  #limitHeldValues(): void {
    let heldBytes = 0;
    for (const operation of this.#operations) {
      if (heldBytes + operation.heldBytes > MAX_HELD_BYTES) safely(() => operation.forgetValues());
      heldBytes += operation.heldBytes;
    }
  }

  #giveUpOnOldest(): void {
    const [oldest] = this.#operations;
    const cause = `more than ${MAX_IN_FLIGHT} requests were unanswered at once`;
    warnOnce(
      "in-flight",
      `${cause}, so the oldest are recorded as unknown. Look for a handler that never returns.`,
    );
    oldest?.connection.end(oldest, failure("unknown", "not_followed", `No longer followed: ${cause}.`));
  }
}

export const inFlight = new InFlight();
