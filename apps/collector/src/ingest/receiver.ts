import { setImmediate } from "node:timers/promises";
import type { Row } from "@tooltrail/record";
import {
  decodeJson,
  decodeProtobuf,
  type Encoding,
  type PartialSuccess,
  type Signal,
} from "@tooltrail/record/otlp";
import { ROW_OVERHEAD_BYTES, rowBytes } from "@tooltrail/record/rows";
import type { IngestGrant, IngestOptions } from "./contract.ts";
import type { Forwarder } from "./forward/forwarder.ts";
import { DEFAULT_LIMITS, type IngestLimits } from "./limits.ts";
import { type Lease, MemoryBudget } from "./memory-budget.ts";
import { Normalizer } from "./normalize/normalizer.ts";
import { RateLimiter } from "./rate-limiter.ts";
import { asRefusal, Refusal } from "./refusal.ts";

/** A larger request reaches the sink in several parts, so that many tiny records cannot fill the memory. */
const MAX_PART_BYTES = 16 * 1024 * 1024;

/** Masking a large request takes long enough to stall queries and health checks. */
const MAX_BUSY_MS = 20;

/** How many times its size a body takes once decoded, besides the body itself. */
const DECODED_FACTOR = { protobuf: 1, json: 4 } as const;

export interface Export {
  signal: Signal;
  encoding: Encoding;
  grant: IngestGrant;
  /** Charges the lease for what it holds. */
  read(lease: Lease): Promise<Buffer>;
}

/** All that OTLP over HTTP and over gRPC have in common. */
export class Receiver {
  readonly limits: IngestLimits;
  private readonly options: IngestOptions;
  private readonly forwarder: Forwarder | undefined;
  private readonly budget: MemoryBudget;
  private readonly rate: RateLimiter;
  private readonly storing = new Set<Promise<unknown>>();
  private closing = false;

  constructor(options: IngestOptions, forwarder: Forwarder | undefined) {
    this.limits = { ...DEFAULT_LIMITS, ...options.limits };
    this.options = options;
    this.forwarder = forwarder;
    this.budget = new MemoryBudget(this.limits.maxInFlightBytes);
    this.rate = new RateLimiter(this.limits.maxRecordsPerSecond);
  }

  async authenticate(authorization: string | undefined): Promise<IngestGrant> {
    const key = /^bearer +(\S+) *$/i.exec(authorization ?? "")?.[1];
    if (!key) {
      throw new Refusal("unauthenticated", 'Send an ingest key in the header "Authorization: Bearer KEY".');
    }
    const grant = await this.options.authenticate(key);
    if (!grant) throw new Refusal("unauthenticated", "The ingest key is unknown or revoked.");
    return grant;
  }

  /** Resolves once every accepted record is durable. */
  async receive(request: Export): Promise<PartialSuccess | undefined> {
    this.checkOpen();
    this.rate.admit(request.grant.keyId, 0);
    const lease = this.budget.lease();
    try {
      const body = await request.read(lease);
      this.checkOpen();
      const stored = this.store(request, body, lease);
      this.storing.add(stored);
      return await stored.finally(() => this.storing.delete(stored));
    } finally {
      lease.release();
    }
  }

  /** Counts a failure and chooses its answer. An unforeseen one may pass, so the sender is told to retry. */
  refuse(error: unknown): Refusal {
    let refusal = asRefusal(error);
    if (!refusal) {
      this.options.logger.error({ err: error }, "Could not take an OTLP request");
      refusal = new Refusal("unavailable", "The collector could not store the records. Try again.");
    }
    this.options.onRefused?.(refusal.reason, 1);
    return refusal;
  }

  /** Refuses new requests, and resolves when those that reached the sink have their answer. */
  async close(): Promise<void> {
    this.closing = true;
    await Promise.allSettled(this.storing);
  }

  private checkOpen(): void {
    if (this.closing) throw new Refusal("unavailable", "The collector is shutting down. Try again.");
  }

  private async store(request: Export, body: Buffer, lease: Lease): Promise<PartialSuccess | undefined> {
    const { signal, encoding, grant } = request;
    lease.take(body.length * DECODED_FACTOR[encoding]);
    const decode = encoding === "json" ? decodeJson : decodeProtobuf;
    const { recordCount, records } = decode(signal, body, this.limits);
    lease.take(Math.min(recordCount * ROW_OVERHEAD_BYTES, MAX_PART_BYTES));
    this.rate.admit(grant.keyId, recordCount);

    const normalizer = new Normalizer(signal, grant, recordCount);
    let part: Row[] = [];
    let partBytes = 0;
    let pauseAt = performance.now() + MAX_BUSY_MS;
    for (const record of records) {
      const row = normalizer.toRow(record);
      if (row) {
        part.push(row);
        partBytes += rowBytes(row);
      }
      if (partBytes >= MAX_PART_BYTES) {
        await this.deliver(part);
        part = [];
        partBytes = 0;
      }
      if (performance.now() > pauseAt) {
        await setImmediate();
        pauseAt = performance.now() + MAX_BUSY_MS;
      }
    }
    if (part.length > 0) await this.deliver(part);
    if (normalizer.fault)
      this.options.logger.error({ err: normalizer.fault }, "Could not normalize a record");
    if (normalizer.rejected > 0) this.options.onRefused?.("invalid_record", normalizer.rejected);
    return normalizer.partialSuccess();
  }

  private async deliver(rows: Row[]): Promise<void> {
    await this.options.sink.accept(rows);
    this.forwarder?.offer(rows);
  }
}
