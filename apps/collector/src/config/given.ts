import { readFileSync, statSync } from "node:fs";
import type { Spelling } from "./settings.ts";

/** A setting as one source gave it, not yet checked. */
export interface Given {
  spelling: Spelling;
  text: string;
  /** Its variable, its flag, or its file, line and key. */
  place: string;
}

/** The message is one line that names the place, the cause and the cure, and never quotes a value. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
}

const MAX_FILE_BYTES = 1024 * 1024;

/** `subject` stands for the path, which may be a secret that was put in the wrong variable. */
export function readText(path: string, subject: string): string {
  try {
    if (statSync(path).size <= MAX_FILE_BYTES)
      return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new ConfigError(
      code === "ERR_ENCODING_INVALID_ENCODED_DATA"
        ? `${subject} is not UTF-8 text. Save it as UTF-8.`
        : `${subject} cannot be read (${code}). Check its path and permissions.`,
    );
  }
  throw new ConfigError(`${subject} is larger than 1 MiB. Check that it is the right file.`);
}
