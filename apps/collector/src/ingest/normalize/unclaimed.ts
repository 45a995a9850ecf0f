import type { Attributes, OtlpRecord, Value } from "@tooltrail/record/otlp";
import { asText } from "./row.ts";

/** A record's attributes. What is taken from them has found its field, and is not stored again. */
export class Unclaimed extends Map<string, Value> {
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
