import { hash } from "node:crypto";
import { HASH_BYTES, type Hash, hashesToBytes } from "./hash.ts";
import {
  decodeBase64,
  LedgerFormatError,
  type Note,
  parseNote,
  type SigningKey,
  signNote,
  type VerifierKey,
} from "./note.ts";
import type { TreeHead } from "./proofs.ts";
import type { Range } from "./ranges.ts";

/** What a checkpoint says. The members after `shard` are extension lines of c2sp.org/tlog-checkpoint. */
export interface CheckpointBody extends TreeHead {
  ledger: string;
  shard: number;
  /** Without a time, the checkpoint of an idle hour would repeat the one before it. */
  signedAtMs: number;
  /** How many leaves so far were signed as they were found stored, and not as they were written. */
  readBack: number;
  /** The first rows that were found stored although no writer can have written them. */
  intruded: Range | undefined;
  /** The only writer stopped here. */
  closed: boolean;
}

/** Parsed, which does not mean that its signature has been checked. */
export interface Checkpoint extends CheckpointBody {
  note: Note;
  /** The whole signed note. */
  text: string;
}

/** A ledger keeps the name that its first key gave it. */
export const ledgerNameOf = (firstKey: VerifierKey): string =>
  `tooltrail/${hash("sha256", firstKey.text).slice(0, 16)}`;

export function signCheckpoint(body: CheckpointBody, key: SigningKey): Checkpoint {
  const { ledger, shard, size, root, signedAtMs, readBack, intruded, closed } = body;
  const lines = [
    `${ledger}/${shard}`,
    String(size),
    hashesToBytes([root]).toString("base64"),
    `time ${new Date(signedAtMs).toISOString()}`,
    ...(readBack > 0 ? [`read-back ${readBack}`] : []),
    ...(intruded ? [`intruded ${intruded.join(" ")}`] : []),
    ...(closed ? ["closed"] : []),
  ];
  return parseCheckpoint(signNote(lines, key));
}

const NUMBER = "(0|[1-9]\\d{0,14})";
const BODY = new RegExp(`^(\\S+)/${NUMBER}\\n${NUMBER}\\n(\\S+)\\ntime (\\S+)\\n((?:.+\\n)*)$`);
const READ_BACK = new RegExp(`^read-back ${NUMBER}$`, "m");
const INTRUDED = new RegExp(`^intruded ${NUMBER} ${NUMBER}$`, "m");

export function parseCheckpoint(text: string): Checkpoint {
  const note = parseNote(text);
  const [, ledger, shard, size, encodedRoot = "", time = "", extensions = ""] = BODY.exec(note.text) ?? [];
  const root = decodeBase64(encodedRoot);
  const signedAtMs = Date.parse(time);
  if (!ledger || root?.length !== HASH_BYTES || Number.isNaN(signedAtMs))
    throw new LedgerFormatError("It is not a checkpoint: an origin, a size, a root hash and a time.");
  const intruded = INTRUDED.exec(extensions);
  return {
    ledger,
    shard: Number(shard),
    size: Number(size),
    root: root.toString("latin1") as Hash,
    signedAtMs,
    readBack: Number(READ_BACK.exec(extensions)?.[1] ?? 0),
    intruded: intruded ? [Number(intruded[1]), Number(intruded[2])] : undefined,
    closed: /^closed$/m.test(extensions),
    note,
    text,
  };
}

/** Sorts the checkpoints of a shard from the earliest to the latest. */
export const byAge = (a: CheckpointBody, b: CheckpointBody): number =>
  a.size - b.size || a.signedAtMs - b.signedAtMs;
