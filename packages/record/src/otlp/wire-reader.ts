import { exactInteger } from "./model.ts";

export const VARINT = 0;
export const FIXED64 = 1;
export const DELIMITED = 2;
const FIXED32 = 5;

const CACHE_SLOTS = 1024;
const MAX_CACHED_BYTES = 96;

/** The methods behind `toString`, which spends as long choosing one as they spend on a short string. */
interface SlicingBuffer extends Buffer {
  utf8Slice(start: number, end: number): string;
  hexSlice(start: number, end: number): string;
}

/**
 * Reads protobuf fields. A fault sets `damaged` and skips the rest of the innermost message, so it
 * costs neither the messages around it nor the time of an exception.
 */
export class WireReader {
  position = 0;
  /** Where the innermost message ends. */
  end: number;
  damaged = false;
  private readonly bytes: SlicingBuffer;
  private readonly view: DataView;
  // Keys and most values repeat in a batch, and comparing bytes is several times cheaper than making a string.
  private readonly cachedText: string[] = new Array(CACHE_SLOTS).fill("");
  private readonly cachedRange = new Int32Array(CACHE_SLOTS * 2);

  constructor(bytes: Buffer) {
    this.bytes = bytes as SlicingBuffer;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.end = bytes.length;
  }

  /** The next field's number and wire type, or 0 at the end of the message. */
  tag(): number {
    if (this.position >= this.end) return 0;
    const tag = this.varint();
    return tag >= 8 && tag <= 0xffffffff ? tag : this.fail();
  }

  /** Narrows reading to the message that follows. Give the result to `leave`. */
  enter(): number {
    const outerEnd = this.end;
    const length = this.length();
    this.end = this.position + length;
    return outerEnd;
  }

  leave(outerEnd: number): void {
    this.position = this.end;
    this.end = outerEnd;
  }

  skip(tag: number): void {
    const wireType = tag & 7;
    if (wireType === VARINT) this.varint();
    else if (wireType === DELIMITED) this.skipBytes();
    else if (wireType === FIXED64) this.advance(8);
    else if (wireType === FIXED32) this.advance(4);
    else this.fail();
  }

  /** Returns how many there were. */
  skipBytes(): number {
    const length = this.length();
    this.position += length;
    return length;
  }

  /** Unsigned, and exact up to 2^53. */
  varint(): number {
    if (this.position < this.end) {
      const byte = this.bytes[this.position] as number;
      if (byte < 0x80) {
        this.position++;
        return byte;
      }
    }
    return this.longVarint();
  }

  int64(): number | string {
    const start = this.position;
    const unsigned = this.varint();
    if (unsigned <= Number.MAX_SAFE_INTEGER) return unsigned;
    let bits = 0n;
    for (let at = this.position - 1; at >= start; at--) {
      bits = (bits << 7n) | BigInt((this.bytes[at] as number) & 0x7f);
    }
    return exactInteger(BigInt.asIntN(64, bits));
  }

  double(): number {
    return this.advance(8) ? this.view.getFloat64(this.position - 8, true) : 0;
  }

  /** Reads fixed64 nanoseconds. 2^32 is split as 4294967 × 1000 + 296, so that no step passes 2^53. */
  microseconds(): number {
    if (!this.advance(8)) return 0;
    const low = this.view.getUint32(this.position - 8, true);
    const high = this.view.getUint32(this.position - 4, true);
    return high * 4294967 + Math.floor((high * 296 + low) / 1000);
  }

  /** Lowercase hex, or empty unless it has `size` bytes and they are not all zero. */
  id(size: number): string {
    if (this.skipBytes() !== size) return "";
    const start = this.position - size;
    for (let at = start; at < this.position; at++) {
      if (this.bytes[at] !== 0) return this.bytes.hexSlice(start, this.position);
    }
    return "";
  }

  /** Invalid UTF-8 becomes U+FFFD. */
  string(): string {
    const length = this.skipBytes();
    const end = this.position;
    const start = end - length;
    if (length === 0) return "";
    if (length > MAX_CACHED_BYTES) return this.bytes.utf8Slice(start, end);

    const slot = this.slotOf(start, length);
    const range = this.cachedRange;
    if (range[slot * 2 + 1] === length && this.sameBytes(range[slot * 2] as number, start, length)) {
      return this.cachedText[slot] as string;
    }
    const text = this.bytes.utf8Slice(start, end);
    range[slot * 2] = start;
    range[slot * 2 + 1] = length;
    this.cachedText[slot] = text;
    return text;
  }

  private slotOf(start: number, length: number): number {
    const { view } = this;
    const sample =
      length < 4
        ? view.getUint8(start) | (view.getUint8(start + length - 1) << 8)
        : Math.imul(view.getInt32(start + ((length - 4) >> 1), true), 31) ^
          view.getInt32(start + length - 4, false);
    return Math.imul(sample ^ (length << 16), 0x9e3779b1) >>> 22;
  }

  private sameBytes(first: number, second: number, length: number): boolean {
    const { view } = this;
    if (length < 4) {
      for (let offset = 0; offset < length; offset++) {
        if (view.getUint8(first + offset) !== view.getUint8(second + offset)) return false;
      }
      return true;
    }
    const last = length - 4;
    for (let offset = 0; offset < last; offset += 4) {
      if (view.getInt32(first + offset, true) !== view.getInt32(second + offset, true)) return false;
    }
    return view.getInt32(first + last, true) === view.getInt32(second + last, true);
  }

  private length(): number {
    const length = this.varint();
    return length <= this.end - this.position ? length | 0 : this.fail();
  }

  private longVarint(): number {
    const stop = Math.min(this.end, this.position + 10);
    let value = 0;
    for (let scale = 1; this.position < stop; scale *= 128) {
      const byte = this.bytes[this.position++] as number;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
    return this.fail();
  }

  private advance(length: number): boolean {
    if (length > this.end - this.position) {
      this.fail();
      return false;
    }
    this.position += length;
    return true;
  }

  private fail(): 0 {
    this.damaged = true;
    this.position = this.end;
    return 0;
  }
}
