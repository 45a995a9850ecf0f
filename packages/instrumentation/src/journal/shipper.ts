import type { Attributes } from "@tooltrail/record/otlp-writer";
import { monotonicMs } from "../clock.ts";
import { outsideAnyTrace } from "../outlets/host-context.ts";
import { clearTimeout, setTimeout, sleep } from "../timers.ts";
import { errorCode, warnOnce } from "../warn.ts";
import { Courier } from "./courier.ts";
import { DeliveryError, type Destination } from "./destination.ts";
import { shipAbandoned } from "./recovery.ts";
import { shipSegment } from "./ship-segment.ts";
import type { Spool } from "./spool.ts";

/** Long enough to gather a batch, short enough that a call shows at once. */
const BATCH_DELAY_MS = 150;
const MAX_BACKOFF_MS = 5_000;
const MAX_RETRY_AFTER_MS = 60_000;
const SWEEP_INTERVAL_MS = 10_000;
const MEASURE_INTERVAL_MS = 30_000;

/** Decides when a spool is shipped: soon after a record, again after a failure, now on a flush. */
export class Shipper {
  readonly #destination: Destination;
  readonly #spool: Spool;
  readonly #resource: Attributes;
  readonly #courier: Courier;
  #timer: NodeJS.Timeout | undefined;
  #round: Promise<DeliveryError | undefined> | undefined;
  #failures = 0;
  #sweepAtMs = 0;
  #measureAtMs = 0;

  constructor(destination: Destination, spool: Spool, resource: Attributes) {
    this.#destination = destination;
    this.#spool = spool;
    this.#resource = resource;
    this.#courier = new Courier(destination);
  }

  shipSoon(delayMs = BATCH_DELAY_MS): void {
    if (this.#timer || this.#round) return;
    this.#timer = outsideAnyTrace(() => setTimeout(() => void this.#ship(), delayMs).unref());
  }

  /** Waits out a collector that asks for a short pause, but not one that is away. */
  async flush(timeoutMs: number): Promise<boolean> {
    const deadline = new AbortController();
    const { signal } = deadline;
    const shipNow = async (): Promise<boolean> => {
      // A round that is under way may have begun before the last record.
      await this.#round;
      while (!signal.aborted) {
        const failure = await this.#ship();
        if (!failure) return true;
        if (failure.retryAfterMs === undefined || failure.retryAfterMs > timeoutMs || signal.aborted) break;
        await sleep(failure.retryAfterMs, signal);
      }
      return false;
    };
    // This timer is also what keeps the process alive meanwhile.
    const timedOut = sleep(timeoutMs, signal).then(() => this.#spool.isShipped);
    const delivered = await Promise.race([shipNow(), timedOut]);
    deadline.abort();
    return delivered;
  }

  /** Drops the request in flight, which could hold the process open. */
  stop(): void {
    this.#courier.close();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  #ship(): Promise<DeliveryError | undefined> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#round ??= outsideAnyTrace(() => this.#shipOnce()).then((failure) => {
      this.#round = undefined;
      this.#failures = failure ? this.#failures + 1 : 0;
      if (failure) this.#retry(failure);
      else if (!this.#spool.isShipped) this.shipSoon();
      return failure;
    });
    return this.#round;
  }

  async #shipOnce(): Promise<DeliveryError | undefined> {
    let failure: DeliveryError | undefined;
    try {
      for (const segment of [...this.#spool.segments]) {
        await shipSegment(segment, this.#resource, this.#courier);
        this.#spool.discardShipped();
      }
    } catch (error) {
      failure = asDeliveryError(error);
    }
    if (!failure && monotonicMs() >= this.#sweepAtMs) {
      this.#sweepAtMs = monotonicMs() + SWEEP_INTERVAL_MS;
      await shipAbandoned(this.#destination, this.#courier).catch((error) => warnOf(asDeliveryError(error)));
    }
    if (monotonicMs() >= this.#measureAtMs) {
      this.#measureAtMs = monotonicMs() + MEASURE_INTERVAL_MS;
      void this.#spool.measureOthers();
    }
    return failure;
  }

  #retry(failure: DeliveryError): void {
    // A pause that the collector asked for is news only if it lasts.
    if (failure.retryAfterMs === undefined || this.#failures > 5) warnOf(failure);
    const backoffMs =
      Math.min(BATCH_DELAY_MS * 2 ** this.#failures, MAX_BACKOFF_MS) * (0.5 + Math.random() / 2);
    this.shipSoon(Math.max(backoffMs, Math.min(failure.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS)));
  }
}

function asDeliveryError(error: unknown): DeliveryError {
  if (error instanceof DeliveryError) return error;
  return new DeliveryError(
    "unreadable",
    `the journal cannot be read (${errorCode(error)}). Check the state folder's permissions.`,
  );
}

function warnOf(failure: DeliveryError): void {
  warnOnce(`delivery-${failure.kind}`, `${failure.message} Records wait in the journal meanwhile.`);
}
