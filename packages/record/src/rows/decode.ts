import type { Row } from "../fields.ts";
import { ALL_COLUMNS } from "./encode.ts";
import { blankRow } from "./row.ts";

/** The inverse of `encodeRows`. Throws a `RangeError` for bytes that are not whole rows. */
export function decodeRows(bytes: Uint8Array): Row[] {
  const input = new Input(bytes);
  const rows: Row[] = [];
  while (!input.done) rows.push(input.row());
  return rows;
}

class Input {
  readonly #buffer: Buffer;
  #at = 0;
  /** Neighbouring rows mostly share their labels, and comparing bytes is cheaper than making a string. */
  readonly #lastLabels = ALL_COLUMNS.map(() => ({ start: 0, length: 0, text: "" }));

  constructor(bytes: Uint8Array) {
    this.#buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get done(): boolean {
    return this.#at === this.#buffer.length;
  }

  row(): Row {
    const row: Record<string, unknown> = blankRow();
    let position = 0;
    for (const { name, type, bytes } of ALL_COLUMNS) {
      let value: unknown;
      if (type === "label") value = this.#label(position);
      else if (type === "text") value = this.#text();
      else if (type === "count" || type === "time") value = this.#uint64();
      else if (type === "hex") value = this.#hex(bytes);
      else if (type === "flag") value = this.#varint() !== 0;
      else value = this.#list();
      if (value) row[name] = value;
      position++;
    }
    return row as Row;
  }

  /** Returns where the skipped bytes begin. */
  #skip(length: number): number {
    const start = this.#at;
    this.#at += length;
    if (this.#at > this.#buffer.length) throw new RangeError("The last row is cut short");
    return start;
  }

  #varint(): number {
    let value = 0;
    for (let shift = 0; shift < 28; shift += 7) {
      const byte = this.#buffer[this.#skip(1)] as number;
      value |= (byte & 127) << shift;
      if (byte < 128) return value;
    }
    throw new RangeError("A length is too large");
  }

  #uint64(): number {
    const start = this.#skip(8);
    const value = this.#buffer.readUInt32LE(start) + this.#buffer.readUInt32LE(start + 4) * 2 ** 32;
    if (value > 2 ** 53) throw new RangeError("A number is too large");
    return value;
  }

  #hex(bytes: number): string {
    const start = this.#skip(bytes);
    for (let at = start; at < this.#at; at++)
      if (this.#buffer[at] !== 0) return this.#buffer.toString("hex", start, this.#at);
    return "";
  }

  #text(): string {
    const length = this.#varint();
    return length === 0 ? "" : this.#buffer.toString("utf8", this.#skip(length), this.#at);
  }

  #label(position: number): string {
    const length = this.#varint();
    const last = this.#lastLabels[position];
    if (length === 0 || !last) return "";
    const buffer = this.#buffer;
    const start = this.#skip(length);
    let same = 0;
    if (length === last.length)
      while (same < length && buffer[start + same] === buffer[last.start + same]) same++;
    if (same < length) {
      last.start = start;
      last.length = length;
      last.text = buffer.toString("utf8", start, this.#at);
    }
    return last.text;
  }

  #list(): string[] | undefined {
    const length = this.#varint();
    if (length === 0) return undefined;
    const items: string[] = [];
    while (items.length < length) items.push(this.#text());
    return items;
  }
}
