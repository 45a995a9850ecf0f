import type { Signal } from "./model.ts";
import { ProtoWriter } from "./proto-writer.ts";
import { DELIMITED, VARINT } from "./wire-reader.ts";

export type Encoding = "protobuf" | "json";

export const CONTENT_TYPES = { protobuf: "application/x-protobuf", json: "application/json" } as const;

export interface PartialSuccess {
  /** 0 makes the message a warning about records that were all accepted. */
  rejected: number;
  message: string;
}

/** The members of `google.rpc.Status` that OTLP uses. */
export interface Failure {
  /** A gRPC status code. */
  code: number;
  message: string;
  retryAfterSeconds: number | undefined;
}

const RETRY_INFO = "type.googleapis.com/google.rpc.RetryInfo";

/** An `ExportTraceServiceResponse` or an `ExportLogsServiceResponse`. */
export function encodeSuccess(signal: Signal, encoding: Encoding, partial?: PartialSuccess): Buffer {
  if (encoding === "json") {
    const count = signal === "traces" ? "rejectedSpans" : "rejectedLogRecords";
    const partialSuccess = partial && { [count]: String(partial.rejected), errorMessage: partial.message };
    return Buffer.from(JSON.stringify({ partialSuccess }));
  }
  if (!partial) return Buffer.alloc(0);
  const writer = new ProtoWriter(256);
  const start = writer.begin((1 << 3) | DELIMITED);
  writer.number((1 << 3) | VARINT, partial.rejected);
  writer.string((2 << 3) | DELIMITED, partial.message);
  writer.end(start);
  return writer.copy();
}

export function encodeFailure(encoding: Encoding, { code, message, retryAfterSeconds }: Failure): Buffer {
  if (encoding === "json") {
    const details = retryAfterSeconds
      ? [{ "@type": RETRY_INFO, retryDelay: `${retryAfterSeconds}s` }]
      : undefined;
    return Buffer.from(JSON.stringify({ code, message, details }));
  }
  const writer = new ProtoWriter(256);
  writer.number((1 << 3) | VARINT, code);
  writer.string((2 << 3) | DELIMITED, message);
  if (retryAfterSeconds) {
    const detail = writer.begin((3 << 3) | DELIMITED);
    writer.string((1 << 3) | DELIMITED, RETRY_INFO);
    const retryInfo = writer.begin((2 << 3) | DELIMITED);
    const delay = writer.begin((1 << 3) | DELIMITED);
    writer.number((1 << 3) | VARINT, retryAfterSeconds);
    for (const start of [delay, retryInfo, detail]) writer.end(start);
  }
  return writer.copy();
}
