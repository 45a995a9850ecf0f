/// <reference lib="es2024.string" />
import { MAX_NESTED_JSON_CHARS } from "./limits.ts";

import { UNREADABLE } from "./markers.ts";

export type JsonObject = Record<string, unknown>;

const NEEDS_ESCAPE = /[^ !#-[\]-\ud7ff]/;
const JSON_START = /^\s{0,16}(?:\{\s*"|\[\s*(?:["{[]|-?\d+(?:\.\d+)?\s*[,\]]))/;
const JSON_END = /[\]}]\s*$/;

export function quote(text: string): string {
  return NEEDS_ESCAPE.test(text) ? JSON.stringify(text.toWellFormed()) : `"${text}"`;
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The value as it would be sent, except that binary data of any kind becomes a `Uint8Array`. */
export function asJson(value: unknown): unknown {
  if (typeof value === "function" || typeof value === "symbol") return undefined;
  if (typeof value !== "object" || value === null) return value;
  const { toJSON } = value as JsonObject;
  if (typeof toJSON !== "function" && (value.constructor === Object || Array.isArray(value))) return value;
  if (ArrayBuffer.isView(value)) return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (value instanceof String || value instanceof Number || value instanceof Boolean) return value.valueOf();
  if (typeof toJSON !== "function") return value;
  const sent: unknown = toJSON.call(value);
  return typeof sent === "function" || typeof sent === "symbol" ? undefined : sent;
}

/** The start of a long JSON text, ended at its last comma within the cap and closed again. */
function closedHead(text: string): string {
  let closers = "";
  let head = 0;
  let headClosers = "";
  let inString = false;
  for (let index = 0; index < MAX_NESTED_JSON_CHARS; index++) {
    const character = text[index];
    if (inString) {
      if (character === "\\") index++;
      else if (character === '"') inString = false;
    } else if (character === '"') inString = true;
    else if (character === "{") closers = `}${closers}`;
    else if (character === "[") closers = `]${closers}`;
    else if (character === "}" || character === "]") closers = closers.slice(1);
    else if (character === ",") {
      head = index;
      headClosers = closers;
    }
  }
  return text.slice(0, head) + headClosers;
}

/** A member as it would be sent. A getter or `toJSON` that throws costs only that member. */
export function member(container: object, key: string | number): unknown {
  try {
    return asJson((container as JsonObject)[key]);
  } catch {
    return UNREADABLE;
  }
}

export function looksLikeJson(text: string): boolean {
  const first = text.charCodeAt(0);
  if (first !== 123 && first !== 91 && first > 32) return false;
  return JSON_START.test(text.slice(0, 256)) && JSON_END.test(text.slice(-16));
}

/** The object or array that a string holds, or as much of it as fits the cap. */
export function parseNested(text: string): unknown {
  try {
    return JSON.parse(text.length > MAX_NESTED_JSON_CHARS ? closedHead(text) : text);
  } catch {
    return undefined;
  }
}
