import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Fail, failAt } from "./policy-error.ts";

const MAX_FILE_MIB = 4;

// The byte-order mark stays in the text, so that the text's digest is the file's.
const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export function readText(file: string): string {
  const fail: Fail = failAt(file, 1);
  const attempt = <Result>(step: () => Result): Result => {
    try {
      return step();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ENOENT" || code === "ENOTDIR") {
        fail(`there is no file at ${resolve(file)}`, "Create it, or correct the path");
      }
      if (code === "ERR_ENCODING_INVALID_ENCODED_DATA")
        fail("the file is not UTF-8 text", "Save it as UTF-8");
      fail(`the file cannot be read (${code})`, "Check its path and permissions");
    }
  };

  const stats = attempt(() => statSync(file));
  if (!stats.isFile()) {
    fail(`this is ${stats.isDirectory() ? "a folder" : "not a regular file"}`, "Name a YAML or JSON file");
  }
  if (stats.size > MAX_FILE_MIB * 2 ** 20) {
    fail(`the file is larger than ${MAX_FILE_MIB} MiB`, "Split its rules over several files");
  }
  return attempt(() => utf8.decode(readFileSync(file)));
}
