import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { LedgerFormatError, notesInFile, VerifierKey } from "@tooltrail/ledger";
import { CommandError, EXIT } from "../exit.ts";

/** What an auditor has kept: a public key, and signed notes. */

const MAX_FILE_BYTES = 16 * 1024 ** 2;

function reading<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (cause instanceof LedgerFormatError)
      throw new CommandError(EXIT.wrongInput, `${path}: ${message}`, { cause });
    if (code === undefined) throw cause;
    const problem =
      code === "ERR_ENCODING_INVALID_ENCODED_DATA"
        ? "is not UTF-8 text. Save it as UTF-8"
        : `cannot be read (${code}). Check its path and permissions`;
    throw new CommandError(EXIT.wrongInput, `${path} ${problem}.`, { cause });
  }
}

function textOf(path: string): string {
  if (statSync(path).size > MAX_FILE_BYTES)
    throw new LedgerFormatError("It is larger than 16 MiB. Check that it is the right file.");
  return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
}

export const readPublicKey = (path: string): VerifierKey =>
  reading(path, () => VerifierKey.parse(textOf(path)));

function filesAt(path: string): string[] {
  if (!statSync(path).isDirectory()) return [path];
  const names = readdirSync(path, { recursive: true, encoding: "utf8" }).filter((name) =>
    /(^|[\\/])[^.\\/][^\\/]*\.note$/.test(name),
  );
  if (names.length === 0)
    throw new LedgerFormatError("The folder holds no .note files. Name the files themselves.");
  return names.map((name) => join(path, name));
}

export function readNotes(path: string): { text: string; source: string }[] {
  return reading(path, () => filesAt(path)).flatMap((file) =>
    reading(file, () => notesInFile(textOf(file))).map((text) => ({ text, source: path })),
  );
}
