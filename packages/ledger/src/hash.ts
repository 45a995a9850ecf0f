import { hash } from "node:crypto";

/** A SHA-256 digest with one character for each byte. Node makes this at a third of a Buffer's cost. */
export type Hash = string & { readonly sha256: unique symbol };

export const HASH_BYTES = 32;

/** The first byte of every entry. A change to the record's fields or their encoding needs the next one. */
export const ENTRY_FORMAT = 1;

const sha256 = (data: Uint8Array): Hash => hash("sha256", data, "binary") as Hash;

export const EMPTY_ROOT = sha256(new Uint8Array());

const LEAF_PREFIX = [0, ENTRY_FORMAT];
const leafInput = new Uint8Array(16 * 1024);
leafInput.set(LEAF_PREFIX);

/** RFC 9162's leaf hash of an entry, which is the format byte and then a row's canonical bytes. */
export function leafHash(row: Uint8Array): Hash {
  const length = LEAF_PREFIX.length + row.length;
  if (length > leafInput.length) return sha256(Buffer.concat([Buffer.from(LEAF_PREFIX), row]));
  leafInput.set(row, LEAF_PREFIX.length);
  return sha256(new Uint8Array(leafInput.buffer, 0, length));
}

const nodeInput = new Uint8Array(1 + 2 * HASH_BYTES).fill(1);

export function nodeHash(left: Hash, right: Hash): Hash {
  for (let at = 0; at < HASH_BYTES; at++) {
    nodeInput[1 + at] = left.charCodeAt(at);
    nodeInput[1 + HASH_BYTES + at] = right.charCodeAt(at);
  }
  return sha256(nodeInput);
}

export const hashesToBytes = (hashes: readonly Hash[]): Buffer => Buffer.from(hashes.join(""), "latin1");

/** Bytes that are left over after the last whole hash are ignored. */
export function hashesFromBytes(bytes: Buffer): Hash[] {
  return Array.from(
    { length: Math.floor(bytes.length / HASH_BYTES) },
    (_, position) => bytes.toString("latin1", position * HASH_BYTES, (position + 1) * HASH_BYTES) as Hash,
  );
}
