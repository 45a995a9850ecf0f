/// <reference lib="es2024.string" />
import { randomBytes } from "node:crypto";
import { asJson } from "./json.ts";
import type { Hasher } from "./tokens.ts";

const MAX_CHARS = 32 << 20;
const MAX_VALUES = 250_000;
const MAX_NESTING = 256;

/** Writes a value so that two spellings are equal only when the values are equal as JSON. */
class Speller {
  private chars = 0;
  private values = 0;

  spell(input: unknown, depth: number): string {
    if (++this.values > MAX_VALUES || depth > MAX_NESTING) throw new RangeError("Too many values");
    const value = asJson(input);
    if (typeof value === "string") return this.string(value);
    if (typeof value !== "object" || value === null) return `${value ?? null};`;
    if (value instanceof Uint8Array) return `b${this.string(latin1(value))}`;
    let spelling = "";
    if (Array.isArray(value)) {
      for (const item of value) spelling += this.spell(item, depth + 1);
      return `[${spelling}]`;
    }
    for (const key of Object.keys(value).sort()) {
      const item = (value as Record<string, unknown>)[key];
      if (item !== undefined) spelling += this.string(key) + this.spell(item, depth + 1);
    }
    return `{${spelling}}`;
  }

  private string(text: string): string {
    this.chars += text.length;
    if (this.chars > MAX_CHARS) throw new RangeError("Too long");
    // UTF-8 would turn every lone surrogate into the same character.
    return text.isWellFormed() ? `s${text.length}:${text}` : JSON.stringify(text);
  }
}

function latin1(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, Math.min(bytes.length, MAX_CHARS + 1)).toString(
    "latin1",
  );
}

/**
 * Covers every character of the value. One that cannot be read in full gets a fingerprint that matches no
 * other, since "the same arguments" must never be said of two calls that differ past a cap.
 */
export function fingerprint(hasher: Hasher, value: unknown): string {
  try {
    return hasher.digest(new Speller().spell(value, 0));
  } catch {
    return randomBytes(16).toString("hex");
  }
}
