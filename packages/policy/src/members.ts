import { Doubt } from "./doubt.ts";

// Servers in Go and C# bind JSON keys without regard to case, and disagree on which duplicate wins.
export const KEY_CASE = new Doubt(
  "an argument's name differs only in case from another, or from the policy's",
);

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Going through upper case also folds `ſ` into `s`, as Go's JSON decoder does. */
export function foldCase(text: string): string {
  return /[A-Z\u0080-\uffff]/.test(text) ? text.toUpperCase().toLowerCase() : text;
}

/** A nested member by its exact key. Doubt in the parent passes to the member. */
export function member(parent: unknown, key: string): unknown {
  if (parent instanceof Doubt) return parent;
  if (!isObject(parent)) return undefined;
  let value: unknown;
  for (const other of Object.keys(parent)) {
    if (other === key) value = parent[key];
    else if (other.length === key.length && foldCase(other) === foldCase(key)) return KEY_CASE;
  }
  return value ?? undefined;
}
