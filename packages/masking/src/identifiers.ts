import type { Role } from "./keys.ts";
import { MAX_IDENTIFIER_CHARS } from "./limits.ts";
import { linkingWords, sentenceWords, statusWords, wordsOf } from "./words.ts";

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(`^(?:${patterns.map((pattern) => pattern.source).join("|")})$`);
}

/** Forms that no built-in detector can match, so that they need no scan. */
const INERT = anyOf(
  /\d{1,6}/,
  /(?:19|20)\d\d-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))?)?/,
  /[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}/,
  /(?=\d*[a-f])(?![a-f]{2}\d{18})[\da-f]{32,128}/,
);

/** Forms that are identifiers under any key. */
const IDENTIFIER = anyOf(
  // Numbers, dates, times and numeric ranges.
  /[+#-]?\d[\d.,:/_-]*(?:[eE][+-]?\d+|%| ?(?:[nuµm]?s|[mhdwy]|min|px|[kKMGT]i?[bB]?))?/,
  /\d\d?\/\d\d?\/\d{4},? \d\d?:\d\d(?::\d\d)?(?: [AP]M)?|(?:[A-Z][a-z]{2}, )?\d\d? [A-Z][a-z]{2} \d{4} [\d:]{8} (?:GMT|[+-]\d{4})/,
  /[v^~]?\d+(?:\.[\dx*]+){1,3}(?:-?(?:alpha|beta|rc|dev|pre|next|canary|SNAPSHOT|a|b)[.\d]*)?(?:\+[\da-f.]+)?/,
  // Hashes, colours, UUIDs in braces.
  /(?:0x|#|(?:sha\d{1,3}|md5):)?(?=[a-f-]*\d)[\da-f][\da-f-]{5,}|\{[\dA-Fa-f-]{36}\}/,
  /[a-z]{1,3}\d+/,
  // A kind and a code: order-42, us-east-1, cus_N3ffFeUf.
  /(?!.{0,24}(?:pass|secret|pwd))(?:(?:[a-z]{1,16}\d{0,4}|[a-z]\d{1,2}[a-z])(?:[_:/#-][a-z]{1,3})?|[a-z]{1,4}[_:/#-][a-z]{1,12})(?:[_:/#-](?:[A-Za-z]{0,3}\d[A-Za-z\d]*|(?=[a-z]*\d[a-z]*\d)[a-z\d]+|(?=(?:[a-z\d]*[A-Z]){3}|[A-Za-z]+\d+[A-Za-z])[A-Za-z\d]{6,})){1,4}/,
  /arn:aws[\w-]*:[\w-]+:[\w-]*:\d*:[\w:/.*-]+/,
  /(?:Africa|America|Asia|Atlantic|Australia|Europe|Pacific|Etc)\/[\w/+-]{3,24}|UTC|[a-z]{2}[-_][A-Z]{2}|true|false|null/,
);

/** INV-2024-001, C024BE91L, a ULID. A word with digits stuck on is a password. */
const CAPITAL_CODE = /^(?![A-Z]{5,}\d{1,4}$)(?=[A-Z_.:/#-]*\d)[A-Z\d]+(?:[_.:/#-][A-Z\d]+){0,7}$/;
const CAPITAL_WORD = /(?<![A-Z\d])[A-Z]{3,}(?![A-Z\d])/g;
const CODE = /^(?!.*:\/\/)[\w.:@#/+=|~-]+$/;
const TECHNICAL =
  /^(?:(?!.*:.*[@/]|[a-z]{4,}\d+$)[@.-]?[a-z\d][a-z\d_.:@/*+-]*|[A-Z]{2,4}|PATCH|DELETE|OPTIONS|[a-z]+(?:[A-Z][a-z]+)*(?:At|Id|Date|Time))$/;
const ENUM_WORD = /^[A-Za-z]+(?:[ _.-][A-Za-z]+){0,3}$/;
const ERRNO =
  /^E(?:NO[A-Z]{2,7}|CONN[A-Z]{5,7}|ACCES|PERM|EXIST|TIMEDOUT|PIPE|ISDIR|BUSY|INVAL|MFILE|ADDRINUSE)$/;

/** Whether these words, joined into one name, are a sentence: `length` words are, or fewer with grammar. */
export function isProse(words: readonly string[], length: number): boolean {
  if (words.length < 3) return false;
  let weight = 0;
  words.forEach((word, index) => {
    // The pieces of a hash are no words.
    if (word.length > 1 && /[g-z]|^de$/.test(word)) weight++;
    if (index > 0 && sentenceWords().has(word)) weight += 3;
    else if (index > 0 && linkingWords().has(word)) weight++;
  });
  return weight >= length;
}

function isCapitalCode(text: string): boolean {
  if (!CAPITAL_CODE.test(text)) return false;
  const words = text.match(CAPITAL_WORD) ?? [];
  return words.length < 2 || (words.length === 2 && words.some((word) => word.length === 3));
}

export function isInert(text: string): boolean {
  return text.length <= MAX_IDENTIFIER_CHARS && INERT.test(text);
}

/** Whether the string is a code, a number, a date or the like, as opposed to something that a person said. */
export function isIdentifier(text: string, role: Role): boolean {
  if (text.length > MAX_IDENTIFIER_CHARS) return false;
  if (IDENTIFIER.test(text) || isCapitalCode(text)) return true;
  if (role === "none" || role === "name") return false;
  if (role === "id" || role === "version") {
    if (!CODE.test(text)) return false;
    // Without a digit, only a generated code or one of a few words passes: `dupont` is no id.
    if (!/\d|^(?=.*[a-z])(?:[^A-Z]*[A-Z]){3}|^(?:main|master|HEAD|latest|default|me|self)$/.test(text))
      return false;
    return !isProse(text.toLowerCase().match(/[a-z]{3,}|\b(?:is|my|he|we)\b/g) ?? [], 5);
  }
  if (role === "status" || role === "maybeStatus") return isStatus(text, role);
  return TECHNICAL.test(text) && (text.length < 12 || !isProse(wordsOf(text), 6));
}

/** Whether the string is an outcome such as `NotFound` or `in_progress`, given the role of its key. */
export function isStatus(text: string, role: Role): boolean {
  if ((role !== "status" && role !== "maybeStatus") || text.length > 40) return false;
  const known = statusWords();
  if (known.has(text)) return true;
  if (!ENUM_WORD.test(text)) return role === "status" && /^[1-5]\d\d$/.test(text);
  const words = wordsOf(text);
  if (words.every((word) => known.has(word)) || ERRNO.test(text)) return true;
  if (role !== "status" || text.includes(" ")) return false;
  // `InvoiceNotFound` and `archived`: one word of the server's own is allowed.
  if (words.length === 1) return /^[a-z]{4,}(?:ed|ing)$/.test(text) || /^[a-z]{5,}ed$/i.test(text);
  return words.slice(1).every((word) => known.has(word));
}
