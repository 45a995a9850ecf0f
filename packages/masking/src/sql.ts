import { matchEnd } from "./detect/hit.ts";
import { MAX_SQL_CHARS } from "./limits.ts";
import type { Pass } from "./pass.ts";
import { keepText } from "./text.ts";

/** Long literals shrink to one character, so more is read than is kept. */
const MAX_READ_CHARS = 16 * MAX_SQL_CHARS;

const STATEMENT =
  /^[\s(]*(?:select|insert|update|delete|with|merge|replace|upsert|create|alter|drop|truncate|grant|revoke|begin|start|commit|rollback|savepoint|release|call|exec|execute|declare|prepare|explain|show|describe|use|copy|pragma|vacuum|analyze|lock|values|match|set (?:(?:local|session) )?[\w.@]+ ?(?:=|to\b))(?!\w)/i;
const WORD =
  /[A-Za-z_\u0080-\uffff][\w$\u0080-\uffff]*|[$?:@]\d+|`[^`]*`|\[[A-Za-z]{2}[\w ]{0,32}'[\w ]{0,32}\]|[\s,()=<>;]+/y;
const LINE_COMMENT = /--|\/\/|#(?![>-])/y;
const VALUES_FOLLOW =
  /^(?:where|values?|set|when|on|having|call|exec|execute|by|password|default|like|concat)$/i;
const NUMBER = /\.?\d(?:[eE][+-]\d|[\w.])*/y;
const DOLLAR_TAG = /\$\w{0,63}\$/y;
const QUOTED_NAME = /^"[A-Za-z_][\w$]{0,62}"$/;
const NAME_FOLLOWS =
  /(?:\b(?:from|join|into|update|table|as|(?:order|group) by|index|exists|returning|column)\s+|\.)$/i;
const NAME_PRECEDES = /\.|\s{0,4}(?:[=<>!]|(?:is|in|like|not|between|asc|desc)\b)/iy;
const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}", "<": ">" };

function after(text: string, terminator: string, from: number): number {
  const index = text.indexOf(terminator, from);
  return index < 0 ? text.length : index + terminator.length;
}

function quotedEnd(text: string, start: number): number {
  const mark = text.charAt(start);
  let end = after(text, mark, start + 1);
  // Dialects disagree on whether a backslash escapes the quote, so nothing after one can be trusted.
  while (text[end - 2] !== "\\" && text[end] === mark) end = after(text, mark, end + 1);
  return text[end - 2] === "\\" ? text.length : end;
}

function commentEnd(text: string, start: number): number {
  let index = start + 2;
  for (let depth = 1; depth > 0 && index < text.length; index++) {
    if (text.startsWith("*/", index)) depth--;
    else if (text.startsWith("/*", index)) depth++;
    else continue;
    index++;
  }
  return index;
}

/** Where the literal that starts at `index` ends, or -1. */
function literalEnd(text: string, index: number): number {
  const character = text.charAt(index);
  if (character === "'" || character === '"') {
    return text.startsWith(character.repeat(3), index) && text[index + 3] !== character
      ? after(text, character.repeat(3), index + 3)
      : quotedEnd(text, index);
  }
  if ((character === "q" || character === "Q") && text[index + 1] === "'") {
    const opener = text.charAt(index + 2);
    return after(text, `${CLOSERS[opener] ?? opener}'`, index + 3);
  }
  const tagEnd = character === "$" ? matchEnd(DOLLAR_TAG, text, index) : -1;
  return tagEnd > 0 ? after(text, text.slice(index, tagEnd), tagEnd) : matchEnd(NUMBER, text, index);
}

function withoutLiterals(text: string): string {
  let kept = "";
  /** The end of `kept`, which would be copied whole each time that it was looked at. */
  let tail = "";
  let valuesBegan = false;
  let index = 0;
  const keep = (piece: string, end: number): void => {
    kept += piece;
    tail = (tail + piece).slice(-16);
    index = end;
  };
  while (index < text.length && kept.length <= MAX_SQL_CHARS * 2) {
    const end = literalEnd(text, index);
    if (end > 0) {
      // Double quotes hold a name in standard SQL and a string in MySQL and SQLite.
      const literal = text.slice(index, end);
      const inNamePlace = !valuesBegan || NAME_FOLLOWS.test(tail) || matchEnd(NAME_PRECEDES, text, end) > 0;
      keep(inNamePlace && QUOTED_NAME.test(literal) ? literal : "?", end);
    } else if (text.startsWith("/*", index)) keep(" ", commentEnd(text, index));
    else if (matchEnd(LINE_COMMENT, text, index) > 0 && !(text[index] === "#" && NAME_FOLLOWS.test(tail)))
      keep("\n", after(text, "\n", index));
    else {
      const piece = text.slice(index, Math.max(index + 1, matchEnd(WORD, text, index)));
      valuesBegan ||= VALUES_FOLLOW.test(piece);
      keep(piece, index + piece.length);
    }
  }
  return kept.trim();
}

/** A statement without its literals and comments. Of a command in another language, only the verb is kept. */
export function maskSql(pass: Pass, statement: string): string {
  const stripped = withoutLiterals(statement.slice(0, MAX_READ_CHARS));
  // Pair rules would take the placeholder or the column in `password = ?` for a value.
  if (STATEMENT.test(stripped)) return keepText(pass, stripped, MAX_SQL_CHARS, "forms");
  const verb = /^[A-Za-z_.]{1,32}(?![\w@-])/.exec(stripped)?.[0] ?? "";
  return verb === stripped ? verb : `${verb} ?`.trim();
}
