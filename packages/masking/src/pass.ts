import type { Rules } from "./config.ts";
import { MIN_CREDENTIAL_CHARS } from "./detect/credentials.ts";
import type { Hit } from "./detect/hit.ts";
import { scan } from "./detect/scan.ts";
import { isInert } from "./identifiers.ts";
import {
  MAX_FOUND,
  MAX_HASHED_CHARS,
  MAX_IDENTIFIER_CHARS,
  MAX_NESTED_JSON_CHARS,
  MAX_SCANNED_CHARS,
} from "./limits.ts";
import { BINARY, CURSOR, TEXT } from "./markers.ts";
import type { Withheld } from "./withheld.ts";

const NOTHING: readonly string[] = Object.freeze([]);

/** By position; of two that start together the longer, then the one that knows its own form. */
function byPosition(a: Hit, b: Hit): number {
  return a.start - b.start || b.end - a.end || Number(a.delimited) - Number(b.delimited);
}

/** The state of masking one value: what was found, and how much work is left. */
export class Pass {
  readonly rules: Rules;
  withheld: Withheld | undefined;
  cut = false;
  markersMade = 0;
  hashedChars = 0;
  parsableChars = MAX_NESTED_JSON_CHARS;
  private scannableChars = MAX_SCANNED_CHARS;
  private pairs: Set<string> | undefined;
  private classes: string[] | undefined;

  constructor(rules: Rules, withheld?: Withheld) {
    this.rules = rules;
    this.withheld = withheld;
  }

  get found(): readonly string[] {
    return this.pairs === undefined ? NOTHING : [...this.pairs];
  }

  /** `[class:token]` for a sensitive value. */
  mask(valueClass: string, value: string): string {
    if (valueClass === BINARY) return this.binary(value);
    this.withheld?.add(value);
    if (valueClass === TEXT) return this.sized(TEXT, value, value.length);
    this.markersMade++;
    const pair = `${valueClass}:${this.token(value)}`;
    if (this.shouldList(valueClass)) this.list(valueClass, pair);
    return `[${pair}]`;
  }

  /** Lists a sensitive value that is not shown. */
  note(valueClass: string, value: string): void {
    if (valueClass === TEXT || valueClass === BINARY) return;
    this.withheld?.add(value);
    if (this.shouldList(valueClass)) this.list(valueClass, `${valueClass}:${this.token(value)}`);
  }

  binary(base64: string): string {
    const padding = base64.endsWith("==") ? 2 : Number(base64.endsWith("="));
    return this.sized(BINARY, base64, Math.max(0, Math.floor((base64.length * 3) / 4) - padding));
  }

  sized(kind: string, value: string, size: number): string {
    this.markersMade++;
    return `[${kind}:${this.token(value)}:${size}]`;
  }

  /** The marker for text that is not kept. What the detectors find in it is listed. */
  withhold(text: string): string {
    // A short field is scanned even after a long one has used up the allowance.
    if (text.length <= MAX_IDENTIFIER_CHARS) this.scannableChars = Math.max(this.scannableChars, text.length);
    const hits = this.scanWithheld(text);
    if (hits.length === 0) return this.mask(TEXT, text);
    const whole = hits.sort(byPosition)[0] as Hit;
    const isOneValue = whole.end - whole.start === text.trim().length;
    const marker = isOneValue ? this.mask(whole.valueClass, whole.value) : this.mask(TEXT, text);
    for (const hit of isOneValue ? hits.slice(1) : hits) this.note(hit.valueClass, hit.value);
    return marker;
  }

  /** As `withhold`, for text that gets no marker. */
  skim(text: string): void {
    this.withheld?.add(text);
    for (const hit of this.scanWithheld(text)) this.note(hit.valueClass, hit.value);
  }

  /** The first `maxChars` of the text with every hit masked. A hit that starts before the cut is masked whole. */
  replace(text: string, hits: Hit[], maxChars: number): string {
    let masked = "";
    let position = 0;
    let last: Hit | undefined;
    for (const hit of hits.sort(byPosition)) {
      if (hit.start < position) {
        if (hit.start !== last?.start || hit.end !== last.end) this.note(hit.valueClass, hit.value);
        position = Math.max(position, hit.end);
        continue;
      }
      if (hit.start >= maxChars) break;
      masked += text.slice(position, hit.start) + this.mask(hit.valueClass, hit.value);
      position = hit.end;
      last = hit;
    }
    if (Math.max(position, maxChars) < text.length) this.cut = true;
    return position < maxChars ? masked + text.slice(position, maxChars) : masked;
  }

  private scanWithheld(text: string): Hit[] {
    if (text.length >= MIN_CREDENTIAL_CHARS && this.rules.patterns.length === 0 && isInert(text)) return [];
    const allowed = this.scannableChars;
    this.scannableChars = Math.max(0, allowed - text.length);
    if (text.length <= allowed) return scan(text, this.rules, "withheld");
    this.cut = true;
    // A value that the cap runs through would get the token of its first half.
    return scan(text.slice(0, allowed), this.rules, "withheld").filter((hit) => hit.end < allowed);
  }

  private token(value: string): string {
    this.hashedChars += Math.min(value.length, MAX_HASHED_CHARS);
    return this.rules.hasher.token(value);
  }

  private shouldList(valueClass: string): boolean {
    if (valueClass === CURSOR) return false;
    if (this.pairs === undefined || this.pairs.size < MAX_FOUND || !this.classes?.includes(valueClass))
      return true;
    this.cut = true;
    return false;
  }

  private list(valueClass: string, pair: string): void {
    this.pairs ??= new Set();
    this.classes ??= [];
    this.pairs.add(pair);
    if (!this.classes.includes(valueClass)) this.classes.push(valueClass);
  }
}
