import { type Decoded, decode, decodeFully, MAX_ENCODING_LAYERS, sourcePosition } from "../decode.ts";
import { blankMarkers, markerEnd } from "../markers.ts";
import { findEmail, findIpv6, findUrlCredentials } from "./addresses.ts";
import { findCredentials, findPrivateKey, MIN_CREDENTIAL_CHARS } from "./credentials.ts";
import { charCodeAt, codeAt, eachMatch, formHit, type Hit, isDigit, isHex } from "./hit.ts";
import { findNumbers } from "./numbers.ts";
import { type ClassOfKey, findElement, findFlag, findPair, findPhrases } from "./pairs.ts";

export interface Detectors {
  classOfKey: ClassOfKey;
  /** The user's own, each with the global flag. */
  patterns: readonly { valueClass: string; pattern: RegExp }[];
}

/**
 * How closely to look. `forms` knows no key names, `name` leaves `auth:login` alone, `withheld` is enough
 * for tokens, and `kept` adds the rules that read the words of a sentence.
 */
export type Scrutiny = "forms" | "name" | "withheld" | "kept";

// What a character can start. The first three are those that credentials are written with.
const PLAIN = 0;
const DIGIT = 1;
const DASH = 2;
const BREAK = 3;
const ESCAPE = 4;
const AT = 5;
const COLON = 6;
const EQUALS = 7;
const BRACKET = 8;
const ANGLE = 9;

const KINDS = new Uint8Array(128).fill(BREAK).fill(PLAIN, 65, 91).fill(PLAIN, 97, 123).fill(DIGIT, 48, 58);
for (const [characters, kind] of [
  ["_+/.~", PLAIN],
  ["-", DASH],
  ["%\\&(?", ESCAPE],
  ["@", AT],
  [":", COLON],
  ["=", EQUALS],
  ["[", BRACKET],
  ["<", ANGLE],
] as const) {
  for (const character of characters) KINDS[character.charCodeAt(0)] = kind;
}

/**
 * One pass that hands each detector only the places where it could match. Every detector looks a bounded
 * distance around its place or reports how far it read, so time is linear. Returns whether the text has a
 * character that could start an escape.
 */
function sweep(text: string, classOfKey: ClassOfKey, scrutiny: Scrutiny, hits: Hit[]): boolean {
  const { length } = text;
  let mayHaveEscapes = false;
  let runStart = 0;
  let numbersFrom = 0;
  let pairsFrom = scrutiny === "forms" ? length : 0;
  let addressesFrom = 0;
  for (let index = 0; index < length; index++) {
    const code = charCodeAt.call(text, index);
    const kind = code < 128 ? (KINDS[code] as number) : ESCAPE;
    if (kind === PLAIN) continue;
    if (kind === DIGIT) {
      if (index >= numbersFrom) numbersFrom = findNumbers(text, index, hits);
      continue;
    }
    if (kind === DASH) {
      const keyEnd = codeAt(text, index + 3) === 45 ? findPrivateKey(text, index, hits) : -1;
      if (keyEnd > 0) {
        if (index - runStart >= MIN_CREDENTIAL_CHARS) findCredentials(text, runStart, index, hits);
        runStart = keyEnd;
        index = keyEnd - 1;
      } else if (index === runStart && index >= pairsFrom)
        pairsFrom = findFlag(text, index, classOfKey, hits);
      continue;
    }
    if (index - runStart >= MIN_CREDENTIAL_CHARS) findCredentials(text, runStart, index, hits);
    if (kind === BREAK) {
      runStart = index + 1;
      continue;
    }
    if (kind === ESCAPE) mayHaveEscapes = true;
    else if (kind === BRACKET) {
      const end = markerEnd(text, index);
      if (end > 0) index = end - 1;
      else mayHaveEscapes = true;
    } else if (kind === AT) {
      if (index >= addressesFrom) findEmail(text, index, hits);
    } else if (kind === ANGLE) {
      if (index >= pairsFrom) pairsFrom = findElement(text, index, classOfKey, hits);
    } else if (kind === EQUALS) {
      if (index >= pairsFrom) pairsFrom = findPair(text, index, classOfKey, hits);
    } else {
      const next = codeAt(text, index + 1);
      if (next === 47 && codeAt(text, index + 2) === 47) {
        if (index >= addressesFrom) addressesFrom = findUrlCredentials(text, index + 3, hits);
      } else {
        if (index >= addressesFrom && (next === 58 || isHex(next)))
          addressesFrom = findIpv6(text, index, hits);
        const isTime = isDigit(next) && isDigit(codeAt(text, index - 1));
        if (index >= pairsFrom && !isTime && (scrutiny !== "name" || next === 32)) {
          pairsFrom = findPair(text, index, classOfKey, hits);
        }
      }
    }
    runStart = index + 1;
  }
  if (length - runStart >= MIN_CREDENTIAL_CHARS) findCredentials(text, runStart, length, hits);
  return mayHaveEscapes;
}

function findPatterns(text: string, { patterns }: Detectors, hits: Hit[]): void {
  const unmasked = text.includes("[") ? blankMarkers(text, "\n") : text;
  for (const { valueClass, pattern } of patterns) {
    eachMatch(pattern, unmasked, ({ 0: value, index }) => {
      hits.push(formHit(text, index, index + value.length, valueClass));
    });
  }
}

/** Moves hits in decoded text to where they stand in the original. */
export function toSource(decoded: Decoded, hits: Hit[]): Hit[] {
  for (const hit of hits) {
    hit.start = sourcePosition(decoded, hit.start, "start");
    hit.end = sourcePosition(decoded, hit.end - 1, "end");
  }
  return hits;
}

/** Everything that the detectors find in the text, under any of its encodings, unordered and overlapping. */
export function scan(text: string, detectors: Detectors, scrutiny: Scrutiny, layer = 0): Hit[] {
  const hits: Hit[] = [];
  if (detectors.patterns.length > 0) findPatterns(text, detectors, hits);
  const ownHits = hits.length;
  const mayHaveEscapes = sweep(text, detectors.classOfKey, scrutiny, hits);
  if (scrutiny === "kept") findPhrases(text, detectors.classOfKey, hits);
  const decoded = mayHaveEscapes && layer < MAX_ENCODING_LAYERS ? decode(text) : undefined;
  if (decoded === undefined) return hits;
  const inner = toSource(decoded, scan(decoded.text, detectors, scrutiny, layer + 1));
  if (hits.length === 0) return inner;
  // Forms are judged decoded, where an escape does not pass for a part of them. But an escaped delimiter
  // ends no value, and what merely looks like an escape (`DOMAIN\tom@example.com`) must hide nothing.
  const covered = new Uint8Array(text.length);
  for (const hit of inner) covered.fill(1, hit.start, hit.end);
  hits.forEach((hit, index) => {
    if (hit.delimited || index < ownHits || covered[hit.end - 1] === 0) {
      inner.push({ ...hit, value: decodeFully(hit.value) });
    }
  });
  return inner;
}
