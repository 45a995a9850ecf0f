import { createHash, hash } from "node:crypto";
import { decodeFully } from "./decode.ts";
import { ipv6Groups } from "./detect/addresses.ts";
import { MAX_HASHED_CHARS } from "./limits.ts";
import { withoutAccents } from "./words.ts";

const TOKEN_CHARS = 12;
const MAX_NORMALIZED_CHARS = 128;

const NEEDS_FOLDING = /[^ -$'-*,-<>-Z^-~]|\((?:at|dot)\)| {2}|=\?/;
const MAY_HAVE_FORMAT = /^(?:[\d(:]|[a-z]{2}\d\d|[a-f][a-f\d]{0,3}:|bearer |basic )/;
const SCHEME = /^\s*(?:bearer|basic) +/i;
const DOTTED_QUAD = /^\d{1,3}(?:\.\d{1,3}){3}$/;
const NUMBER = /^(?!\d+\.\d+$)(\(? ?\d[\d ()./_-]{5,40})(?:(?:x|ext\.?) ?\d{1,6})?$/;
const ACCOUNT = /^(?:[a-z]{2}\d\d(?:[ .-]?[a-z\d]){11,30}|[12][\d .-]{4,8}2[ab][\d .-]{6,12})$/;
const HOME_PREFIX = /^(?:1(?=\d{10}$)|33(?=\d{9}$)|44(?=\d{10}$))/;

/**
 * The one spelling of a value that is hashed. It depends on the value alone, never on the rule that found
 * it, which is what makes tokens agree between a key rule, a detector and a search.
 */
function normalize(value: string): string {
  if (value.length > MAX_NORMALIZED_CHARS) return value.trim().replace(SCHEME, "");
  // A plus sign is a space in a query string, and optional before a country code.
  const folded = NEEDS_FOLDING.test(value)
    ? withoutAccents(decodeFully(value)).replace(/[\s+]+/g, " ")
    : value;
  const text = folded.trim().toLowerCase();
  if (!MAY_HAVE_FORMAT.test(text)) return text;
  if (DOTTED_QUAD.test(text)) return text.split(".").map(Number).join(".");
  const number = NUMBER.exec(text)?.[1];
  // Leading zeros go because a JSON number has none.
  if (number !== undefined)
    return number
      .replace(/\(0\)|\D/g, "")
      .replace(/^0+/, "")
      .replace(HOME_PREFIX, "");
  if (ACCOUNT.test(text)) return text.replace(/[ .-]/g, "");
  return ipv6Groups(text)?.join(":") ?? text.replace(SCHEME, "");
}

/** From this length on, joining the key to the text costs more than a streaming hash does. */
const STREAMED_CHARS = 16_384;

function keyedHash(key: string, text: string): string {
  if (text.length < STREAMED_CHARS) return hash("sha256", key + text, "hex");
  return createHash("sha256").update(key).update(text).digest("hex");
}

/**
 * Keyed hashes: SHA-256 over a secret prefix of fixed length and the value, truncated. Truncation rules out
 * length extension, the one thing that HMAC would add, at several times the cost.
 */
export class Hasher {
  readonly keyId: string;
  private readonly tokenKey: string;
  private readonly digestKey: string;

  constructor(key: string) {
    const derive = (purpose: string): string => hash("sha256", `tooltrail ${purpose}\n${key}`, "hex");
    this.keyId = derive("key id").slice(0, 8);
    this.tokenKey = derive("token").slice(0, 32);
    this.digestKey = derive("digest").slice(0, 32);
  }

  token(value: string): string {
    const half = MAX_HASHED_CHARS / 2;
    const hashed =
      value.length > MAX_HASHED_CHARS
        ? `${value.length}:${value.slice(0, half)}${value.slice(-half)}`
        : normalize(value);
    return keyedHash(this.tokenKey, hashed).slice(0, TOKEN_CHARS);
  }

  /** 128 bits over exactly this text. */
  digest(text: string): string {
    return keyedHash(this.digestKey, text).slice(0, 32);
  }
}
