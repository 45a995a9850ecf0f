/** What the pipeline needs of Kafka. `kafka.ts` is the only file that knows the client. */

export interface LogMessage {
  offset: number;
  timestampMs: number;
  key?: Buffer | null | undefined;
  value: Buffer | null;
}

export interface Outgoing {
  key?: Buffer | string;
  value: Buffer | null;
  headers?: Record<string, string>;
}

/** The offsets that a partition holds: from `start`, and up to but not including `end`. */
export interface Bounds {
  start: number;
  end: number;
}

export interface Fetched {
  /** The offset that was asked for, or the partition's start if that offset was gone. */
  from: number;
  messages: readonly LogMessage[];
  /** The offset after all that was fetched. */
  next: number;
  /** The partition's end at the time. */
  end: number;
}

export interface Committed {
  offset: number;
  note: string;
}

/** A partition that the group gave to this member. It delivers nothing until it is told where to read. */
export interface Claim {
  readonly partition: number;
  readFrom(offset: number, receive: (fetched: Fetched) => void): void;
  pause(): void;
  resume(): void;
  commit(committed: Committed): Promise<void>;
}

export interface Membership {
  group: string;
  topic: string;
  /** Replaces all earlier claims. Undefined while this member is out of the group. */
  onClaims(claims: Claim[] | undefined): void;
}

export interface TopicLayout {
  partitions: number;
  replicas: number;
  settings: Record<string, string>;
}

/** Failures are `LogError`s. */
export interface Log {
  /** Resolves with the message's offset once all in-sync replicas have it. */
  send(topic: string, partition: number, message: Outgoing): Promise<number>;
  /** By partition. */
  bounds(topic: string): Promise<Bounds[]>;
  committed(group: string, topic: string): Promise<Map<number, Committed>>;
  /** Stays in the group through any failure, until the returned function is called. */
  join(membership: Membership): () => Promise<void>;
}

export interface LogAdmin {
  brokerCount(): Promise<number>;
  topics(): Promise<string[]>;
  /** Does nothing if the topic exists. */
  create(topic: string, layout: TopicLayout): Promise<void>;
  describe(topic: string): Promise<TopicLayout>;
}

export class LogError extends Error {
  override readonly name = "LogError";
  readonly fault: "too_large" | "denied" | "other";

  constructor(fault: LogError["fault"], message: string, cause?: unknown) {
    super(message, { cause });
    this.fault = fault;
  }
}
