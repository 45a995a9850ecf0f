import { mkdirSync, renameSync, rmdirSync, utimesSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { monotonicMs } from "../clock.ts";
import { PRIVATE_FOLDER } from "../state-folder.ts";
import { errorCode, warnOnce } from "../warn.ts";
import type { Destination } from "./destination.ts";
import { RELEASED, thisOwner } from "./owner.ts";
import { FileSegment, MemorySegment, SEGMENT_SUFFIX, type Segment } from "./segments.ts";

const SEGMENT_BYTES = 4 * 1024 * 1024;
const MEMORY_BYTES = 16 * 1024 * 1024;
const DISK_RETRY_MS = 1_000;
/** Room past the cap for word of what the cap cost, and for the ends of calls that had begun. */
const DISK_RESERVE_BYTES = 16 * 1024 * 1024;
const MEMORY_RESERVE_BYTES = 1024 * 1024;

export interface SpoolOptions {
  destination: Destination;
  producer: string;
  maxBytes: number;
  /** The frames with which every segment begins. */
  opening(): Buffer;
}

/** One producer's segments: where each frame goes, within the journal's cap. */
export class Spool {
  /** Oldest first. */
  readonly segments: Segment[] = [];
  readonly #options: SpoolOptions;
  readonly #folder: string;
  #file: Segment | undefined;
  #fileOpeningBytes = 0;
  #memory: Segment | undefined;
  #fileCount = 0;
  #diskBytes = 0;
  #memoryBytes = 0;
  #othersBytes = 0;
  #retryDiskAtMs = 0;

  constructor(options: SpoolOptions) {
    this.#options = options;
    this.#folder = join(options.destination.folder, `${options.producer}.${thisOwner()}`);
  }

  get isShipped(): boolean {
    return this.segments.every((segment) => segment.shippedBytes === segment.bytes);
  }

  /** False if the frame was dropped. An `essential` one may use the reserve. */
  append(frame: Buffer, length: number, essential: boolean): boolean {
    if (this.appendToDisk(frame, length, essential)) return true;
    const roomBytes = Math.min(this.#options.maxBytes, MEMORY_BYTES) + (essential ? MEMORY_RESERVE_BYTES : 0);
    if (this.#memoryBytes + length > roomBytes) return false;
    if (!this.#memory || this.#memory.bytes > SEGMENT_BYTES) {
      this.#memory?.close();
      this.#memory = new MemorySegment();
      this.segments.push(this.#memory);
    }
    this.#memory.append(frame, length);
    this.#memoryBytes += length;
    return true;
  }

  appendToDisk(frame: Buffer, length: number, essential: boolean): boolean {
    const { maxBytes, destination } = this.#options;
    if (this.#othersBytes + this.#diskBytes + length > maxBytes + (essential ? DISK_RESERVE_BYTES : 0)) {
      warnOnce(
        "journal-full",
        `the journal in ${destination.journalRoot} is full, so new records wait in memory and then show as a gap. Start the collector, or raise journal.maxBytes.`,
      );
      return false;
    }
    if (!this.#file && monotonicMs() < this.#retryDiskAtMs) return false;
    try {
      const full = !this.#file || this.#file.bytes > SEGMENT_BYTES + this.#fileOpeningBytes * 2;
      (full ? this.#startFile() : (this.#file as Segment)).append(frame, length);
      this.#diskBytes += length;
      return true;
    } catch (error) {
      this.#leaveDisk(error);
      return false;
    }
  }

  /** Deletes what the collector has acknowledged. */
  discardShipped(): void {
    const file = this.#file;
    // A fresh segment takes over first: it is what tells a later reader that this producer died.
    if (file && file.shippedBytes === file.bytes && file.bytes > this.#fileOpeningBytes * 2) {
      this.#tryDisk(() => this.#startFile());
    }
    this.#discard((segment) => segment !== this.#file);
  }

  renewLease(): void {
    if (!this.#file) return;
    try {
      utimesSync(this.#folder, new Date(), new Date());
    } catch {
      // The folder was deleted, or claimed by someone who took this process for dead.
      this.#tryDisk(() => this.#startFile());
    }
  }

  /** The cap is on the whole journal, which other producers share. */
  async measureOthers(): Promise<void> {
    const root = this.#options.destination.journalRoot;
    let bytes = 0;
    for (const name of await readdir(root, { recursive: true }).catch(() => [])) {
      const path = join(root, name);
      if (!name.endsWith(SEGMENT_SUFFIX) || path.startsWith(this.#folder)) continue;
      bytes += (await stat(path).catch(() => undefined))?.size ?? 0;
    }
    this.#othersBytes = bytes;
  }

  /** Deletes the folder, or leaves what is unshipped to the next producer. Appending may resume. */
  release(): void {
    const { destination, producer } = this.#options;
    this.#closeFile();
    this.#discard(() => true);
    const unshipped = this.segments.filter((segment) => segment.onDisk);
    try {
      if (unshipped.length === 0) rmdirSync(this.#folder);
      else renameSync(this.#folder, join(destination.folder, `${producer}.${RELEASED}-${this.#fileCount}`));
      for (const segment of unshipped) this.#forget(segment);
    } catch {
      // It is found under its present name once this process has gone.
    }
  }

  #tryDisk(write: () => void): void {
    try {
      write();
    } catch (error) {
      this.#leaveDisk(error);
    }
  }

  #leaveDisk(error: unknown): void {
    this.#closeFile();
    this.#retryDiskAtMs = monotonicMs() + DISK_RETRY_MS;
    warnOnce(
      "journal-unwritable",
      `the journal in ${this.#options.destination.journalRoot} cannot be written (${errorCode(error)}), so records wait in memory, where a crash loses them. Free some space, or set TOOLTRAIL_HOME to a writable folder.`,
    );
  }

  #startFile(): Segment {
    const opening = this.#options.opening();
    const path = join(this.#folder, `${String(++this.#fileCount).padStart(10, "0")}${SEGMENT_SUFFIX}`);
    mkdirSync(this.#folder, PRIVATE_FOLDER);
    const file = FileSegment.create(path);
    try {
      file.append(opening, opening.length);
    } catch (error) {
      file.remove();
      throw error;
    }
    file.shippedBytes = file.bytes;
    this.#closeFile();
    this.#file = file;
    this.#fileOpeningBytes = file.bytes;
    this.#diskBytes += file.bytes;
    this.segments.push(file);
    return file;
  }

  #closeFile(): void {
    const file = this.#file;
    this.#file = undefined;
    file?.close();
  }

  #discard(mayGo: (segment: Segment) => boolean): void {
    for (const segment of this.segments.filter((each) => each.shippedBytes === each.bytes && mayGo(each))) {
      this.#forget(segment);
      this.#tryDisk(() => segment.remove());
    }
  }

  #forget(segment: Segment): void {
    this.segments.splice(this.segments.indexOf(segment), 1);
    if (segment.onDisk) this.#diskBytes -= segment.bytes;
    else this.#memoryBytes -= segment.bytes;
    if (segment === this.#memory) this.#memory = undefined;
  }
}
