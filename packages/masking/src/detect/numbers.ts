import {
  charCodeAt,
  codeAt,
  eachMatch,
  formHit,
  type Hit,
  isAlphanumeric,
  isDigit,
  isHex,
  isLetter,
  matchEnd,
  withoutHits,
} from "./hit.ts";
import { ibanEndAt } from "./iban.ts";

/** Digits with the separators that people type between them, and where they stand in the text. */
interface Stretch {
  text: string;
  start: number;
  end: number;
  body: string;
  digits: number;
  hits: Hit[];
}

const MAX_SEPARATORS = 3;
const CONTEXT_CHARS = 40;

function isSeparator(code: number): boolean {
  // Space ( ) + - . / _
  return (
    code === 32 || code === 40 || code === 41 || code === 43 || (code >= 45 && code <= 47) || code === 95
  );
}

const CARD_ISSUERS =
  /^(?:4(?:\d{12}|\d{15}|\d{18})|(?:5[1-5]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|35\d{14}|(?:1800|2131)\d{11}|(?:5[06-8]|6\d)\d{14}|(?:62|65|6011)\d{15,17}|(?:50(?:18|20|38)|5893|6304|6390|67(?:59|6[1-3])|0604)\d{8,15}|5[6-8]\d{10})$/;
const CARD =
  /(?<!\d)(?:\d{12,19}|\d{4}([ ._+-]{1,3})(?:\d{6}\1\d{4,5}|\d{4}\1\d{4}(?:\1\d{1,4}(?:\1\d{1,3})?)?))(?!\d)/g;
const SSN = /(?<!\d[.-]?)\d{3}( ?- ?|[ .+])\d\d\1\d{4}(?![.-]?\d)/g;
const NIR =
  /(?<!\d)[1-478][ .-]?\d\d[ .-]?\d\d[ .-]?(?:\d\d|2[AB])[ .-]?\d{3}[ .-]?\d{3}(?:[ ./|-]{0,3}\d\d)?(?!\d)/gi;
const CORSICAN_NIR_REST = /[AB][ .-]?\d{3}[ .-]?\d{3}(?:[ ./|-]{0,3}\d\d)?/iy;
const SPACED_NIR = /^[12] \d\d [01]\d \w\w \d{3} \d{3}/;
const IPV4 =
  /(?<!\d\.?)(?:(?:25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|[01]?\d?\d)(?!\d|\.\d{1,3}(?!\d))/g;
const VERSION_BEFORE = /(?:\bv|version["':= ]{0,4}|==)$/;
const DATE = /^(?:(?:19|20)\d\d([-/.])\d\d?\1\d\d?|\d\d?([-/.])\d\d?\2(?:19|20)\d\d)(?: \d\d?)?$/;
const DECIMAL = /^\+?\d+\.\d+$/;

const PHONE = new RegExp(
  [
    /(?<![\d)])(?:\(\+(?=\d{1,3}\))|\+ ?|00(?=[1-9]\d{0,2}[ .-]\(?\d|33\d{9}))[1-9](?:[ .()-]{0,3}\d){7,14}(?!\d)/,
    /(?<!\d)(?:1[ .-]?)?\(\d{2,5}\)[ .-]?\d{2,5}(?:[ .-]?\d){3,7}(?!\d)/,
    /(?<!\d[.-]?)(?:(?:00)?1[ .-])?[2-9]\d\d[ .-]\d{3}[ .-]\d{4}(?![.-]?\d)/,
    /(?<!\d[./-]?)0[1-9]\d{0,3}[ ./-]\d{2,8}(?:[ .-]\d{2,4}){0,3}(?![./-]?\d)/,
    /(?<![\d./_-])0[1-79]\d{8}(?![._-]?\d)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "g",
);
const EXTENSION = / ?(?:x|ext\.? ?)\d{1,6}\b/y;

/** What the words before a number say that it is, with the digits that it must then have. */
const ANNOUNCED: [valueClass: string, before: RegExp, fewest: number, most: number][] = [
  ["ssn", /\b(?:ssn|social security)\b\D{0,20}$/i, 9, 9],
  ["nir", /(?:\bnir\b|s[ée]cu)\D{0,24}$/i, 13, 15],
  ["card", /\b(?:card|carte|cc|visa|mastercard|amex)\b\D{0,20}$/i, 12, 19],
  [
    "phone",
    /\b(?:(?:t[ée]l[ée]?|cell)?phone|t[ée]l|fax|mobile|cell|portable|sms|whatsapp|(?:call|text|reach) (?:me|us|him|her|them))\b\D{0,20}$/i,
    7,
    15,
  ],
];
const ANY_ANNOUNCEMENT =
  /ssn|s[eé]cu|nir|car[dt]|cc|visa|amex|phone|t[eé]l|fax|mobile|cell|portable|sms|whatsapp|call|text|reach/i;
/** Weaker hints, which count only for digits written in groups. */
const CALLING_BEFORE =
  /\b(?:call\w*|dial\w*|ring|answer\w*|messages?|texts?|contact\w*|reach\w*|desk|office|r?appel\w*|joi[ng]\w*)\b\D{0,16}$/i;
const CALLING_AFTER = /[ -]\(?(?:office|fax|mobile|cell|home|work)\b/iy;

function digitsOf(text: string): string {
  return text.replace(/\D/g, "");
}

function passesLuhn(digits: string): boolean {
  let sum = 0;
  for (let index = digits.length - 1, doubled = false; index >= 0; index--, doubled = !doubled) {
    const digit = (digits.charCodeAt(index) - 48) * (doubled ? 2 : 1);
    sum += digit > 9 ? digit - 9 : digit;
  }
  return sum % 10 === 0;
}

export function hasCardIssuer(digits: string): boolean {
  return CARD_ISSUERS.test(digits);
}

function isCard(written: string): boolean {
  const digits = digitsOf(written);
  // Sixteen digits in fours are a card whoever issued it.
  const inFours = /^\d{4}([ -])\d{4}\1\d{4}\1\d{4}$/.test(written);
  return (inFours || hasCardIssuer(digits)) && passesLuhn(digits);
}

function isNir(written: string): boolean {
  if (SPACED_NIR.test(written)) return true;
  const digits = digitsOf(written.replace(/2A/i, "19").replace(/2B/i, "18"));
  return digits.length === 15 && 97 - (Number(digits.slice(0, 13)) % 97) === Number(digits.slice(13));
}

function add({ text, start, hits }: Stretch, offset: number, length: number, valueClass: string): void {
  hits.push(formHit(text, start + offset, start + offset + length, valueClass));
}

function findCards(stretch: Stretch): void {
  const { body } = stretch;
  // The fraction of a decimal number passes the Luhn check one time in ten.
  if (DECIMAL.test(body)) return;
  if (stretch.digits <= 19 && /^\d+(?:([ -])\d+(?:\1\d+)*)?$/.test(body) && isCard(body)) {
    add(stretch, 0, body.length, "card");
    return;
  }
  eachMatch(CARD, body, ({ 0: written, 1: separator, index }) => {
    if (separator === undefined && body[index - 1] === ".") return;
    // The last group may be an expiry date or a security code.
    const shorter = separator === undefined ? "" : written.slice(0, written.lastIndexOf(separator));
    const card = [shorter.length >= 19 ? shorter : "", written, shorter].find(isCard);
    if (card !== undefined) add(stretch, index, card.length, "card");
    else if (separator !== undefined) CARD.lastIndex = index + 4;
  });
}

function findNirs(stretch: Stretch, body: string): void {
  eachMatch(NIR, body, ({ 0: written, index }) => {
    if (body[index - 1] !== "." && isNir(written)) add(stretch, index, written.length, "nir");
  });
}

function findIpv4(stretch: Stretch): void {
  eachMatch(IPV4, stretch.body, ({ 0: address, index }) => {
    if (address === "127.0.0.1" || address === "0.0.0.0") return;
    const before = index === 0 ? wordsBefore(stretch) : "";
    // Browsers give their version as `Chrome/120.0.0.0`.
    if (VERSION_BEFORE.test(before) || (address.endsWith(".0") && /[A-Z][a-z]+\/$/.test(before))) return;
    add(stretch, index, address.length, "ip");
  });
}

function addPhone(stretch: Stretch, offset: number, length: number): void {
  const start = stretch.start + offset;
  const end = Math.max(start + length, matchEnd(EXTENSION, stretch.text, start + length));
  add(stretch, offset, end - start, "phone");
}

/** `body` is what the other detectors left of the stretch. */
function findPhones(stretch: Stretch, body: string): void {
  const { text, start } = stretch;
  eachMatch(PHONE, body, ({ 0: written, index }) => {
    const before = codeAt(text, start + index - 1);
    // Part of a code such as INV-0123-456789.
    const joined =
      isLetter(before) || ((before === 45 || before === 95) && isLetter(codeAt(text, start + index - 2)));
    const end = start + index + written.length;
    const runsOn = isLetter(codeAt(text, end)) && matchEnd(EXTENSION, text, end) < 0;
    if (written[0] === "0" && (joined || runsOn || digitsOf(written).length < 10)) return;
    if (!DECIMAL.test(written) && !DATE.test(written)) addPhone(stretch, index, written.length);
  });
}

function wordsBefore({ text, start }: Stretch): string {
  return text.slice(Math.max(0, start - CONTEXT_CHARS), start);
}

function findAnnounced(stretch: Stretch): void {
  const { text, end, body, digits } = stretch;
  if (digits > 19 || DECIMAL.test(body) || /(?:19|20)\d\d-\d\d-\d\d(?!\d)/.test(body)) return;
  const before = wordsBefore(stretch);
  const rule = ANY_ANNOUNCEMENT.test(before)
    ? ANNOUNCED.find(([, words, fewest, most]) => digits >= fewest && digits <= most && words.test(before))
    : undefined;
  if (rule !== undefined && rule[0] !== "phone") add(stretch, 0, body.length, rule[0]);
  else if (rule !== undefined) addPhone(stretch, 0, body.length);
  else if (digits <= 15 && digits < body.length && !isAlphanumeric(codeAt(text, stretch.start - 1))) {
    if (CALLING_BEFORE.test(before) || matchEnd(CALLING_AFTER, text, end) > 0)
      addPhone(stretch, 0, body.length);
  }
}

/** Whether the digits are part of a UUID or a hash. */
function isInHexId(text: string, start: number, end: number): boolean {
  let from = start;
  let to = end;
  while (start - from < 32 && (isHex(codeAt(text, from - 1)) || codeAt(text, from - 1) === 45)) from--;
  while (to - end < 32 && (isHex(codeAt(text, to)) || codeAt(text, to) === 45)) to++;
  return to - from >= 24 && to - from > end - start && /^[\da-f-]*$/i.test(text.slice(start, end))
    ? /\d[a-f]|[a-f]\d/i.test(text.slice(from, to))
    : false;
}

function isInUuid(text: string, index: number): boolean {
  const from = Math.max(0, index - 36);
  const offset = text.slice(from, index + 36).search(/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i);
  return offset >= 0 && from + offset <= index && index < from + offset + 36;
}

function inspect(stretch: Stretch, dots: number): void {
  const { text, start, end, body, digits, hits } = stretch;
  const known = hits.length;
  if (dots >= 3) findIpv4(stretch);
  if (digits < 7 || DATE.test(body) || isInHexId(text, start, end)) return;
  if (digits >= 12) findCards(stretch);
  if (digits >= 13) findNirs(stretch, body);
  if (digits >= 9 && digits < body.length) {
    eachMatch(SSN, body, ({ 0: written, index }) => add(stretch, index, written.length, "ssn"));
  }
  if (digits >= 8)
    findPhones(stretch, hits.length === known ? body : withoutHits(body, start, hits.slice(known)));
  if (hits.length === known) findAnnounced(stretch);
}

/** Every kind of number in the stretch whose first digit is at `first`. Returns where the stretch ends. */
export function findNumbers(text: string, first: number, hits: Hit[]): number {
  let end = first;
  let digits = 0;
  let dots = 0;
  for (let index = first, { length } = text; index < length && index - end <= MAX_SEPARATORS; index++) {
    const code = charCodeAt.call(text, index);
    if (isDigit(code)) {
      digits++;
      end = index + 1;
    } else if (code === 46) dots++;
    else if (!isSeparator(code)) break;
  }
  if (digits < 2) return end;
  const afterCountry =
    isLetter(codeAt(text, first - 1)) &&
    isLetter(codeAt(text, first - 2)) &&
    !isAlphanumeric(codeAt(text, first - 3));
  const ibanEnd = afterCountry && isDigit(codeAt(text, first + 1)) ? ibanEndAt(text, first - 2) : -1;
  if (ibanEnd > 0 && !isInUuid(text, first)) {
    hits.push(formHit(text, first - 2, ibanEnd, "iban"));
    return ibanEnd;
  }
  const mayBeCorsican = digits >= 6 && text.charCodeAt(end - 1) === 50;
  if (digits < 7 && dots < 3 && !mayBeCorsican) return end;
  let start = first;
  if (codeAt(text, start - 1) === 43 && !isAlphanumeric(codeAt(text, start - 2))) start--;
  if (codeAt(text, start - 1) === 40 && text.slice(first, first + 6).includes(")")) start--;
  const stretch = { text, start, end, body: text.slice(start, end), digits, hits };
  const corsicanEnd = mayBeCorsican ? matchEnd(CORSICAN_NIR_REST, text, end) : -1;
  if (corsicanEnd > 0) findNirs(stretch, text.slice(start, corsicanEnd));
  inspect(stretch, dots);
  return end;
}
