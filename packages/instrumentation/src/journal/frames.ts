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

export interface Frame {
  type: number;
  seq: number;
  call: number;
  payload: Buffer;
}

/** Fills in the head of the frame that `writer` holds. */
export function sealFrame(writer: ProtoWriter, type: FrameType, seq: number, call: number): void {
  const { buffer } = writer;
  buffer.writeUInt32LE(writer.length, 0);
  buffer[4] = type;
  buffer.writeUIntLE(seq, 5, 6);
  buffer.writeUIntLE(call, 11, 6);
}

/** The whole frames at the start of `bytes`. What follows them is cut off or torn. */
export function parseFrames(bytes: Buffer): { frames: Frame[]; wholeBytes: number } {
  const frames: Frame[] = [];
  let at = 0;
  while (at + FRAME_HEAD_BYTES <= bytes.length) {
    const length = bytes.readUInt32LE(at);
    if (length < FRAME_HEAD_BYTES || at + length > bytes.length) break;
    frames.push({
      type: bytes.readUInt8(at + 4),
      seq: bytes.readUIntLE(at + 5, 6),
      call: bytes.readUIntLE(at + 11, 6),
      payload: bytes.subarray(at + FRAME_HEAD_BYTES, at + length),
    });
    at += length;
  }
  return { frames, wholeBytes: at };
}

export function headerFrame(resource: Attributes, lastSeq: number): Buffer {
  const writer = new ProtoWriter(512);
  writer.length = FRAME_HEAD_BYTES;
  writer.raw(Buffer.from(JSON.stringify({ version: JOURNAL_VERSION, resource })));
  sealFrame(writer, FRAME.header, lastSeq, 0);
  return writer.copy();
}

/** The resource in a segment's first frame; "newer" if a later release wrote it. */
export function parseHeader(frame: Frame | undefined): Attributes | "newer" | undefined {
  if (frame?.type !== FRAME.header) return undefined;
  const { version, resource } = objectOf(parseJson(frame.payload.toString()));
  if (typeof version !== "number") return undefined;
  if (version > JOURNAL_VERSION) return "newer";
  return Object.fromEntries(Object.entries(objectOf(resource)).map(([key, value]) => [key, String(value)]));
}
