import type { Outcome, Row } from "@tooltrail/record";
import type { Attributes } from "@tooltrail/record/otlp-writer";

export type RecordedIdentity = Pick<Row, "user" | "agent" | "tenant" | "clientId" | "scopes" | "assurance">;

export type RecordedDecision = Pick<
  Row,
  "effect" | "decisionSource" | "rule" | "policy" | "policyDigest" | "reason" | "enforced"
>;

export interface MaskedPayload {
  json: string;
  bytes: number;
  found: readonly string[];
  cut: boolean;
}

export const NO_PAYLOAD: MaskedPayload = { json: "", bytes: 0, found: [], cut: false };

type SpanFields = Pick<
  Row,
  | "traceId"
  | "spanId"
  | "parentSpanId"
  | "inferredChainId"
  | "name"
  | "spanKind"
  | "startedAt"
  | "durationUs"
  | "errorType"
  | "message"
  | "messageFound"
> & { outcome: Outcome; details: Attributes | undefined };

/** Work that is not an MCP call, such as an agent's run or an HTTP request. */
export type SpanRecord = SpanFields;

/** One operation as one observer sees it. Everything in it is already masked. */
export interface CallRecord
  extends SpanFields,
    Pick<
      Row,
      | "call"
      | "step"
      | "side"
      | "transport"
      | "session"
      | "server"
      | "serverVersion"
      | "client"
      | "clientVersion"
      | "protocolVersion"
      | "method"
      | "requestId"
      | "tool"
      | "toolDigest"
      | "resourceUri"
      | "prompt"
      | "skill"
    > {
  identity: RecordedIdentity;
  decision: RecordedDecision;
  arguments: MaskedPayload;
  result: MaskedPayload;
}

export const NOTE_FIELDS = [
  "inferredChainId",
  "messageFound",
  "side",
  "transport",
  "session",
  "server",
  "serverVersion",
  "client",
  "clientVersion",
] as const;

/** A log line, or with a `name` an event. Everything in it is already masked. */
export interface Note extends Partial<Pick<Row, "traceId" | "spanId" | (typeof NOTE_FIELDS)[number]>> {
  name?: string;
  severity: number;
  message: string;
  details?: Attributes;
}

/** OTLP severity numbers. */
export const SEVERITY = { debug: 5, info: 9, warn: 13, error: 17 } as const;

/** Where a trail keeps its records: the journal, or memory in tests. No method throws. */
export interface RecordStore {
  readonly producer: string;
  nextCallNumber(): number;
  /**
   * Keeps what would be said of the call if the process died now; may be repeated as more is known.
   * True if that is on disk.
   */
  begin(record: CallRecord): boolean;
  /** Stores a row. Unless it says `running`, it takes the place of what `begin` kept. */
  call(record: CallRecord): void;
  span(record: SpanRecord): void;
  note(note: Note): void;
  /** True once the collector has everything stored so far. */
  flush(timeoutMs: number): Promise<boolean>;
  shutdown(): Promise<void>;
}
