import type { Masker } from "@tooltrail/masking";
import type { Row } from "@tooltrail/record";
import type { FastifyBaseLogger } from "fastify";
import type { IngestLimits } from "./limits.ts";

/** What an ingest key entitles its holder to. */
export interface IngestGrant {
  workspace: string;
  keyId: string;
  /** Masks what other SDKs send to this workspace. */
  masker: Masker;
}

export interface RowSink {
  /** Resolves once the rows are durable. Rejects with `Pushback` when they should be sent again later. */
  accept(rows: Row[]): Promise<void>;
}

/** The collector cannot take the records now, and the sender should keep them and try again. */
export class Pushback extends Error {
  override readonly name = "Pushback";
  readonly status: 429 | 503;
  readonly retryAfterSeconds: number;

  constructor(status: 429 | 503, retryAfterSeconds: number, message: string) {
    super(message);
    this.status = status;
    this.retryAfterSeconds = retryAfterSeconds;
  }
}

export interface ForwardOptions {
  /** The base URL of an OTLP/HTTP endpoint, to which `/v1/traces` and `/v1/logs` are added. */
  url: string;
  headers?: Record<string, string> | undefined;
  /** Rows that do not fit are not forwarded. 32 MiB by default. */
  maxQueuedBytes?: number | undefined;
  /** Counts the records that were stored but will not be forwarded. */
  onDropped?(count: number): void;
}

export type IngestLogger = Pick<FastifyBaseLogger, "warn" | "error">;

export interface IngestOptions {
  /** Rejects with `Pushback` when it cannot tell. */
  authenticate(key: string): Promise<IngestGrant | undefined>;
  /** For gRPC, as PEM. */
  tls?: { cert: string; key: string } | undefined;
  sink: RowSink;
  logger: IngestLogger;
  limits?: Partial<IngestLimits> | undefined;
  forward?: ForwardOptions | undefined;
  /** Counts requests, by a `RefusalReason`, and single records, as `invalid_record`. */
  onRefused?(reason: string, count: number): void;
}
