/// <reference lib="es2024.string" />
import { decodeFully } from "./decode.ts";
import { delimitedHit, eachMatch, type Hit } from "./detect/hit.ts";
import { scan } from "./detect/scan.ts";
import { isIdentifier, isInert, isProse } from "./identifiers.ts";
import type { Role } from "./keys.ts";
import { MAX_URI_CHARS, SCAN_MARGIN_CHARS } from "./limits.ts";
import { isMarker, TEXT, withoutMarkers } from "./markers.ts";
import type { Pass } from "./pass.ts";
import { commonWords, linkingWords, sentenceWords, wordSet, wordsOf } from "./words.ts";

const URI_START = /^(?:[a-z][a-z\d+.:-]{0,24}:\/\/|(?:mailto|tel|sms|urn|file|data):\S)/i;
const PATH_START = /^(?:~?\/[^\s/]|\.{1,2}[/\\]|[A-Za-z]:[\\/]|\\\\\w|[/.~]$)/;
const RELATIVE_PATH =
  /^(?:[a-z\d@.*_][\w.@*-]*\/[\w./@*[\]()-]*|[\w.@*/\\-]*[\w*]\.(?:[a-z][a-z\d]{0,3}|jsonl|proto|swift|local|internal)|\.[a-z][\w.-]*)$/;
/** What a short suffix must be for `word.suffix` to be a file or a host, and not `jean.roy`. */
const suffixes =
  wordSet(`ts tsx js jsx mjs cjs mts json jsonl md mdx txt rst csv tsv xml yml yaml toml ini cfg conf env
  lock log html htm css scss vue svg png jpg jpeg gif webp pdf doc docx xls xlsx ppt pptx odt rtf eml zip gz tgz tar
  py pyi rb go rs java kt swift cs c h cc cpp hpp php sh ps1 bat exe dll jar sql db proto tf map wasm mp3 mp4 wav
  com org net io dev app ai co edu gov fr de uk eu ca us local internal`);

const AUTHORITY =
  /^(?:[a-z][a-z\d+.:-]{0,24}:\/\/(?:([^/?#]*)@)?([^/?#\\]*)|(?:mailto|tel|sms|file):|(urn):)/i;
const HOST = /^(?:[\w.-]*|\[[\da-f:.]+\])(?::\d{1,5})?$/i;
const SEGMENT = /[^/\\]+/g;
const PARAMETER = /([^&;=]*)(?:=([^&]*))?/g;
const SHORT_SEGMENTS = /^(?:[/\\]*(?:[a-z\d]{1,16}(?:[._-][a-z\d]{1,12})?|[A-Z]:)(?=[/\\]|$)){0,5}[/\\]?$/;
const NAME_CHARACTERS = /^[\w.@~:*=,$()[\]{}+-]+$/;
const FOLDERS_WITH_SPACES =
  /^(?:Program Files(?: \(x86\))?|Application Support|My (?:Documents|Drive)|Google Drive)$/;
const TWO_PROPER_WORDS = /(?<![A-Za-z])([A-Z][a-z]+)[_+-]([A-Z][A-Za-z]+)/;
/** A capitalised word is a folder or a surname, and only the step before it can tell. */
const NAMED_PERSON =
  /(?<=\b(?:(?:user|customer|client|patient|person|employee|contact|member|candidate)s?|people|staff|search)[/\\:])[A-Z][a-z]+(?![^/\\])/g;
const DOCUMENT = /\.(?:pdf|docx?|xlsx?|pptx?|odt|rtf|eml|msg|jpe?g|heic)$/i;
/** Programmers give these long names, and do not keep records in them. */
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|map|pyc?|pyi|rb|go|rs|java|kt|cs|[ch](?:pp)?|css|so|mo|\d\.gz)$/;
const MAX_SOURCE_FILE_WORDS = 13;
const MAX_SEGMENT_WORDS = 6;
const MAX_DOCUMENT_WORDS = 5;

/** Whether the string is a URI, a path, a file name or a host name. */
export function isLocation(text: string, role: Role): boolean {
  if (text.length > MAX_URI_CHARS || !/[/\\.:~]/.test(text) || text.includes("\n")) return false;
  if (URI_START.test(text) || PATH_START.test(text) || role === "path") return true;
  if (!RELATIVE_PATH.test(withoutMarkers(text))) return false;
  return text.includes("/") || text[0] === "." || suffixes().has(text.slice(text.lastIndexOf(".") + 1));
}

/** Whether a step of a path names a thing, as opposed to a person or a sentence. */
function isPlainSegment(written: string): boolean {
  const segment = withoutMarkers(written.includes("%") ? decodeFully(written) : written);
  if (!NAME_CHARACTERS.test(segment) || /[a-z]\+[a-z]/i.test(segment))
    return FOLDERS_WITH_SPACES.test(segment);
  if (SOURCE_FILE.test(segment))
    return segment.length < 24 || !isProse(wordsOf(segment), MAX_SOURCE_FILE_WORDS);
  const proper = TWO_PROPER_WORDS.exec(segment)?.slice(1);
  if (proper?.every((word) => !commonWords().has(word.toLowerCase()))) return false;
  if (DOCUMENT.test(segment)) {
    const named = segment.match(/[A-Z][a-z]{2,}/g)?.some((word) => !commonWords().has(word.toLowerCase()));
    return named !== true && !isProse(wordsOf(segment).slice(0, -1), MAX_DOCUMENT_WORDS);
  }
  if (segment.length < 12 || isIdentifier(segment, "none")) return true;
  return !isProse(wordsOf(segment.replace(/(?:\.[a-z\d]{1,5}){1,3}$/, "")), MAX_SEGMENT_WORDS);
}

/** Withholds `start..end`, unless the detectors have dealt with all of it that is not plain. */
function withholdPart(
  text: string,
  start: number,
  end: number,
  hits: Hit[],
  isPlain: (part: string) => boolean,
): void {
  if (end <= start) return;
  let rest = "";
  let position = start;
  for (const hit of hits) {
    if (hit.end <= position || hit.start >= end) continue;
    rest += `${text.slice(position, Math.max(position, hit.start))}0`;
    position = hit.end;
  }
  rest += text.slice(position, Math.max(position, end));
  if (rest !== "0" && !isMarker(rest) && !isPlain(rest)) hits.push(delimitedHit(text, start, end, TEXT));
}

function checkPath(text: string, start: number, end: number, hits: Hit[]): void {
  const path = text.slice(start, end);
  if (SHORT_SEGMENTS.test(path)) return;
  const steps = path.split("/");
  const grammar = steps.filter((step) => sentenceWords().has(step) || linkingWords().has(step));
  if (grammar.length > 2 || (grammar.length === 2 && grammar.some((step) => sentenceWords().has(step))))
    hits.push(delimitedHit(text, path[0] === "/" ? start + 1 : start, end, TEXT));
  eachMatch(NAMED_PERSON, text.slice(0, end), ({ 0: name, index }) => {
    if (!commonWords().has(name.toLowerCase()))
      hits.push(delimitedHit(text, index, index + name.length, TEXT));
  });
  eachMatch(SEGMENT, path, ({ 0: segment, index }) => {
    withholdPart(text, start + index, start + index + segment.length, hits, isPlainSegment);
  });
}

/** Each parameter is a field: its name decides, as an object's key would. */
function checkParameters(pass: Pass, text: string, start: number, end: number, hits: Hit[]): void {
  eachMatch(PARAMETER, text.slice(start, end), ({ 1: name = "", 2: value = "", index }) => {
    const nameEnd = start + index + name.length;
    const key = pass.rules.key(decodeFully(name));
    const isBare = text[nameEnd] !== "=";
    withholdPart(text, start + index, nameEnd, hits, (part) =>
      isBare ? /^[a-z]{1,12}$/.test(part) && commonWords().has(part) : key.json !== "",
    );
    if (value === "" || isMarker(value)) return;
    const valueEnd = nameEnd + 1 + value.length;
    if (key.valueClass !== "") hits.push(delimitedHit(text, nameEnd + 1, valueEnd, key.valueClass));
    else {
      withholdPart(text, nameEnd + 1, valueEnd, hits, (part) => {
        const decoded = withoutMarkers(decodeFully(part));
        return (
          isInert(decoded) ||
          isIdentifier(decoded, key.role) ||
          (decoded[0] === "/" && SHORT_SEGMENTS.test(decoded))
        );
      });
    }
  });
}

function checkAfterPath(pass: Pass, text: string, pathEnd: number, hits: Hit[]): void {
  const hash = text.indexOf("#", pathEnd);
  const queryEnd = hash < 0 ? text.length : hash;
  if (pathEnd < queryEnd) checkParameters(pass, text, pathEnd + 1, queryEnd, hits);
  if (hash < 0) return;
  if (text.includes("=", hash))
    checkParameters(pass, text, Math.max(hash, text.indexOf("?", hash)) + 1, text.length, hits);
  const routeEnd = text.includes("=", hash) ? text.indexOf("?", hash) : text.length;
  withholdPart(
    text,
    hash + 1,
    routeEnd,
    hits,
    (part) => SHORT_SEGMENTS.test(part) || isIdentifier(part, "none"),
  );
}

/** A URI or path with its credentials, personal values and free text masked, and its structure kept. */
export function maskLocation(pass: Pass, location: string): string {
  if (/^[^/\\.:?]+$/.test(location) && !isIdentifier(location, "none"))
    return isMarker(location) ? location : pass.withhold(location);
  if (/^data:/i.test(location)) return maskDataUri(pass, location);
  const text = location.slice(0, MAX_URI_CHARS + SCAN_MARGIN_CHARS);
  const hits = scan(text, pass.rules, "withheld").sort((a, b) => a.start - b.start);
  const { 0: origin = "", 1: userInfo, 2: host = "", 3: urn } = AUTHORITY.exec(text) ?? [];
  const hostStart = origin.length - host.length;
  if (userInfo !== undefined) {
    const start = hostStart - userInfo.length - 1;
    const user = /^(?:\[[^\]]*\]|[^:])*/.exec(userInfo)?.[0] ?? "";
    withholdPart(text, start, start + user.length, hits, (part) => part === "git");
    withholdPart(text, start + user.length + 1, hostStart - 1, hits, () => false);
  }
  withholdPart(text, hostStart, origin.length, hits, (part) => {
    // In `note://Dupont` or `search://some-long-question`, the host is the content.
    const name = withoutMarkers(part);
    return HOST.test(name) && (name.includes(".") || (!/^[A-Z][a-z]/.test(name) && isPlainSegment(name)));
  });
  const afterPath = text.slice(origin.length).search(/[?#]/);
  const pathEnd = afterPath < 0 ? text.length : origin.length + afterPath;
  if (urn === undefined || !isIdentifier(text.slice(origin.length), "id"))
    checkPath(text, origin.length, pathEnd, hits);
  if (afterPath >= 0) checkAfterPath(pass, text, pathEnd, hits);
  return pass.replace(text, hits, MAX_URI_CHARS).toWellFormed();
}

function maskDataUri(pass: Pass, uri: string): string {
  const header = /^data:(?:[a-z]{1,16}\/[\w.+-]{1,64})?(?:;charset=[\w-]{1,16})?(;base64)?,/i.exec(
    uri.slice(0, 128),
  );
  const prefix = header?.[0] ?? uri.slice(0, "data:".length);
  const payload = uri.slice(prefix.length);
  if (isMarker(payload)) return uri;
  return prefix + (header?.[1] === undefined ? pass.withhold(payload) : pass.binary(payload));
}
