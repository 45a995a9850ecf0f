import type { Attributes, OtlpRecord, Value } from "@tooltrail/record/otlp";
import { asText } from "./row.ts";

/** Parsed JSON can take twenty times the memory of its text. */
const MAX_PARSED_CHARS = 1024 * 1024;

/** A record's attributes. What is taken from them has found its field, and is not stored again. */
export class Unclaimed extends Map<string, Value> {
  private parsableChars = MAX_PARSED_CHARS;

  constructor({ keys, values }: Attributes) {
    super();
    for (let index = 0; index < keys.length; index++) this.set(keys[index] as string, values[index] as Value);
  }

  /** The value of the first of these that is there. */
  take(...keys: string[]): Value | undefined {
    let found: Value | undefined;
    for (const key of keys) {
      const value = this.get(key);
      if (value === undefined) continue;
      found ??= value;
      this.delete(key);
    }
    return found ?? undefined;
  }

  takeText(...keys: string[]): string {
    return asText(this.take(...keys));
  }

  takeJson(key: string): unknown {
    return this.parse(this.take(key));
  }

  /** Content travels as JSON text. What is too long, or not JSON because an SDK cut it short, stays one string. */
  parse(value: Value | undefined): unknown {
    if (typeof value !== "string" || value.length > this.parsableChars) return value;
    this.parsableChars -= value.length;
    try {
      return JSON.parse(value);
    } catch {
      return value;
    }
  }

  /** All that start with the prefix, by the rest of their keys. */
  takeGroup(prefix: string, read: (value: Value) => unknown): Record<string, unknown> | undefined {
    let entries: [string, unknown][] | undefined;
    for (const key of this.keys()) {
      if (!key.startsWith(prefix)) continue;
      entries ??= [];
      entries.push([key.slice(prefix.length), read(this.take(key) ?? null)]);
    }
    return entries && Object.fromEntries(entries);
  }
}

/** An attribute of the last exception that a span recorded, or empty. */
export function thrown(record: OtlpRecord, key: "exception.type" | "exception.message"): string {
  const exception = record.events.findLast((event) => event.name === "exception");
  return exception ? new Unclaimed(exception.attributes).takeText(key) : "";
}
