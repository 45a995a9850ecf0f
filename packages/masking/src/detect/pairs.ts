import { markerEnd, SECRET } from "../markers.ts";
import { wordSet } from "../words.ts";
import {
  codeAt,
  delimitedHit,
  eachMatch,
  type Hit,
  isAlphanumeric,
  isForeignLetter,
  matchEnd,
} from "./hit.ts";

/** The class that a key's value is masked as, or "". */
export type ClassOfKey = (key: string) => string;

const MAX_KEY_CHARS = 48;
const MAX_BRACKETED_CHARS = 4096;

/** Last words of key names that are written with spaces: `API key`, `mot de passe`. */
const phraseEndings = wordSet(`key name number no code id birth address string phrase card security passe
  naissance famille sociale postal carte bancaire compte api secrète privée`);

const OPERATOR = /(?:=>|:=|={1,3}|:)[ \t]{0,8}/y;
const QUOTED: Record<string, RegExp> = {
  '"': /(?:[^"\\]|\\[\s\S])*/y,
  "'": /(?:[^'\\]|\\[\s\S]|'')*/y,
  "`": /[^`]*/y,
};
/** Ends at a space or where the next pair starts, since a password may hold any punctuation. */
const WORD_VALUE = /(?:(?![&;,] ?["']?[\w.%-]{1,48}["']?[=:]|\\[nrt"]|<\/)\S)+/y;
const ALONE_ON_NEXT_LINE = /\r?\n[ \t]{0,16}(?=[^\s:]{1,256}\r?(?:\n|$))/y;
const LINE_VALUE = /(?:(?!\\[nrt"])[^\r\n"])+/y;
const PHRASE_VALUE = /(?:(?!,? [\w.-]{1,48}[=:]|\\[nrt"])[^\r\n;&|"<>{}()[\]]){1,160}/y;
const NUMBER_VALUE = /[+(]{0,2}\d(?:[ .()/-]{0,3}\d){3,30}(?![\w@:])/y;
/** `token=null` and `password: required` are about a value, and hold none. */
const NO_VALUE = /(?:null|nil|none|undefined|true|false)(?=[\s,;})&]|\.?$)/iy;
const COMPLAINT = new RegExp(
  `${NO_VALUE.source}|(?:required|missing|invalid|incorrect|expired|revoked|unknown|empty|failed|denied|not|already|must|expected|cannot|too)(?=[\\s,;)]|\\.?$|\\.\\s)`,
  "iy",
);
const AUTH_SCHEME = /(?:bearer|basic|token|negotiate) +(?=\S)/iy;
const TRAILING_PUNCTUATION = ",;.)]}'\" ";
const WHOLE_LINE_KEY = /(?:cookies?|authorization|phrase|mnemonic|connection.?string)$/i;
const CAPITALISED = /["']?(?![A-Za-z]*(?:Error|Exception)\b)[A-Z\u00c0-\u00de][a-z\u00df-\u1fff']/y;
const MULTI_WORD_CLASSES = ["name", "address", "birthdate"];

function isKeyCharacter(code: number): boolean {
  return isAlphanumeric(code) || code === 95 || code === 45 || code === 46 || isForeignLetter(code);
}

function bracketedEnd(text: string, start: number): number {
  const limit = Math.min(text.length, start + MAX_BRACKETED_CHARS);
  for (let index = start, depth = 0; index < limit; index++) {
    const character = text.charAt(index);
    const quoted = QUOTED[character];
    if (quoted !== undefined) index = matchEnd(quoted, text, index + 1);
    else if (character === "[" || character === "{") depth++;
    else if ((character === "]" || character === "}") && --depth === 0) return index + 1;
  }
  return text.length;
}

function unquotedEnd(text: string, start: number, valueClass: string, wholeLine: boolean): number {
  if (wholeLine) return matchEnd(LINE_VALUE, text, start);
  if (MULTI_WORD_CLASSES.includes(valueClass)) return matchEnd(PHRASE_VALUE, text, start);
  const numberEnd = valueClass === SECRET ? -1 : matchEnd(NUMBER_VALUE, text, start);
  return numberEnd > 0 ? numberEnd : matchEnd(WORD_VALUE, text, start);
}

/** Masks the value that starts at `from`. Returns where it ends. */
function takeValue(text: string, from: number, valueClass: string, wholeLine: boolean, hits: Hit[]): number {
  const opening = text.charAt(from);
  const quoted = QUOTED[opening];
  const afterQuote = quoted === undefined ? from : from + 1;
  const start = Math.max(afterQuote, matchEnd(AUTH_SCHEME, text, afterQuote));
  const masked = markerEnd(text, start);
  if (masked > 0) return masked;
  let end: number;
  if (quoted !== undefined) end = matchEnd(quoted, text, start);
  else if (opening === "[" || opening === "{") end = bracketedEnd(text, start);
  else if (opening === "\\" && text[from + 1] === '"') return from;
  else {
    if (matchEnd(text[from - 1] === " " ? COMPLAINT : NO_VALUE, text, start) > 0) return from;
    end = unquotedEnd(text, start, valueClass, wholeLine && start === from);
    while (end > start && TRAILING_PUNCTUATION.includes(text.charAt(end - 1))) end--;
  }
  if (end > start) hits.push(delimitedHit(text, start, end, valueClass));
  return Math.max(from, end);
}

function phraseStart(text: string, wordStart: number): number {
  let start = wordStart;
  for (let spaces = 0; wordStart - start < MAX_KEY_CHARS; start--) {
    const code = codeAt(text, start - 1);
    if (code === 32 ? ++spaces > 3 : !isKeyCharacter(code) && code !== 39) break;
  }
  return start;
}

/** `key=value`, `"key": "value"` or `Header: value`, whose operator is at `at`. Returns where it ends. */
export function findPair(text: string, at: number, classOfKey: ClassOfKey, hits: Hit[]): number {
  let end = at;
  while (at - end < 12 && codeAt(text, end - 1) === 32) end--;
  while (at - end < 14 && end > 0 && "\"'`]\\*".includes(text.charAt(end - 1))) end--;
  let start = end;
  while (end - start < MAX_KEY_CHARS && isKeyCharacter(codeAt(text, start - 1))) start--;
  if (end - start < 2 || text[at + 1] === ":") return at;
  const key = text.slice(start, end);
  let valueClass = classOfKey(key);
  if (codeAt(text, start - 1) === 32 && phraseEndings().has(key.toLowerCase())) {
    valueClass = classOfKey(text.slice(phraseStart(text, start), end)) || valueClass;
  }
  if (valueClass === "" && key.length > 9) return at;
  const from = matchEnd(OPERATOR, text, at);
  if (valueClass === "") {
    const inQuery =
      text[at] === "=" && (text[start - 1] === "?" || text[start - 1] === "&" || text[start - 1] === "#");
    if (inQuery && isQuerySecret(key)) valueClass = SECRET;
    else if ((key === "name" || key === "Name") && matchEnd(CAPITALISED, text, from) > 0) valueClass = "name";
    else return at;
  }
  // A source position, as in `at Object.token:12:5`, or the port of a host that is called `auth`.
  if (text[at] === ":" && from === at + 1 && text[start - 1] === "/") return at;
  const isHeader = text[at] === ":" && from > at + 1;
  const startsLine = start === 0 || text[start - 1] === "\n";
  const wholeLine = isHeader && (WHOLE_LINE_KEY.test(key) || (startsLine && /pass/i.test(key)));
  const below = text[at] === ":" ? matchEnd(ALONE_ON_NEXT_LINE, text, from) : -1;
  return takeValue(text, Math.max(from, below), valueClass, wholeLine, hits);
}

/** Names that hold a credential in a query string, and something harmless elsewhere. */
function isQuerySecret(key: string): boolean {
  return /^(?:key|code|sig|signature|state|ticket|session|hmac|nonce|appid)$/i.test(key);
}

const FLAG = /--?([A-Za-z][\w-]{1,47}) +(?!-)/y;

/** `--password value`, whose first dash is at `at`. */
export function findFlag(text: string, at: number, classOfKey: ClassOfKey, hits: Hit[]): number {
  FLAG.lastIndex = at;
  const name = FLAG.exec(text)?.[1];
  const valueClass = name === undefined ? "" : classOfKey(name);
  return valueClass === "" ? at : takeValue(text, FLAG.lastIndex, valueClass, false, hits);
}

const ELEMENT = /<(?:\w{1,24}:)?([A-Za-z][\w.-]{1,47})(?: [^<>]{0,128})?>(?=[^<])/y;

/** `<password>value</password>`, whose first bracket is at `at`. */
export function findElement(text: string, at: number, classOfKey: ClassOfKey, hits: Hit[]): number {
  ELEMENT.lastIndex = at;
  const name = ELEMENT.exec(text)?.[1];
  const valueClass = name === undefined ? "" : classOfKey(name);
  if (valueClass === "") return at;
  const start = ELEMENT.lastIndex;
  const end = text.indexOf("<", start);
  if (end < 0) return at;
  if (text[end + 1] === "/" && markerEnd(text, start) !== end)
    hits.push(delimitedHit(text, start, end, valueClass));
  return end - 1;
}

const NAMED_VALUE =
  /\b(?:name|key|field|header)["']? ?[:=] ?["']([^"'\n]{2,48})["'],?\s{0,16}["']?value["']? ?[:=] ?/gi;
/** PostgreSQL's way to say which row broke a constraint. */
const KEY_DETAIL = /\bKey \(([\w, ]{2,48})\)=\(([^)\n]{1,256})\)/g;
/** Connection strings without a scheme, as the Go and Oracle drivers write them. */
const BARE_DSN =
  /(?<![\w/.-])(?:[\w.-]{1,32}:|thin:\w{1,32}\/)([^\s:@/[\]]{1,128})@(?!sha\d)(?=tcp\(|unix\(|[\w./-]{1,128}:\d)/g;
const SECRET_LEAD = new RegExp(
  [
    /\b(?:bearer|basic) +(?=[\w.~+/=-]{8})(?=[a-z]{0,64}[^a-z\s.,;:)])/,
    /\b(?:password|passphrase|passcode|pin|secret|token|api key|mot de passe|code secret)(?: (?:is|was|est|était))?:? (?=\S{4})(?!'.',)(?=["'`]|[a-z]{0,64}[\d!@#$%^&*_+])/,
    /\b(?:(?:my|the|your|new|mon|le) (?:password|mot de passe) (?:is|est)|identified by) /,
    /\b(?:mysql\w{0,8}|mariadb|sshpass|login)\b[^\n]{0,120}? -p ?(?![\s-])/,
    / (?:-u|--user) ?["']?[^\s:]{1,64}:(?=\S)/,
  ]
    .map((pattern) => pattern.source)
    .join("|"),
  "gi",
);

/** Values that only the words before them give away. Run on text that is kept, since it costs more. */
export function findPhrases(text: string, classOfKey: ClassOfKey, hits: Hit[]): void {
  eachMatch(SECRET_LEAD, text, ({ 0: lead, index }) => {
    SECRET_LEAD.lastIndex = takeValue(text, index + lead.length, SECRET, false, hits);
  });
  eachMatch(NAMED_VALUE, text, ({ 0: lead, 1: name = "", index }) => {
    const valueClass = classOfKey(name);
    if (valueClass !== "")
      NAMED_VALUE.lastIndex = takeValue(text, index + lead.length, valueClass, false, hits);
  });
  eachMatch(BARE_DSN, text.includes("@") ? text : "", ({ 0: dsn, 1: password = "", index }) => {
    const end = index + dsn.length - 1;
    hits.push(delimitedHit(text, end - password.length, end, SECRET));
  });
  eachMatch(KEY_DETAIL, text, ({ 0: detail, 1: name = "", 2: value = "", index }) => {
    const valueClass = classOfKey(name);
    const end = index + detail.length - 1;
    const start = end - value.length;
    if (valueClass !== "" && markerEnd(text, start) < 0)
      hits.push(delimitedHit(text, start, end, valueClass));
  });
}
