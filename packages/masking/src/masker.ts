import { hash, randomBytes } from "node:crypto";
import { MaskingConfigError } from "./errors.ts";
import type { MaskedText, MaskedValue, Masker, MaskerOptions, TextOptions, ValueOptions } from "./types.ts";

const DETECT =
  /([\w.+-]{1,64}@[\w-]{1,63}\.[\w.-]{2,200})|(\b\d{3}-\d\d-\d{4}\b)|(\b\d(?:[ -]?\d){12,18}\b)|\b(?:sk[-_]|gh[pousr]_|AKIA|eyJ|xox)[\w.-]{12,}/g;

export function generateMaskKey(): string {
  return randomBytes(32).toString("base64url");
}

export function createMasker(options: MaskerOptions): Masker {
  const key = options.key.trim();
  if (key.length < 16) throw new MaskingConfigError("The mask key needs at least 16 characters.");
  const bare = (value: string): string => hash("sha256", key + value.toLowerCase()).slice(0, 12);
  const text = (input: string, { withheld, maxChars = 2048 }: TextOptions = {}): MaskedText => {
    const found: string[] = [];
    let out = input.slice(0, 16384).replace(DETECT, (match, email, ssn, card) => {
      found.push(`${email ? "email" : ssn ? "ssn" : card ? "card" : "secret"}:${bare(match)}`);
      return `[${found.at(-1)}]`;
    });
    for (const held of withheld?.values ?? [])
      if (held.length > 2) out = out.replaceAll(held, `[text:${bare(held)}:${held.length}]`);
    return { text: out.slice(0, maxChars), found, cut: out.length > maxChars };
  };
  const value = (input: unknown, { level, withheld }: ValueOptions): MaskedValue => {
    const found = new Set<string>();
    let bytes = 0;
    try {
      const json = JSON.stringify(input ?? null, (name, item: unknown) => {
        bytes += name.length + 4 + (typeof item === "string" ? item.length : 1);
        if (typeof item !== "string" || name === "type") return item;
        const masked = text(item);
        for (const pair of masked.found) found.add(pair);
        const secret = /password|secret|token/i.test(name);
        if (!secret && (level === "content" || (level === "fields" && /^(?=.*[\d/])[\w/.:-]+$/.test(item))))
          return masked.text;
        withheld?.values.push(item);
        return `[text:${bare(item)}:${item.length}]`;
      });
      return { json, bytes, found: [...found], cut: false };
    } catch {
      return { json: "null", bytes, found: [], cut: true };
    }
  };
  return {
    keyId: bare("key id").slice(0, 8),
    value,
    message: value,
    text,
    label: (name) => text(name, { maxChars: 128 }).text,
    uri: (uri) => text(uri),
    commandLine: (argv) => argv.map((argument) => text(argument).text),
    sql: (statement) => statement.replace(/'[^']*'|\b\d+\b/g, "?"),
    attribute: (_key, item) => JSON.parse(value(item, { level: "fields" }).json),
    token: (valueClass, item) => `[${valueClass}:${bare(item)}]`,
    fingerprint: (item) => bare(value(item, { level: "content" }).json),
    searchTokens: (typed) => [bare(typed.trim())],
  };
}
