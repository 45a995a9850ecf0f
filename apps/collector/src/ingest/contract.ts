import type { Masker } from "@tooltrail/masking";
import type { Row } from "@tooltrail/record";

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
