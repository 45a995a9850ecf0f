import { FIELD_LIST, type Field, type FieldName, type Row } from "../fields.ts";

type Columns = readonly { name: FieldName; type: Field["type"]; bytes: number }[];

export const ALL_COLUMNS: Columns = FIELD_LIST.map(([name, { type, bytes = 0 }]) => ({ name, type, bytes }));

const ADDED_BY_COLLECTOR: FieldName[] = ["shard", "index", "salt", "sealedAt", "receivedAt", "ingestKeyId"];
const CONTENT = ALL_COLUMNS.filter(({ name }) => !ADDED_BY_COLLECTOR.includes(name));

export const ENCODED_FIELDS = ALL_COLUMNS.map(({ name }) => name);
export const CONTENT_FIELDS = CONTENT.map(({ name }) => name);

/**
 * The one canonical encoding of rows: ClickHouse's RowBinary, with the fields in the record's order.
 * `extraCount` adds one more column, for a table that holds more than the record. `onRow` is
 * lent each row's own bytes.
 */
export function encodeRows(
  rows: readonly Row[],
  extraCount?: number,
  onRow?: (bytes: Uint8Array) => void,
): Uint8Array {
  const output = new Output(rows.length * 640);
  for (const row of rows) {
    const start = output.length;
    output.row(row, ALL_COLUMNS);
    onRow?.(output.bytes(start));
    if (extraCount !== undefined) output.uint64(extraCount);
  }
  return output.bytes();
}

/** The same encoding of only what the sender said, which a resend repeats byte for byte. */
export function encodeContent(row: Row): Uint8Array {
  const output = new Output(1024);
  output.row(row, CONTENT);
  return output.bytes();
}

/** Below this length a loop beats the call into Node's UTF-8 encoder. */
const SHORT_TEXT = 40;

class Output {
  #buffer: Buffer;
  #end = 0;

  constructor(expectedBytes: number) {
    this.#buffer = Buffer.allocUnsafe(expectedBytes);
  }

  get length(): number {
    return this.#end;
  }

  bytes(start = 0): Uint8Array {
    return new Uint8Array(this.#buffer.buffer, this.#buffer.byteOffset + start, this.#end - start);
  }

  row(row: Row, columns: Columns): void {
    for (const { name, type, bytes } of columns) {
      const value = row[name];
      if (type === "label" || type === "text") this.#text(value as string);
      else if (type === "count" || type === "time") this.uint64(value as number);
      else if (type === "hex") this.#hex(value as string, bytes);
      else if (type === "flag") this.#varint(value ? 1 : 0);
      else this.#list(value as readonly string[]);
    }
  }

  #reserve(bytes: number): Buffer {
    if (this.#end + bytes > this.#buffer.length) {
      const larger = Buffer.allocUnsafe(2 * (this.#end + bytes));
      this.#buffer.copy(larger, 0, 0, this.#end);
      this.#buffer = larger;
    }
    return this.#buffer;
  }

  #varint(value: number): void {
    const buffer = this.#reserve(5);
    let rest = value;
    for (; rest > 127; rest >>>= 7) buffer[this.#end++] = (rest & 127) | 128;
    buffer[this.#end++] = rest;
  }

  uint64(value: number): void {
    const buffer = this.#reserve(8);
    buffer.writeInt32LE(value | 0, this.#end);
    this.#end = buffer.writeInt32LE((value / 2 ** 32) | 0, this.#end + 4);
  }

  #hex(value: string, bytes: number): void {
    const buffer = this.#reserve(bytes);
    const end = this.#end + bytes;
    const written = value === "" ? 0 : buffer.write(value, this.#end, bytes, "hex");
    for (let at = this.#end + written; at < end; at++) buffer[at] = 0;
    this.#end = end;
  }

  #list(items: readonly string[]): void {
    this.#varint(items.length);
    for (const item of items) this.#text(item);
  }

  #text(value: string): void {
    if (value.length < SHORT_TEXT && this.#shortAscii(value)) return;
    const length = Buffer.byteLength(value);
    this.#varint(length);
    this.#end += this.#reserve(length).write(value, this.#end);
  }

  #shortAscii(value: string): boolean {
    const buffer = this.#reserve(SHORT_TEXT);
    let at = this.#end;
    buffer[at++] = value.length;
    for (let position = 0; position < value.length; position++) {
      const code = value.charCodeAt(position);
      if (code > 127) return false;
      buffer[at++] = code;
    }
    this.#end = at;
    return true;
  }
}
