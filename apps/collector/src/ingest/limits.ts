import type { DecodeLimits } from "@tooltrail/record/otlp";

export interface IngestLimits extends DecodeLimits {
  /** One request's body, both as sent and decompressed. */
  maxBodyBytes: number;
  /** What all requests in progress may hold together, as bodies and as rows. */
  maxInFlightBytes: number;
  /** For each ingest key. */
  maxRecordsPerSecond: number;
  /** How long a body may take to arrive. Keep it under the server's own timeout, whose 408 senders do not retry. */
  bodyTimeoutMs: number;
}

const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: IngestLimits = {
  maxBodyBytes: 20 * MIB,
  maxInFlightBytes: 256 * MIB,
  maxRecordsPerSecond: 500_000,
  bodyTimeoutMs: 50_000,
  maxRecords: 200_000,
  maxAttributes: 1024,
  maxDepth: 32,
  maxNestedValues: 65_536,
  maxJsonItems: 2_000_000,
};
