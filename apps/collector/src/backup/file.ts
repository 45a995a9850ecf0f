import type { FileHandle } from "node:fs/promises";
import { promisify } from "node:util";
import { deflate, inflate } from "node:zlib";
import type { Row } from "@tooltrail/record";
import { decodeRows, ENCODED_FIELDS, encodeRows } from "@tooltrail/record/rows";
import { z } from "zod";
import { StartupError } from "../startup-error.ts";
import { LEDGER_TABLES, type LedgerTable } from "../store/ledger/tables.ts";

/**
 * A backup is this line and then frames, each a 4-byte length and that many bytes of zlib data, which
 * carries its own checksum. The first frame is the contents as JSON; each of the others starts
 * with a line that names its table, and the last says how many came before it.
 */
const SIGNATURE = "tooltrail backup ";
const FIRST_LINE = `${SIGNATURE}1\n`;

const MAX_FRAME_BYTES = 512 * 1024 ** 2;

const whole = z.int().nonnegative();
const contentsSchema = z.object({
  fields: z.array(z.string()),
  shards: z.array(z.object({ shard: whole, head: whole, logOffset: whole })),
});

/** Where each shard ends. */
export type ShardEnds = z.infer<typeof contentsSchema>["shards"];

async function frame(bytes: Uint8Array): Promise<Buffer> {
  const body = await promisify(deflate)(bytes, { level: 3 });
  const length = Buffer.alloc(4);
  length.writeUInt32LE(body.length);
  return Buffer.concat([length, body]);
}

export type Page = { table: "records"; rows: Row[] } | { table: LedgerTable; bytes: Uint8Array };

export async function* backupBytes(shards: ShardEnds, pages: AsyncIterable<Page>): AsyncGenerator<Buffer> {
  yield Buffer.from(FIRST_LINE);
  yield frame(Buffer.from(JSON.stringify({ fields: ENCODED_FIELDS, shards })));
  let count = 0;
  for await (const page of pages) {
    yield frame(
      Buffer.concat([Buffer.from(`${page.table}\n`), "rows" in page ? encodeRows(page.rows) : page.bytes]),
    );
    count++;
  }
  yield frame(Buffer.from(`end\n${count}`));
}

function parsePage(bytes: Buffer): Page | { table: "end"; count: number } {
  const lineEnd = bytes.indexOf("\n");
  const [name, body] = [bytes.toString("utf8", 0, lineEnd), bytes.subarray(lineEnd + 1)];
  if (name === "end") return { table: name, count: Number(String(body)) };
  return name === "records"
    ? { table: name, rows: decodeRows(body) }
    : { table: z.enum(LEDGER_TABLES).parse(name), bytes: body };
}

export async function readBackup(
  file: FileHandle,
  path: string,
): Promise<{ shards: ShardEnds; pages: AsyncIterable<Page> }> {
  /** Shorter than asked for only at the file's end. */
  async function take(length: number): Promise<Buffer> {
    const buffer = Buffer.allocUnsafe(length);
    let filled = 0;
    for (let last = 1; filled < length && last > 0; filled += last)
      last = (await file.read(buffer, filled, length - filled, null)).bytesRead;
    return buffer.subarray(0, filled);
  }

  async function nextFrame<Result>(parse: (bytes: Buffer) => Result): Promise<Result | undefined> {
    const prefix = await take(4);
    if (prefix.length === 0) return undefined;
    try {
      if (prefix.readUInt32LE() > MAX_FRAME_BYTES) throw new RangeError("A frame is too long");
      const body = await take(prefix.readUInt32LE());
      return parse(await promisify(inflate)(body, { maxOutputLength: MAX_FRAME_BYTES }));
    } catch (cause) {
      throw damaged(path, cause);
    }
  }

  const firstLine = String(await take(FIRST_LINE.length));
  if (!firstLine.startsWith(SIGNATURE))
    throw new StartupError(
      `${path} is not a Tooltrail backup. If it was compressed or archived, unpack it first.`,
    );
  const otherVersion = new StartupError(
    `${path} was made by another version of Tooltrail. Restore it with that one.`,
  );
  if (firstLine !== FIRST_LINE) throw /\d[\d\n]$/.test(firstLine) ? otherVersion : damaged(path);
  const contents = await nextFrame((bytes) => contentsSchema.parse(JSON.parse(String(bytes))));
  if (!contents) throw damaged(path);
  if (String(contents.fields) !== String(ENCODED_FIELDS)) throw otherVersion;

  async function* pages(): AsyncGenerator<Page> {
    for (let count = 0; ; count++) {
      const page = await nextFrame(parsePage);
      if (page?.table === "end" && page.count === count && (await take(1)).length === 0) return;
      if (!page || page.table === "end") throw damaged(path);
      yield page;
    }
  }
  return { shards: contents.shards, pages: pages() };
}

const damaged = (path: string, cause?: unknown): StartupError =>
  new StartupError(
    `${path} is damaged or cut short. Rows before the damage were restored; restore a whole copy to add the rest.`,
    { cause },
  );
