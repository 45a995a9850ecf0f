import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { type FileHandle, open, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import type { Config } from "@tooltrail/collector/config";
import {
  EXPORT_CURSOR_HEADER,
  EXPORT_FILES,
  EXPORT_FORMATS,
  EXPORT_PATH,
  type ExportFormat,
} from "@tooltrail/record/api";
import { locate } from "../audit/client.ts";
import { counted, printable } from "../audit/words.ts";
import { CommandError, EXIT } from "../exit.ts";
import { printWarning } from "../settings.ts";

export interface ExportOptions {
  out: string;
  format?: ExportFormat;
  cursorFile?: string;
  json: boolean;
}

const refusal = (message: string, cause?: unknown): CommandError =>
  new CommandError(EXIT.wrongInput, message, { cause });

/** The last format that fits, since OCSF's extension ends in that of JSON Lines. */
const formatOf = (file: string): ExportFormat =>
  EXPORT_FORMATS.findLast((format) => file.toLowerCase().endsWith(`.${EXPORT_FILES[format].extension}`)) ??
  "bundle";

async function readCursor(file: string | undefined): Promise<string | undefined> {
  if (file === undefined) return undefined;
  return readFile(file, "utf8").then(
    (text) => text.trim() || undefined,
    (cause: NodeJS.ErrnoException) => {
      if (cause.code === "ENOENT") return undefined;
      throw refusal(`${file} cannot be read (${cause.code}). Check its permissions.`, cause);
    },
  );
}

/** Under its own name the file is always whole. */
async function writing(path: string, write: (file: FileHandle) => Promise<void>): Promise<void> {
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  const file = await open(partial, "wx", 0o600).catch((cause: NodeJS.ErrnoException) => {
    throw refusal(`${path} cannot be written (${cause.code}). Check its folder and permissions.`, cause);
  });
  try {
    await write(file)
      .then(() => file.sync())
      .finally(() => file.close());
    await rename(partial, path);
  } finally {
    await rm(partial, { force: true });
  }
}

async function ask(
  givenToken: string | undefined,
  query: URLSearchParams,
): Promise<{ body: AsyncIterable<Uint8Array>; cursor: string }> {
  const { url, token } = await locate(givenToken);
  const nobody = `No Tooltrail API answers at ${url}. Check the address, and that the collector runs.`;
  const response = await fetch(`${url}${EXPORT_PATH}?${query}`, {
    headers: { authorization: `Bearer ${token}` },
    redirect: "error",
  }).catch((cause: unknown) => {
    throw refusal(nobody, cause);
  });
  const cursor = response.headers.get(EXPORT_CURSOR_HEADER);
  if (response.ok && cursor && response.body) return { body: response.body, cursor };
  const { error = nobody } = (await response.json().catch(() => ({}))) as { error?: string };
  throw refusal(printable(error));
}

function brokenOff(cause: NodeJS.ErrnoException): never {
  const why = cause.syscall
    ? `It could not be written (${cause.code}).`
    : "The collector broke it off; its log has the cause.";
  throw new CommandError(EXIT.failed, `The export failed midway. ${why}`, { cause });
}

export async function exportRecords(
  { values, warnings }: Config,
  filters: [parameter: string, value: string][],
  { out, format = formatOf(out), cursorFile, json }: ExportOptions,
): Promise<void> {
  warnings.forEach(printWarning);
  const toStdout = out === "-";
  if (toStdout && format === "bundle" && process.stdout.isTTY)
    throw refusal("A bundle is not text. Give --out FILE, or another --format.");
  if (!toStdout && existsSync(out)) throw refusal(`${out} exists. Remove it, or choose another name.`);
  // An unset variable in a script must not widen the export to everything.
  if (filters.some(([parameter, value]) => parameter === "q" && value.trim() === ""))
    throw refusal("--search is empty. Give it a text, or leave it out.");
  const { workspace } = values;
  const after = await readCursor(cursorFile);
  const query = new URLSearchParams([
    ...Object.entries({ format, ...(after && { after }), ...(workspace !== undefined && { workspace }) }),
    ...filters,
  ]);

  let cursor = "";
  async function download(save: (body: AsyncIterable<Uint8Array>) => Promise<void>): Promise<void> {
    const answer = await ask(values.token, query);
    await save(answer.body).catch(brokenOff);
    cursor = answer.cursor;
  }
  const save = (): Promise<void> =>
    toStdout
      ? download((body) => pipeline(body, process.stdout, { end: false }))
      : writing(out, (file) => download((body) => writeFile(file, body)));
  // The cursor moves last, so that a failure repeats records and never skips any.
  await (cursorFile === undefined
    ? save()
    : writing(cursorFile, (file) => save().then(() => file.writeFile(`${cursor}\n`))));
  if (toStdout) return;

  const { size: bytes } = await stat(out);
  const advice = format === "bundle" ? " Check it with: tooltrail verify BUNDLE --key FILE" : "";
  console.log(
    json
      ? JSON.stringify({ file: out, format, bytes, cursor })
      : `Wrote ${out} (${EXPORT_FILES[format].label}, ${counted(bytes, "byte")}).${advice}`,
  );
}
