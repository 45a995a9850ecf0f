import { hash, randomBytes } from "node:crypto";
import { MIRROR_ATTRIBUTE, type Row } from "@tooltrail/record";
import type { Attributes, OtlpRecord, PartialSuccess, Signal } from "@tooltrail/record/otlp";
import { blankRow } from "@tooltrail/record/rows";
import type { IngestGrant } from "../contract.ts";
import { ForeignSource } from "./foreign.ts";
import { OwnSource } from "./own.ts";

const SALT_CHARS = 32;
const SALTS_AT_ONCE = 512;

const OCCURRENCE_ATTRIBUTE = "tooltrail.occurrence";

/** Turns the records of one request into rows, whichever encoding and transport brought them. */
export class Normalizer {
  rejected = 0;
  /** The first fault of the collector's own, for its log. */
  fault: unknown;
  private repaired = 0;
  private firstProblem = "";
  private position = 0;
  private readonly signal: Signal;
  private readonly grant: IngestGrant;
  private readonly recordCount: number;
  private readonly base = blankRow();

  private readonly occurrences = new Map<string, number>();
  private resource: Attributes | undefined;
  private own: OwnSource | undefined;
  private foreign: ForeignSource | undefined;
  private salts = "";
  private saltAt = 0;

  constructor(signal: Signal, grant: IngestGrant, recordCount: number) {
    this.signal = signal;
    this.grant = grant;
    this.recordCount = recordCount;
    this.base.workspace = grant.workspace;
    this.base.ingestKeyId = grant.keyId;
    this.base.receivedAt = Date.now() * 1000;
  }

  /** Undefined for a record that is rejected, or accepted without being stored. */
  toRow(record: OtlpRecord): Row | undefined {
    this.position++;
    try {
      return this.normalize(record);
    } catch (error) {
      // The same record would fail on every retry, and keep its neighbours out with it.
      this.fault ??= error;
      return this.reject("could not be processed");
    }
  }

  partialSuccess(): PartialSuccess | undefined {
    const { rejected, repaired } = this;
    const sentences = [
      rejected > 0 && `${rejected} rejected; the first, ${this.firstProblem}.`,
      repaired > 0 &&
        `${repaired} stored with repairs, which each lists in its attribute tooltrail.repaired.`,
    ].filter(Boolean);
    if (sentences.length === 0) return undefined;
    return { rejected, message: `Of ${this.recordCount} records: ${sentences.join(" ")}` };
  }

  private normalize(record: OtlpRecord): Row | undefined {
    if (record.resource !== this.resource) {
      const { resource } = record;
      this.resource = resource;
      this.own = OwnSource.sent(resource) ? new OwnSource(this.signal, resource, this.base) : undefined;
      this.foreign = undefined;
    }
    const repairs: string[] = [];
    const row = this.own?.toRow(record, repairs) ?? this.foreignRow(record, repairs);
    if (!row) return undefined;
    if (repairs.length > 0) this.repaired++;
    row.salt = this.nextSalt();
    return row;
  }

  private reject(problem: string): undefined {
    this.rejected++;
    this.firstProblem ||= `record ${this.position}, ${problem}`;
  }

  private foreignRow(record: OtlpRecord, repairs: string[]): Row | undefined {
    const { keys, values } = record.attributes;
    if (this.signal === "traces" && values[keys.lastIndexOf(MIRROR_ATTRIBUTE)] === true) return undefined;
    const problem = problemOf(this.signal, record);
    if (problem) return this.reject(problem);
    repairs.length = 0;
    this.foreign ??= new ForeignSource(this.signal, record.resource, this.base, this.grant.masker);
    const row = this.foreign.toRow(record, repairs);
    if (this.signal === "logs") this.numberOccurrence(row);
    return row;
  }

  /**
   * Log records have no id, and many clocks tick in milliseconds. Equal lines of one request are
   * numbered, or the writer would take them for a retry. A real retry gets the same numbers.
   */
  private numberOccurrence(row: Row): void {
    const { startedAt, spanId, severity, service, host, name, message, attributes } = row;
    const key = hash(
      "sha256",
      [startedAt, spanId, severity, service, host, name, message, attributes].join("\0"),
      "base64",
    );
    const occurrence = (this.occurrences.get(key) ?? 0) + 1;
    this.occurrences.set(key, occurrence);
    if (occurrence === 1) return;
    row.attributes = `{"${OCCURRENCE_ATTRIBUTE}":${occurrence}${attributes ? `,${attributes.slice(1)}` : "}"}`;
  }

  /** Randomness is fetched in bulk, since a call for it costs as much as the rest of a row. */
  private nextSalt(): string {
    if (this.saltAt === this.salts.length) {
      const count = Math.min(SALTS_AT_ONCE, this.recordCount);
      this.salts = randomBytes((count * SALT_CHARS) / 2).toString("hex");
      this.saltAt = 0;
    }
    this.saltAt += SALT_CHARS;
    return this.salts.slice(this.saltAt - SALT_CHARS, this.saltAt);
  }
}

function problemOf(signal: Signal, record: OtlpRecord): string | undefined {
  const isEmpty = record.body === null && record.name === "" && record.attributes.keys.length === 0;
  if (record.damaged && isEmpty) return "could not be decoded";
  if (signal === "logs") return undefined;
  if (record.traceId === "") return "needs a trace id of 16 bytes, not all zero";
  return record.spanId === "" ? "needs a span id of 8 bytes, not all zero" : undefined;
}
