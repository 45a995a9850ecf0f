import { hash } from "node:crypto";

export type JsonObject = Record<string, unknown>;

export const EMPTY_OBJECT: Readonly<JsonObject> = Object.freeze({});

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** These three read what a peer sent, which may be of any shape. */
export function objectOf(value: unknown): Readonly<JsonObject> {
  return isObject(value) ? value : EMPTY_OBJECT;
}

export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  return typeof value === "number" ? String(value) : "";
}

export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A plain digest: for definitions and programs, never for a call's content. */
export function digest(data: string | Uint8Array): string {
  return `sha256:${hash("sha256", data)}`;
}

/** JSON with sorted keys, so that equal values have equal text. */
export function canonicalJson(value: unknown, mapText: (text: string) => string = (text) => text): string {
  return JSON.stringify(value, (_key, member: unknown) => {
    if (typeof member === "string") return mapText(member);
    if (!isObject(member)) return member;
    return Object.fromEntries(
      Object.keys(member)
        .sort()
        .map((key) => [mapText(key), member[key]]),
    );
  });
}
