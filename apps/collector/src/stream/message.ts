import { constants, deflateSync, inflateSync } from "node:zlib";
import type { Row } from "@tooltrail/record";
import { decodeRows, encodeRows } from "@tooltrail/record/rows";

/** The first byte of every message. It must change with the record's fields, and a test says so. */
export const MESSAGE_VERSION = 1;

const TYPE = { rows: 1, cut: 2, piece: 3 };
const HEADER_BYTES = 2;

const ID_BYTES = 16;
/** The header, the id, the piece's number, the number of pieces, and the first piece's offset. */
export const PIECE_HEADER_BYTES = HEADER_BYTES + ID_BYTES + 4 + 4 + 8;

/** Several times the largest row that ingest makes. */
const MAX_INFLATED_BYTES = 256 * 1024 ** 2;

/** A part of a message that is too large for Kafka. */
export interface Piece {
  /** Random hex, shared by the pieces of one message. */
  id: string;
  number: number;
  count: number;
  /** Where the first piece is; 0 on that piece itself. */
  firstOffset: number;
  bytes: Buffer;
}

export type UnreadableReason = "unknown_version" | "malformed" | "incomplete";

export type Message =
  | { type: "rows"; rows: Row[] }
  | { type: "cut" }
  | ({ type: "piece" } & Piece)
  | { type: "unreadable"; reason: UnreadableReason };

/** Ends a batch. */
export const CUT_MARK = Buffer.of(MESSAGE_VERSION, TYPE.cut);

export function rowsMessage(rows: readonly Row[]): Buffer {
  const body = deflateSync(encodeRows(rows), { level: constants.Z_BEST_SPEED });
  return Buffer.concat([Buffer.of(MESSAGE_VERSION, TYPE.rows), body]);
}

export function pieceMessage({ id, number, count, firstOffset, bytes }: Piece): Buffer {
  const header = Buffer.alloc(PIECE_HEADER_BYTES);
  header.set([MESSAGE_VERSION, TYPE.piece]);
  let at = HEADER_BYTES + header.write(id, HEADER_BYTES, ID_BYTES, "hex");
  at = header.writeUInt32LE(number, at);
  at = header.writeUInt32LE(count, at);
  header.writeBigUInt64LE(BigInt(firstOffset), at);
  return Buffer.concat([header, bytes]);
}

/** Never throws, and gives every reader the same answer for the same bytes. */
export function readMessage(value: Buffer | null): Message {
  if (value?.length && value[0] !== MESSAGE_VERSION) return { type: "unreadable", reason: "unknown_version" };
  try {
    if (value?.[1] === TYPE.cut) return { type: "cut" };
    if (value?.[1] === TYPE.piece) return readPiece(value);
    if (value?.[1] === TYPE.rows) {
      const encoded = inflateSync(value.subarray(HEADER_BYTES), { maxOutputLength: MAX_INFLATED_BYTES });
      return { type: "rows", rows: decodeRows(encoded) };
    }
  } catch {
    // Falls through to the same answer as an unknown type.
  }
  return { type: "unreadable", reason: "malformed" };
}

function readPiece(value: Buffer): Message {
  const at = HEADER_BYTES + ID_BYTES;
  const number = value.readUInt32LE(at);
  const count = value.readUInt32LE(at + 4);
  if (number >= count) throw new RangeError("A piece is past the last");
  return {
    type: "piece",
    id: value.toString("hex", HEADER_BYTES, at),
    number,
    count,
    firstOffset: Number(value.readBigUInt64LE(at + 8)),
    bytes: value.subarray(PIECE_HEADER_BYTES),
  };
}
