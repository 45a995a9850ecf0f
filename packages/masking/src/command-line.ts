/// <reference lib="es2024.string" />
import { MAX_ARGUMENTS } from "./limits.ts";
import { isMarker, moreMarker, SECRET } from "./markers.ts";
import type { Pass } from "./pass.ts";
import { keepField, keepScanned } from "./strings.ts";

const OPTION = /^(--?[A-Za-z][\w.-]{0,63}|[A-Za-z_][\w.]{0,63})=/;
const FLAG = /^(?:--(?:[A-Za-z][\w.-]{0,63})?|-[A-Za-z]|-[a-z][a-z-]{1,15}|-)$/;
const HEADER = /^([A-Za-z][\w-]{0,63}): */;
/** A subcommand, a module or a package, with its version. */
const PROGRAM_WORD = /^@?[a-z][a-z_-]*\d?(?:[./:][a-z][a-z\d_-]*)*(?:(?:@|==|:)[\w.^~-]{1,24})?$/;
/** Flags that take a credential, though their names would be harmless as keys. */
const SECRET_FLAG = /^--?(?:p|P|k|key|u|user|a)$/;
const PORTS = /^(?:\d{2,5}|(?:[\d.]+:)?\d{2,5}:\d{2,5})$/;

function maskValue(pass: Pass, value: string, name: string): string {
  if (value === "" || isMarker(value)) return value;
  const key = pass.rules.key(name.replace(/^-+/, ""));
  const isSecret =
    SECRET_FLAG.test(name) && !(name === "-p" && PORTS.test(value)) && !/\.(?:py|pem|json)$/.test(value);
  const valueClass = key.valueClass || (isSecret ? SECRET : "");
  if (valueClass !== "") return pass.mask(valueClass, value);
  const isProgramWord = value.length <= 128 && PROGRAM_WORD.test(value);
  return keepField(pass, value, isProgramWord ? "technical" : key.role) ?? pass.withhold(value);
}

function maskArgument(pass: Pass, argument: string, flag: string): string {
  const takesSecret = flag.startsWith("--") && pass.rules.classOfKey(flag) !== "";
  if (FLAG.test(argument))
    return /^-p./.test(argument) && !/^-p(?:ort|ath|rofile|ass\w*)$/.test(argument)
      ? `-p${maskValue(pass, argument.slice(2), "-p")}`
      : keepScanned(pass, argument);
  if (takesSecret || SECRET_FLAG.test(flag)) return maskValue(pass, argument, flag);
  const named = OPTION.exec(argument) ?? (/^(?:-H|--headers?)$/.test(flag) ? HEADER.exec(argument) : null);
  if (named !== null)
    return keepScanned(pass, named[0]) + maskValue(pass, argument.slice(named[0].length), named[1] ?? "");
  // A value stuck to its flag, as in `-psecret` or `-Xmx2g`.
  if (/^-[A-Za-z]/.test(argument))
    return argument.slice(0, 2) + maskValue(pass, argument.slice(2), argument.slice(0, 2));
  return maskValue(pass, argument, flag);
}

/** Keeps the program, its flags and what the `fields` level would keep of their values. */
export function maskCommandLine(pass: Pass, argv: readonly unknown[]): string[] {
  const words = argv.slice(0, MAX_ARGUMENTS).map(String);
  const masked = words.map((argument, index) => {
    if (index === 0 && /^[\w.-]{1,64}$/.test(argument)) return keepScanned(pass, argument);
    const previous = words[index - 1] ?? "";
    return maskArgument(pass, argument, FLAG.test(previous) ? previous : "").toWellFormed();
  });
  if (argv.length > MAX_ARGUMENTS) masked.push(moreMarker(argv.length - MAX_ARGUMENTS));
  return masked;
}
