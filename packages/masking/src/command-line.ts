/// <reference lib="es2024.string" />

import { isProse } from "./identifiers.ts";
import { MAX_ARGUMENTS, MAX_CONTENT_CHARS, MAX_IDENTIFIER_CHARS } from "./limits.ts";
import { isMarker, moreMarker, SECRET } from "./markers.ts";
import type { Pass } from "./pass.ts";
import { keepField, keepScanned } from "./strings.ts";
import { wordsOf } from "./words.ts";

const OPTION = /^(--?[A-Za-z][\w.-]{0,63}|[A-Za-z_][\w.]{0,63})=/;
/** `-psecret` is a flag with its value, unlike the few long flags that start alike. */
const FLAG =
  /^(?:--(?:[A-Za-z][\w.-]{0,63})?|-[A-Za-z]?|-[a-oq-z][a-z-]{1,15}|-p(?:ort|ath|rofile|ass(?:word)?))$/;
const HEADER = /^([A-Za-z][\w-]{0,63}): */;
/** A subcommand, a module or a package, with its version. */
const PROGRAM_WORD =
  /^@?(?:python\d|[a-z]{1,3}\d|[a-z][a-z_-]*)(?:[./][a-z][a-z\d_-]*)*(?:(?:@|==|:)(?:latest|[v^~]?\d[\d.]{0,16}))?$/;
const MAX_PROGRAM_WORDS = 8;
const VARIABLE_NAME = /^[A-Z]{2,16}(?:_[A-Z]{2,16}){1,5}$/;
/** Flags that often take a credential, though their names would be harmless as keys. */
const SECRET_FLAG = /^--?(?:p|P|k|key|u|user|a)$/;
/** What those flags take in other programs: a port, a path or a script. */
const OTHER_USE = /^(?:\d{2,5}(?::\d{2,5})?|\.{0,2}\/\w+\/[\w./-]*|[\w./-]+\.(?:py|pem|json))$/;

function maskValue(pass: Pass, value: string, name: string): string {
  if (value === "" || isMarker(value)) return value;
  const key = pass.rules.key(name.replace(/^-+/, ""));
  const isShort = value.length <= MAX_IDENTIFIER_CHARS;
  const isSecret = SECRET_FLAG.test(name) && !(isShort && OTHER_USE.test(value));
  const valueClass = key.valueClass || (isSecret ? SECRET : "");
  if (valueClass !== "") return pass.mask(valueClass, value);
  if ((name === "-e" || name === "--env") && VARIABLE_NAME.test(value)) return keepScanned(pass, value);
  if (isShort && PROGRAM_WORD.test(value) && !isProse(wordsOf(value), MAX_PROGRAM_WORDS))
    return keepScanned(pass, value);
  return keepField(pass, value, key.role) ?? pass.withhold(value);
}

/** `flag` is the flag before the argument, or "". */
function maskArgument(pass: Pass, argument: string, flag: string): string {
  // A password may start with a dash.
  const takesSecret = flag.length > 2 && pass.rules.classOfKey(flag) !== "" && !argument.startsWith("--");
  if (!takesSecret && FLAG.test(argument)) return keepScanned(pass, argument);
  if (takesSecret || SECRET_FLAG.test(flag)) return maskValue(pass, argument, flag);
  const named = OPTION.exec(argument) ?? (/^(?:-H|--headers?)$/.test(flag) ? HEADER.exec(argument) : null);
  const prefix = named?.[0] ?? (/^-[A-Za-z]/.test(argument) ? argument.slice(0, 2) : "");
  return (
    keepScanned(pass, prefix) + maskValue(pass, argument.slice(prefix.length), named?.[1] ?? (prefix || flag))
  );
}

/** Keeps the program, its flags and subcommands, and what the `fields` level would keep of other values. */
export function maskCommandLine(pass: Pass, argv: readonly unknown[]): string[] {
  const masked: string[] = [];
  let chars = 0;
  let flag = "";
  for (const item of argv.slice(0, MAX_ARGUMENTS)) {
    const argument = String(item);
    const isProgram = masked.length === 0 && /^[\w.-]{1,64}$/.test(argument);
    const word = isProgram ? keepScanned(pass, argument) : maskArgument(pass, argument, flag).toWellFormed();
    masked.push(word);
    flag = FLAG.test(argument) ? argument : "";
    chars += word.length;
    if (chars > MAX_CONTENT_CHARS) break;
  }
  if (masked.length < argv.length) masked.push(moreMarker(argv.length - masked.length));
  return masked;
}
