import { closeSync, existsSync, openSync, readSync, rmSync, statSync, writeSync } from "node:fs";
import { PRIVATE_FILE_MODE } from "../state-folder.ts";
import { errorCode } from "../warn.ts";

export const SEGMENT_SUFFIX = ".segment";

/** A run of frames, appended at one end and shipped from the other. */
export interface Segment {
  readonly onDisk: boolean;
  bytes: number;
  shippedBytes: number;
  /** Throws unless the whole frame was kept. */
  append(frame: Buffer, length: number): void;
  /** Gives fewer bytes than asked for if they are gone. */
  read(offset: number, length: number): Buffer;
  /** Nothing more will be appended. */
  close(): void;
  remove(): void;
}

export class FileSegment implements Segment {
  readonly onDisk = true;
  bytes = 0;
  shippedBytes = 0;
  readonly #path: string;
  #descriptor: number | undefined;

  private constructor(path: string) {
    this.#path = path;
  }

  static create(path: string): FileSegment {
    const segment = new FileSegment(path);
    segment.#descriptor = openSync(path, "wx+", PRIVATE_FILE_MODE);
    return segment;
  }

  static existing(path: string): FileSegment {
    const segment = new FileSegment(path);
    segment.bytes = statSync(path).size;
    return segment;
  }

  append(frame: Buffer, length: number): void {
    // A short write means a full disk, and the next one throws the reason.
    for (let written = 0; written < length; ) {
      written += writeSync(this.#descriptor as number, frame, written, length - written);
    }
    this.bytes += length;
  }

  read(offset: number, length: number): Buffer {
    const bytes = Buffer.allocUnsafe(length);
    let descriptor = this.#descriptor;
    try {
      descriptor ??= openSync(this.#path, "r");
      return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset));
    } catch (error) {
      if (errorCode(error) === "ENOENT") return bytes.subarray(0, 0);
      throw error;
    } finally {
      if (descriptor !== undefined && descriptor !== this.#descriptor) closeSync(descriptor);
    }
  }

  close(): void {
    // If the file was taken from under us, the descriptor is the only way left to its records.
    if (existsSync(this.#path)) this.#release();
  }

  remove(): void {
    this.#release();
    rmSync(this.#path, { force: true });
  }

  #release(): void {
    const descriptor = this.#descriptor;
    this.#descriptor = undefined;
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** Stands in while the disk is full or unwritable. */
export class MemorySegment implements Segment {
  readonly onDisk = false;
  bytes = 0;
  shippedBytes = 0;
  #buffer = Buffer.allocUnsafe(16 * 1024);

  append(frame: Buffer, length: number): void {
    if (this.bytes + length > this.#buffer.length) {
      this.#buffer = Buffer.concat([this.#buffer.subarray(0, this.bytes)], (this.bytes + length) * 2);
    }
    this.bytes += frame.copy(this.#buffer, this.bytes, 0, length);
  }

  read(offset: number, length: number): Buffer {
    return this.#buffer.subarray(offset, offset + length);
  }

  close(): void {
    this.#buffer = Buffer.from(this.#buffer.subarray(0, this.bytes));
  }

  remove(): void {}
}
