import { type Attributes, ProtoWriter } from "@tooltrail/record/otlp-writer";
import { objectOf, parseJson } from "../json.ts";

/**
 * A segment is a series of frames: length (4 bytes), type (1), record number (6), call number (6),
 * payload. Spans and log records are kept as the OTLP that will be sent.
 */
export const FRAME = {
  /** JSON: the format's version and the producer's resource. Its record number is the last one used. */
  header: 1,
  /** The span to send if its call never ends. */
  begun: 2,
  /** A span. If it has a call number, that call is no longer open. */
  span: 3,
  log: 4,
  /** A log record with which the producer signs off. */
  exit: 5,
} as const;
export type FrameType = (typeof FRAME)[keyof typeof FRAME];

export const FRAME_HEAD_BYTES = 17;
const JOURNAL_VERSION = 1;

/** Fills in the head of the frame that `writer` holds. */
export function sealFrame(writer: ProtoWriter, type: FrameType, seq: number, call: number): void {
  const { buffer } = writer;
  buffer.writeUInt32LE(writer.length, 0);
  buffer[4] = type;
  buffer.writeUIntLE(seq, 5, 6);
  buffer.writeUIntLE(call, 11, 6);
}

/** Steps through the whole frames at the start of a buffer. What follows them is cut off or torn. */
export class FrameReader {
  /** Where the present frame ends. */
  end = 0;
  readonly #bytes: Buffer;
  #start = 0;

  constructor(bytes: Buffer) {
    this.#bytes = bytes;
  }

  next(): boolean {
    const left = this.#bytes.length - this.end;
    const length = left < FRAME_HEAD_BYTES ? 0 : this.#bytes.readUInt32LE(this.end);
    if (length < FRAME_HEAD_BYTES || length > left) return false;
    this.#start = this.end;
    this.end += length;
    return true;
  }

  get type(): number {
    return this.#bytes.readUInt8(this.#start + 4);
  }

  get seq(): number {
    return this.#bytes.readUIntLE(this.#start + 5, 6);
  }

  get call(): number {
    return this.#bytes.readUIntLE(this.#start + 11, 6);
  }

  get payload(): Buffer {
    return this.#bytes.subarray(this.#start + FRAME_HEAD_BYTES, this.end);
  }
}

export function headerFrame(resource: Attributes, lastSeq: number): Buffer {
  const writer = new ProtoWriter(512);
  writer.length = FRAME_HEAD_BYTES;
  writer.raw(Buffer.from(JSON.stringify({ version: JOURNAL_VERSION, resource })));
  sealFrame(writer, FRAME.header, lastSeq, 0);
  return writer.copy();
}

/** The resource in a segment's first frame; "newer" if a later release wrote it. */
export function parseHeader(segmentStart: Buffer): Attributes | "newer" | undefined {
  const frame = new FrameReader(segmentStart);
  if (!frame.next() || frame.type !== FRAME.header) return undefined;
  const { version, resource } = objectOf(parseJson(frame.payload.toString()));
  if (typeof version !== "number") return undefined;
  if (version > JOURNAL_VERSION) return "newer";
  return Object.fromEntries(Object.entries(objectOf(resource)).map(([key, value]) => [key, String(value)]));
}
