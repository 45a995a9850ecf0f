import { markerEnd, SECRET } from "../markers.ts";
import {
  codeAt,
  delimitedHit,
  formHit,
  type Hit,
  isAlphanumeric,
  isForeignLetter,
  isHex,
  matchEnd,
} from "./hit.ts";

const MAX_LOCAL_PART_CHARS = 64;
const DOMAIN = /(?:[\w\u00c0-\u1fff-]{1,63}\.){1,8}[A-Za-z\u00c0-\u1fff]{2,24}/y;
/** `logo@2x.png` and `fix@1.2.3.patch` are files, and `git@host:` is a remote. */
const NOT_A_MAILBOX = /@(?:\dx|\d+\.\d+\.\d[\w.-]*)\.[a-z]+$|^git@/;
const LOCAL_PUNCTUATION = "._+-'%";

function isLocalPart(code: number): boolean {
  return (
    isAlphanumeric(code) || isForeignLetter(code) || LOCAL_PUNCTUATION.includes(String.fromCharCode(code))
  );
}

/** The e-mail address around the `@` at `at`. */
export function findEmail(text: string, at: number, hits: Hit[]): void {
  let start = at;
  while (at - start < MAX_LOCAL_PART_CHARS && isLocalPart(codeAt(text, start - 1))) start--;
  while (start < at && "'.-+".includes(text.charAt(start))) start++;
  if (start === at) {
    // Chinese and Japanese have no spaces to end at, so their letters count only where nothing else does.
    while (at - start < 8 && codeAt(text, start - 1) >= 0x3040) start--;
    if (start === at) return;
  }
  const end = matchEnd(DOMAIN, text, at + 1);
  if (end < 0) return;
  const hit = formHit(text, start, end, "email");
  if (!NOT_A_MAILBOX.test(hit.value)) hits.push(hit);
}

/** A password runs to the last `@`, since people leave `@`, `/` and `#` in it unescaped. */
const USER_AND_PASSWORD =
  /([^\s:/?#"'<>[]{0,256}:)(?!\d{1,5}(?:[/?#]|$))([^\s"<>]{1,512}?)@(?=[^\s@/.:]{0,64}[.:][^\s@/]{0,256}(?![^\s/])|[^\s@]{0,256}(?!\S))/y;
const USER_ALONE = /[^\s:/?#@"'<>]{16,512}(?=@)/y;

/** The credentials of a URL whose authority starts at `start`. Returns where they end. */
export function findUrlCredentials(text: string, start: number, hits: Hit[]): number {
  USER_AND_PASSWORD.lastIndex = start;
  const match = USER_AND_PASSWORD.exec(text);
  const from = start + (match?.[1]?.length ?? 0);
  const end = match === null ? matchEnd(USER_ALONE, text, start) : USER_AND_PASSWORD.lastIndex - 1;
  if (end < 0) return start;
  if (markerEnd(text, from) !== end) hits.push(delimitedHit(text, from, end, SECRET));
  return end + 1;
}

const IPV6_CANDIDATE =
  /[\da-f]{0,4}(?::[\da-f]{0,4}){1,6}:(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-f]{1,4}|(?<=:):?)(?!\w)|(?:[\da-f]{1,4}:){7}:/iy;
const HEX_GROUP = /^[\da-f]{1,4}$/i;

/** The eight groups of an IPv6 address, or nothing if the text is not one. */
export function ipv6Groups(text: string): number[] | undefined {
  if (!text.includes(":")) return undefined;
  const halves = text
    .replace(/(\d+)\.(\d+)\.(\d+)\.(\d+)$/, (_, a, b, c, d) =>
      [a * 256 + +b, c * 256 + +d].map((group) => group.toString(16)).join(":"),
    )
    .split("::")
    .map((half) => (half === "" ? [] : half.split(":")));
  const [head = [], tail] = halves;
  const missing = 8 - head.length - (tail?.length ?? 0);
  if (halves.length > 2 || (tail === undefined ? missing !== 0 : missing < 1)) return undefined;
  const groups = [...head, ...new Array<string>(missing).fill("0"), ...(tail ?? [])];
  return groups.every((group) => HEX_GROUP.test(group))
    ? groups.map((group) => Number.parseInt(group, 16))
    : undefined;
}

/** The IPv6 address whose first colon is at `colon`. Returns where to look for the next one. */
export function findIpv6(text: string, colon: number, hits: Hit[]): number {
  let start = colon;
  while (colon - start < 4 && isHex(codeAt(text, start - 1))) start--;
  if (isAlphanumeric(codeAt(text, start - 1))) return colon;
  const end = matchEnd(IPV6_CANDIDATE, text, start);
  if (end < 0) return colon;
  const hit = formHit(text, start, end, "ip");
  // A long group with a digit sets an address apart from `a::b`, `[1::2]`, a time of day and loopback.
  const plausible = /[\da-f]{3}/i.test(hit.value) && /\d/.test(hit.value);
  if (!plausible) return end;
  if (ipv6Groups(hit.value) === undefined) return colon;
  hits.push(hit);
  return end;
}
