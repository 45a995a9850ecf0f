const TWO_TO_32 = 2 ** 32;

/** A nested message's length is written as a padded varint, so that it can be filled in afterwards. */
const PADDED_LENGTH_BYTES = 4;

export function varintSize(value: number): number {
  let size = 1;
  for (let rest = value; rest >= 128; rest = Math.floor(rest / 128)) size++;
  return size;
}

/** Protobuf output into one reusable buffer. A `tag` is the field number times 8 plus the wire type. */
export class ProtoWriter {
  buffer: Buffer;
  length = 0;

  constructor(initialBytes = 4096) {
    this.buffer = Buffer.allocUnsafe(initialBytes);
  }

  reserve(bytes: number): void {
    if (this.length + bytes <= this.buffer.length) return;
    const larger = Buffer.allocUnsafe(Math.max(this.length + bytes, this.buffer.length * 2));
    this.buffer.copy(larger, 0, 0, this.length);
    this.buffer = larger;
  }

  /** For whole numbers from 0 to 2^53. */
  varint(value: number): void {
    this.reserve(8);
    let rest = value;
    while (rest >= 128) {
      this.buffer[this.length++] = (rest % 128) | 128;
      rest = Math.floor(rest / 128);
    }
    this.buffer[this.length++] = rest;
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.buffer.set(bytes, this.length);
    this.length += bytes.length;
  }

  number(tag: number, value: number): void {
    this.varint(tag);
    this.varint(value);
  }

  double(tag: number, value: number): void {
    this.varint(tag);
    this.reserve(8);
    this.length = this.buffer.writeDoubleLE(value, this.length);
  }

  /** A lone surrogate becomes U+FFFD, so the output is always valid UTF-8. */
  string(tag: number, value: string, bytes = Buffer.byteLength(value)): void {
    this.number(tag, bytes);
    this.reserve(bytes);
    this.length += this.buffer.write(value, this.length);
  }

  /** Writes nothing for an empty id. */
  hex(tag: number, value: string): void {
    if (value === "") return;
    const bytes = value.length >> 1;
    this.number(tag, bytes);
    this.reserve(bytes);
    for (let at = 0; at < value.length; at += 2) {
      this.buffer[this.length++] = (nibble(value.charCodeAt(at)) << 4) | nibble(value.charCodeAt(at + 1));
    }
  }

  /** Nanoseconds pass 2^53, so the two halves are scaled apart. */
  time(tag: number, epochUs: number): void {
    this.varint(tag);
    this.reserve(8);
    const lowNs = (epochUs % TWO_TO_32) * 1000;
    const highNs = Math.floor(epochUs / TWO_TO_32) * 1000 + Math.floor(lowNs / TWO_TO_32);
    this.buffer.writeUInt32LE(lowNs % TWO_TO_32, this.length);
    this.length = this.buffer.writeUInt32LE(highNs, this.length + 4);
  }

  /** Opens a nested message of up to 256 MiB. Pass the result to `end`. */
  begin(tag: number): number {
    this.varint(tag);
    this.reserve(PADDED_LENGTH_BYTES);
    this.length += PADDED_LENGTH_BYTES;
    return this.length;
  }

  end(start: number): void {
    const size = this.length - start;
    this.buffer[start - 4] = (size & 127) | 128;
    this.buffer[start - 3] = ((size >> 7) & 127) | 128;
    this.buffer[start - 2] = ((size >> 14) & 127) | 128;
    this.buffer[start - 1] = size >> 21;
  }

  /** A copy that outlives the next write. */
  copy(start = 0): Buffer {
    const copy = Buffer.allocUnsafe(this.length - start);
    this.buffer.copy(copy, 0, start, this.length);
    return copy;
  }
}

function nibble(lowercaseHexCode: number): number {
  return lowercaseHexCode - (lowercaseHexCode > 57 ? 87 : 48);
}
