import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, type Sandbox } from "./sandbox.ts";

/** The name and bytes of every file below a folder, as one text to search. */
export function textOfFiles(folder: string): string {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => `${name}\n${readFileSync(join(parentPath, name), "latin1")}`)
    .join("\n");
}

/** The rows of a stopped collector. Its files are compressed, so searching those proves nothing. */
export async function textOfStore(sandbox: Sandbox, stateFolder: string): Promise<string> {
  const script = join(ROOT, "test/support/dump-store.js");
  const { status, stdout, stderr } = await sandbox.start([
    process.execPath,
    script,
    join(stateFolder, "data"),
  ]).ended;
  if (status !== 0) throw new Error(`The store could not be dumped: ${stderr}`);
  return stdout;
}
