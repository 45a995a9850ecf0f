export interface JsonToken {
  kind: "key" | "string" | "literal" | "punctuation";
  text: string;
}

const TOKEN = /("(?:[^"\\]|\\.)*")(?=(:)?)|([\w.+-]+)|[^"\w.+-]+/gs;

/** Strings keep their escapes, so that no recorded text can pass for structure. */
export function jsonTokens(json: string): JsonToken[] {
  return Array.from(json.matchAll(TOKEN), ([text, string, colon, literal]) => ({
    kind: colon ? "key" : string ? "string" : literal ? "literal" : "punctuation",
    text,
  }));
}

/** Some attributes carry JSON inside a string. Anything else comes back as it is. */
export function parseIfJson(value: unknown): unknown {
  if (typeof value !== "string") return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}
