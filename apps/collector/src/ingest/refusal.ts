import { OtlpError } from "@tooltrail/record/otlp";
import { Pushback } from "./contract.ts";

/** Senders retry on 429 and 503, or gRPC's UNAVAILABLE (14), and drop their records on anything else. */
const ANSWERS = {
  unauthenticated: { httpStatus: 401, grpcCode: 16 },
  malformed: { httpStatus: 400, grpcCode: 3 },
  too_large: { httpStatus: 413, grpcCode: 8 },
  unsupported_media: { httpStatus: 415, grpcCode: 3 },
  unsupported_signal: { httpStatus: 404, grpcCode: 12 },
  rate: { httpStatus: 429, grpcCode: 14 },
  backlog: { httpStatus: 429, grpcCode: 14 },
  memory: { httpStatus: 503, grpcCode: 14 },
  incomplete: { httpStatus: 503, grpcCode: 14 },
  unavailable: { httpStatus: 503, grpcCode: 14 },
} as const;

export type RefusalReason = keyof typeof ANSWERS;

const DEFAULT_RETRY_SECONDS = 1;

/** The answer to a request that was not taken. */
export class Refusal extends Error {
  override readonly name = "Refusal";
  readonly reason: RefusalReason;
  readonly httpStatus: number;
  readonly code: number;
  /** Set exactly where a retry may succeed. */
  readonly retryAfterSeconds: number | undefined;

  constructor(reason: RefusalReason, message: string, retryAfterSeconds = DEFAULT_RETRY_SECONDS) {
    super(message);
    this.reason = reason;
    this.httpStatus = ANSWERS[reason].httpStatus;
    this.code = ANSWERS[reason].grpcCode;
    const retryable = this.httpStatus === 429 || this.httpStatus === 503;
    this.retryAfterSeconds = retryable ? Math.max(1, Math.ceil(retryAfterSeconds)) : undefined;
  }
}

/** Undefined for a failure that nobody foresaw. */
export function asRefusal(error: unknown): Refusal | undefined {
  if (error instanceof Refusal) return error;
  if (error instanceof OtlpError) return new Refusal(error.reason, error.message);
  if (!(error instanceof Pushback)) return undefined;
  return new Refusal(
    error.status === 429 ? "backlog" : "unavailable",
    error.message,
    error.retryAfterSeconds,
  );
}

export function metricsRefusal(): Refusal {
  return new Refusal(
    "unsupported_signal",
    "Tooltrail stores traces and logs, not metrics. Set OTEL_METRICS_EXPORTER=none, or send metrics elsewhere with OTEL_EXPORTER_OTLP_METRICS_ENDPOINT.",
  );
}
