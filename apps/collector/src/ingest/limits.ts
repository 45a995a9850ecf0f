import type { DecodeLimits } from "@tooltrail/record/otlp";

export interface IngestLimits extends DecodeLimits {
  /** One request's body, both as sent and decompressed. */
  maxBodyBytes: number;
  /** What all requests in progress may hold together, as bodies and as rows. */
  maxInFlightBytes: number;
  /** For each ingest key. */
  maxRecordsPerSecond: number;
  /** How long a sender may pause in the middle of a body. */
  bodyIdleMs: number;
}

const MIB = 1024 * 1024;

export const DEFAULT_LIMITS: IngestLimits = {
  maxBodyBytes: 20 * MIB,
  maxInFlightBytes: 256 * MIB,
  maxRecordsPerSecond: 500_000,
  bodyIdleMs: 30_000,
  maxRecords: 200_000,
  maxAttributes: 1024,
  maxDepth: 32,
  maxNestedValues: 65_536,
  maxJsonItems: 2_000_000,
};
