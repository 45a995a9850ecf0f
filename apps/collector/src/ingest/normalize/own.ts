import { hash } from "node:crypto";
import { EVENT, FIELDS, type Row } from "@tooltrail/record";
import {
  type Attributes,
  type OtlpRecord,
  type Signal,
  STATUS_ERROR,
  type Value,
} from "@tooltrail/record/otlp";
import { ATTRIBUTE_RULES, RESOURCE_RULES, RULES } from "./field-rules.ts";
import { fillStructure, serializeAttributes } from "./row.ts";

const PRODUCER_ID = /^[0-9a-f]{24}$/;

/** On a call it follows from the method. */
const OPERATION_ATTRIBUTE = "gen_ai.operation.name";

/** Makes rows of the records of one of Tooltrail's own producers. They were masked at their source. */
export class OwnSource {
  private readonly signal: Signal;
  private readonly template: Row;
  private readonly resourceRepairs: string[] = [];
  private readonly otherResource: [string, Value][] = [];
  /** Most rows have the same few other attributes as the row before. */
  private lastOthers: [string, Value][] = [];
  private lastJson = "";

  static sent(resource: Attributes): boolean {
    const producer = resource.values[resource.keys.lastIndexOf(FIELDS.producer.resourceAttribute)];
    return typeof producer === "string" && PRODUCER_ID.test(producer);
  }

  constructor(signal: Signal, resource: Attributes, base: Row) {
    this.signal = signal;
    this.template = { ...base };
    resource.keys.forEach((key, index) => {
      const value = resource.values[index] ?? null;
      const rule = RESOURCE_RULES.get(key);
      if (!rule?.store(this.template, value, this.resourceRepairs)) this.otherResource.push([key, value]);
    });
  }

  /** Undefined for a record without a number, which the producer's journal did not make. */
  toRow(record: OtlpRecord, repairs: string[]): Row | undefined {
    const row = { ...this.template };
    const { keys, values } = record.attributes;
    const others: [string, Value][] = [];
    let operation: Value = null;
    for (let index = 0; index < keys.length; index++) {
      const key = keys[index] as string;
      const value = values[index] as Value;
      const rule = ATTRIBUTE_RULES.get(key);
      if (rule?.store(row, value, repairs)) continue;
      if (key === OPERATION_ATTRIBUTE) operation = value;
      else others.push([key, value]);
    }
    if (row.seq === 0) return undefined;

    fillStructure(row, this.signal, record, repairs);
    if (record.name !== "") RULES.name.store(row, record.name, repairs);
    if (record.body !== null) RULES.message.store(row, record.body, repairs);
    if (this.signal === "logs") row.kind = row.name === "" ? "log" : "event";
    else completeSpan(row, record, repairs);

    if (operation !== null && row.kind !== "call") others.push([OPERATION_ATTRIBUTE, operation]);
    if (row.name === EVENT.processStart) others.unshift(...this.otherResource);
    if (this.resourceRepairs.length > 0) repairs.push(...this.resourceRepairs);
    row.attributes = this.serialize(others, repairs);
    return row;
  }

  private serialize(others: [string, Value][], repairs: string[]): string {
    const last = this.lastOthers;
    const repeated =
      repairs.length === 0 &&
      others.length === last.length &&
      others.every((entry, index) => entry[0] === last[index]?.[0] && entry[1] === last[index]?.[1]);
    if (repeated) return this.lastJson;
    const json = serializeAttributes(others, repairs);
    if (repairs.length === 0) {
      this.lastOthers = others;
      this.lastJson = json;
    }
    return json;
  }
}

/** Gives a span all that readers rely on, and claims no more than the record does. */
function completeSpan(row: Row, record: OtlpRecord, repairs: string[]): void {
  if (row.traceId === "") {
    row.traceId = standInId(row).slice(0, 32);
    repairs.push("traceId");
  }
  if (row.spanId === "") {
    row.spanId = standInId(row).slice(32, 48);
    repairs.push("spanId");
  }
  const failed = record.statusCode === STATUS_ERROR;
  if (row.method === "") {
    row.kind = "span";
    row.outcome ||= failed ? "error" : "ok";
    return;
  }
  row.kind = "call";
  row.assurance ||= "none";
  row.effect ||= "none";
  if (row.outcome === "") {
    row.outcome = failed ? "error" : "unknown";
    repairs.push("outcome");
  }
  if (row.spanKind !== "client" && row.spanKind !== "server") {
    row.spanKind = row.side === "client" ? "client" : "server";
    repairs.push("spanKind");
  }
  if (row.side === "") {
    row.side = row.spanKind;
    repairs.push("side");
  }
}

/** The same for all rows of a call. */
function standInId(row: Row): string {
  return hash("sha256", `${row.producer} ${row.call ? `call ${row.call}` : `record ${row.seq}`}`);
}
