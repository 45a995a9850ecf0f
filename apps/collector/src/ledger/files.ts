import { randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";

/** Under its own name the file is always whole, even after a power cut. */
export async function replaceFile(path: string, text: string, mode: number): Promise<void> {
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  await mkdir(dirname(path), { recursive: true });
  try {
    await writeFile(partial, text, { mode, flush: true });
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

export function orIfAbsent<Fallback>(fallback: Fallback): (error: NodeJS.ErrnoException) => Fallback {
  return (error) => {
    if (error.code !== "ENOENT") throw error;
    return fallback;
  };
}

export const readIfThere = (path: string): Promise<string | undefined> =>
  readFile(path, "utf8").catch(orIfAbsent(undefined));
