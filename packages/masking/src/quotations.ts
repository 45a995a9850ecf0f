import { lazy } from "./cache.ts";
import { decode, decodeFully, MAX_ENCODING_LAYERS } from "./decode.ts";
import {
  codeAt,
  delimitedHit,
  eachMatch,
  type Hit,
  isAlphanumeric,
  isForeignLetter,
  withoutHits,
} from "./detect/hit.ts";
import { toSource } from "./detect/scan.ts";
import { blankMarkers, TEXT } from "./markers.ts";
import type { Withheld } from "./withheld.ts";
import { commonWords, withoutAccents } from "./words.ts";

/** Characters of withheld text that may be searched, summed over every word looked for. */
const MAX_SEARCHED_CHARS = 128 << 20;
const MAX_WHOLE_VALUES = 1024;
/** A word this long counts even as part of a longer one, since errors cut what they quote. */
const MIN_PARTIAL_CHARS = 4;
/** A value this long counts even with other letters stuck to it. */
const MIN_GLUED_CHARS = 6;
/** So many withheld words in a row are a quotation, however common each is. */
const MIN_QUOTED_WORDS = 4;

const UNSPACED = "\\u0e00-\\u0eff\\u3040-\\u30ff\\u3400-\\u9fff";
/** A word, or a single character of a script that has no spaces. Built late: Unicode classes are slow to compile. */
const wordPattern = lazy(() => new RegExp(`[${UNSPACED}]|(?:(?![${UNSPACED}])[\\p{L}\\p{M}\\p{N}])+`, "gu"));
const IS_UNSPACED = new RegExp(`^[${UNSPACED}]`);

function fold(text: string): string {
  return withoutAccents(text).toLowerCase();
}

function isWordCharacter(code: number): boolean {
  return isAlphanumeric(code) || isForeignLetter(code);
}

/** Answers whether a word was withheld. When it cannot tell, it says yes. */
export class Haystack {
  readonly values: string[];
  private readonly text: string | undefined;
  private readonly answers = new Map<string, boolean>();
  private searchedChars = 0;

  constructor(withheld: Withheld) {
    const values = textsOf(withheld);
    this.values = values ?? [];
    const spellings = values?.map((value) => {
      if (value.length > 256) return value;
      // An error may give a number without its separators, or a value decoded.
      const other = /^[\d ().+-]+$/.test(value) ? value.replace(/\D/g, "") : decodeFully(value);
      return other === value ? value : `${value}\n${other}`;
    });
    this.text = spellings && fold(spellings.join("\n"));
  }

  get isEmpty(): boolean {
    return this.text === "";
  }

  has(word: string): boolean {
    let answer = this.answers.get(word);
    if (answer === undefined) {
      answer = this.search(word);
      this.answers.set(word, answer);
    }
    return answer;
  }

  private search(word: string): boolean {
    const { text } = this;
    this.searchedChars += text?.length ?? 0;
    if (text === undefined || this.searchedChars > MAX_SEARCHED_CHARS) return !commonWords().has(word);
    if (word.length >= MIN_PARTIAL_CHARS || IS_UNSPACED.test(word)) return text.includes(word);
    for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + 1)) {
      if (!isWordCharacter(codeAt(text, at - 1)) && !isWordCharacter(codeAt(text, at + word.length)))
        return true;
    }
    return false;
  }
}

/** Whole values, and the start of an unspaced one: an error may cut a password off at any character. */
function findWholeValues(text: string, values: string[], hits: Hit[]): void {
  // U+0130 is the one character that gets longer in lower case.
  const lower = text.replaceAll("\u0130", "i").toLowerCase();
  for (const value of values.slice(0, MAX_WHOLE_VALUES)) {
    const needle = value
      .slice(0, text.length + 8)
      .trim()
      .toLowerCase();
    if (needle.length < 2) continue;
    const mayBeCut = /[^a-z]/.test(needle) && !/[ /]/.test(needle);
    const head = mayBeCut ? needle.slice(0, MIN_GLUED_CHARS) : needle;
    for (let at = lower.indexOf(head); at >= 0 && hits.length <= text.length; ) {
      let end = at + head.length;
      while (end - at < needle.length && lower[end] === needle[end - at]) end++;
      const inLongerWord = isWordCharacter(codeAt(text, at - 1)) || isWordCharacter(codeAt(text, end));
      const isTelling = end - at === needle.length || /[^a-z_-]/.test(lower.slice(at, end));
      if (isTelling && (!inLongerWord || end - at >= MIN_GLUED_CHARS))
        hits.push(delimitedHit(text, at, end, TEXT));
      at = lower.indexOf(head, end);
    }
  }
}

/** Runs of withheld words, less the common words at their ends, so that the error still reads. */
function findWords(text: string, haystack: Haystack, hits: Hit[]): void {
  let run: { start: number; end: number; telling: boolean }[] = [];
  const endRun = (): void => {
    const quoted = run.length >= MIN_QUOTED_WORDS ? run : run.filter((word) => word.telling);
    const [first] = quoted;
    if (first !== undefined) hits.push(delimitedHit(text, first.start, (quoted.at(-1) ?? first).end, TEXT));
    run = [];
  };
  eachMatch(wordPattern(), text, ({ 0: written, index }) => {
    const word = fold(written);
    const previous = run.at(-1);
    if (previous !== undefined && /[\0:]/.test(text.slice(previous.end, index))) endRun();
    if (!haystack.has(word)) return endRun();
    const telling = word.length > 1 ? !commonWords().has(word) : IS_UNSPACED.test(word);
    run.push({ start: index, end: index + written.length, telling });
  });
  endRun();
}

const BASE64_RUN = /[\w+/-]{8,4096}={0,2}/g;

/** As in a Basic credential or an opaque id. Most words decode to noise, which is no text. */
function findBase64(text: string, haystack: Haystack, hits: Hit[]): void {
  const runs: RegExpExecArray[] = [];
  eachMatch(BASE64_RUN, text, (match) => void runs.push(match));
  for (const { 0: run, index } of runs) {
    const decoded = Buffer.from(run, "base64").toString();
    if (/[^ -~\u00a0-\ufffc\n\r\t]/.test(decoded)) continue;
    const inside: Hit[] = [];
    findWholeValues(decoded, haystack.values, inside);
    findWords(decoded, haystack, inside);
    if (inside.length > 0) hits.push(delimitedHit(text, index, index + run.length, TEXT));
  }
}

function findIn(text: string, haystack: Haystack, layer: number): Hit[] {
  const hits: Hit[] = [];
  findWholeValues(text, haystack.values, hits);
  const decoded = layer < MAX_ENCODING_LAYERS ? decode(text) : undefined;
  if (decoded === undefined || layer === 0) findWords(text, haystack, hits);
  if (decoded === undefined) findBase64(text, haystack, hits);
  return decoded === undefined
    ? hits
    : hits.concat(toSource(decoded, findIn(decoded.text, haystack, layer + 1)));
}

function textsOf(withheld: Withheld): string[] | undefined {
  try {
    return withheld.texts();
  } catch {
    return undefined;
  }
}

/** Where the text quotes a withheld value, or a part of one, outside what the detectors found. */
export function findQuotations(text: string, detected: Hit[], haystack: Haystack): Hit[] {
  if (haystack.isEmpty) return [];
  const unmasked = blankMarkers(text, "\0");
  const hits = findIn(withoutHits(unmasked, 0, detected), haystack, 0);
  // A whole value with a detected one inside it keeps its own token.
  if (detected.length > 0)
    findWholeValues(
      unmasked,
      haystack.values.filter((value) => value.includes(" ")),
      hits,
    );
  return hits;
}
