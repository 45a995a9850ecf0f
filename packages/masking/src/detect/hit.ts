/** A stretch of text to be masked. */
export interface Hit {
  start: number;
  end: number;
  valueClass: string;
  /** What the token is made of: the stretch, decoded. */
  value: string;
  /** Found by what surrounds it, such as a key name, and not by its own form. */
  delimited: boolean;
}

export function formHit(text: string, start: number, end: number, valueClass: string): Hit {
  return { start, end, valueClass, value: text.slice(start, end), delimited: false };
}

export function delimitedHit(text: string, start: number, end: number, valueClass: string): Hit {
  return { start, end, valueClass, value: text.slice(start, end), delimited: true };
}

/**
 * Called directly, this stays fast where `text.charCodeAt` would be looked up for each character: V8 has
 * many kinds of string, and a loop that has met five of them stops guessing.
 */
export const { charCodeAt } = String.prototype;

/** The character code, or 0 outside the text. V8 gives up its fast code after a read out of bounds. */
export function codeAt(text: string, index: number): number {
  return index >= 0 && index < text.length ? charCodeAt.call(text, index) : 0;
}

export function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

export function isLetter(code: number): boolean {
  return (code | 32) >= 97 && (code | 32) <= 122;
}

export function isAlphanumeric(code: number): boolean {
  return isLetter(code) || isDigit(code);
}

export function isHex(code: number): boolean {
  return isDigit(code) || ((code | 32) >= 97 && (code | 32) <= 102);
}

/** A letter outside ASCII, of a script that puts spaces between words, or an accent. */
export function isForeignLetter(code: number): boolean {
  return code >= 0xc0 && code < 0x2000 && code !== 0xd7 && code !== 0xf7;
}

/** Where a sticky pattern's match at `index` ends, or -1. */
export function matchEnd(pattern: RegExp, text: string, index: number): number {
  pattern.lastIndex = index;
  return pattern.test(text) ? pattern.lastIndex : -1;
}

/** Calls `visit` with each match of a global pattern. Unlike `matchAll`, it does not copy the pattern. */
export function eachMatch(pattern: RegExp, text: string, visit: (match: RegExpExecArray) => void): void {
  pattern.lastIndex = 0;
  for (let match = pattern.exec(text); match !== null; match = pattern.exec(text)) {
    if (match[0] !== "") visit(match);
    // Two units, or a pattern in Unicode mode would step back into the same surrogate pair.
    else pattern.lastIndex += (text.codePointAt(match.index) ?? 0) > 0xffff ? 2 : 1;
  }
}

/** The text, which stands at `offset`, with a NUL for each character that a hit covers. */
export function withoutHits(text: string, offset: number, hits: readonly Hit[]): string {
  let rest = "";
  for (const { start, end } of hits.toSorted((a, b) => a.start - b.start)) {
    if (end - offset <= rest.length) continue;
    rest += text.slice(rest.length, Math.max(rest.length, start - offset));
    rest += "\0".repeat(end - offset - rest.length);
  }
  return rest + text.slice(rest.length);
}
