import { OtlpError } from "./model.ts";

export interface DecodeLimits {
  /** Records in one request. Resources and scopes together have the same allowance. */
  maxRecords: number;
  /** Attributes on one record or resource. Also events and links on one span. */
  maxAttributes: number;
  /** Levels of arrays and maps inside one attribute or body. */
  maxDepth: number;
  /** Values inside the arrays, maps and events of one record or resource. */
  maxNestedValues: number;
  /** Objects, arrays and members in one JSON body. */
  maxJsonItems: number;
}

/** Keeps one request within the limits, in the same way for both encodings. */
export class Allowance {
  records = 0;
  /** Something of the present record was not admitted. */
  cut = false;
  private envelopes = 0;
  private nestedLeft = 0;
  private readonly limits: DecodeLimits;

  constructor(limits: DecodeLimits) {
    this.limits = limits;
  }

  countRecords(count: number): void {
    this.records += count;
    if (this.records > this.limits.maxRecords) this.refuse("records");
  }

  countEnvelope(): void {
    if (++this.envelopes > this.limits.maxRecords) this.refuse("resources and scopes");
  }

  /** Starts the next record or resource. */
  renew(): void {
    this.cut = false;
    this.nestedLeft = this.limits.maxNestedValues;
  }

  /** Nested values are counted apart, so that they cannot crowd out the attributes that say what a record is. */
  admits(siblings: number, depth: number): boolean {
    const admitted =
      depth === 0
        ? siblings < this.limits.maxAttributes
        : depth <= this.limits.maxDepth && this.nestedLeft-- > 0;
    if (!admitted) this.cut = true;
    return admitted;
  }

  private refuse(what: string): never {
    throw new OtlpError(
      "too_large",
      `The request holds more than ${this.limits.maxRecords} ${what}. Send smaller batches.`,
    );
  }
}
