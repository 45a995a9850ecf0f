import type { Row } from "@tooltrail/record";
import { decodeRows } from "@tooltrail/record/rows";
import { z } from "zod";
import { type Checkpoint, parseCheckpoint } from "../checkpoint.ts";
import { type Hash, hashesFromBytes, leafHash } from "../hash.ts";
import { Keyring, openHandover } from "../keyring.ts";
import { LedgerFormatError, type VerifierKey } from "../note.ts";
import { COLLECTOR_KEY_ID, type Order, orderIn } from "../orders.ts";
import { RangeVerifier, verifyInclusion } from "../proofs.ts";
import { countOf, extend, type Range } from "../ranges.ts";
import { type Coverage, claimsOf, explainAbsences } from "./claims.ts";
import { BundleFault, type BundleSource, CheckedFiles, parseJson } from "./files.ts";
import {
  BUNDLE_FILE,
  BUNDLE_FORMAT,
  checkpointsFile,
  jsonFile,
  MANIFEST_EVENT,
  type Manifest,
  type ManifestShard,
  manifestSchema,
  partFiles,
  partProofSchema,
  sealSchema,
} from "./format.ts";
import { CSV_HEADER, csvLines, policyFileOf } from "./readable.ts";

export type BundleVerdict =
  | ({ intact: true; key: string; manifest: Manifest } & Coverage & ReturnType<typeof claimsOf>)
  | { intact: false; key: string; problems: string[] };

const hashesIn = (base64: string): Hash[] => hashesFromBytes(Buffer.from(base64, "base64"));

/** Trusts only the key, and keys that it introduced. Throws a `LedgerFormatError` for a later format. */
export async function verifyBundle(
  source: BundleSource,
  key: VerifierKey,
  onProgress: (checked: number, total: number) => void,
): Promise<BundleVerdict> {
  const problems: string[] = [];
  const files = new CheckedFiles(source, problems);
  async function noting<Result>(check: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return await check();
    } catch (error) {
      if (!(error instanceof BundleFault)) throw error;
      problems.push(error.message);
      return undefined;
    }
  }

  const opened = await noting(() => openManifest(files, key));
  if (!opened) return { intact: false, key: key.text, problems };
  const { manifest, keyring } = opened;
  const found: Found = { present: new Map(), orders: [], policies: new Set(), records: 0 };
  for (const shard of manifest.shards)
    await noting(() =>
      checkShard(files, keyring, shard, found, () => onProgress(found.records, manifest.records)),
    );
  const coverage =
    problems.length === 0 ? await noting(async () => checkCoverage(manifest, found)) : undefined;
  await noting(() => files.expect(BUNDLE_FILE.checkpoints, checkpointsFile(manifest.shards), "the manifest"));
  for (const name of files.stillListed) await noting(() => files.read(name));
  files.noteAdded();
  return coverage && problems.length === 0
    ? { intact: true, key: key.text, ...coverage, ...claimsOf(coverage), manifest }
    : { intact: false, key: key.text, problems };
}

/** Bytes that do not parse are damage here, and not wrong input. */
function readable<Result>(name: string, parse: () => Result): Result {
  try {
    return parse();
  } catch (cause) {
    if (!(cause instanceof LedgerFormatError || cause instanceof RangeError)) throw cause;
    throw new BundleFault(`${name} cannot be read.`, { cause });
  }
}

function signedCheckpoint(text: string, keyring: Keyring): Checkpoint {
  const checkpoint = readable("A checkpoint", () => parseCheckpoint(text));
  if ((keyring.generationOf(checkpoint.note) ?? -1) >= 0) return checkpoint;
  const signers = checkpoint.note.signatures.map(({ keyId }) => keyId).join(", ");
  throw new BundleFault(
    `It is not signed by the key ${keyring.trusted.id}, or by one that this key introduced. Its signature names the key ${signers}.`,
  );
}

async function openManifest(
  files: CheckedFiles,
  key: VerifierKey,
): Promise<{ manifest: Manifest; keyring: Keyring }> {
  const name = BUNDLE_FILE.seal;
  const text = (await files.read(name)).toString();
  const { format } = parseJson(name, text, z.object({ format: z.int() }));
  if (format > BUNDLE_FORMAT)
    throw new LedgerFormatError(
      `It has format ${format}, and this Tooltrail reads format ${BUNDLE_FORMAT}. Upgrade Tooltrail.`,
    );
  const seal = parseJson(name, text, sealSchema);
  const keyring = new Keyring(
    key,
    readable("A key handover", () => seal.handovers.map(openHandover)),
  );
  if (keyring.forked)
    throw new BundleFault(
      `The key ${keyring.current.id} has introduced two successors, so it may be stolen.`,
    );
  const checkpoint = signedCheckpoint(seal.checkpoint, keyring);

  const bytes = Buffer.from(seal.row, "base64");
  const [row] = readable(name, () => decodeRows(bytes));
  if (!row || !verifyInclusion(checkpoint, row.index, leafHash(bytes), hashesIn(seal.hashes)))
    throw new BundleFault("The manifest is not in the signed ledger.");
  if (row.name !== MANIFEST_EVENT || row.ingestKeyId !== COLLECTOR_KEY_ID)
    throw new BundleFault("The record that is given as the manifest is not one that the collector made.");
  const manifest = parseJson("The manifest", row.attributes, manifestSchema);
  await files.trustDigests(manifest.contents);
  await files.expect(BUNDLE_FILE.manifest, jsonFile(manifest), "the signed manifest");
  return { manifest, keyring };
}

interface Found {
  present: Map<number, Range[]>;
  orders: Order[];
  policies: Set<string>;
  records: number;
}

async function checkShard(
  files: CheckedFiles,
  keyring: Keyring,
  { shard, checkpoint: note, parts, records }: ManifestShard,
  found: Found,
  onPart: () => void,
): Promise<void> {
  const checkpoint = signedCheckpoint(note, keyring);
  let unread: Iterator<Hash, undefined> = [].values();
  const tree = new RangeVerifier(checkpoint, () => unread.next().value);
  const present: Range[] = [];
  found.present.set(shard, present);

  for (let part = 1; part <= parts; part++) {
    const names = partFiles(shard, part);
    const [proofText, bytes] = await Promise.all([files.read(names.proof), files.read(names.rows)]);
    const { lengths, hashes } = parseJson(names.proof, proofText.toString(), partProofSchema);
    const rows = readable(names.rows, () => decodeRows(bytes));
    if (rows.length !== lengths.length || lengths.reduce((sum, length) => sum + length, 0) !== bytes.length)
      throw new BundleFault(`${names.rows} does not hold the records that its proof is for.`);
    unread = hashesIn(hashes).values();
    let at = 0;
    rows.forEach(({ index }, place) => {
      if (index < (present.at(-1)?.[1] ?? 0))
        throw new BundleFault(`Record ${index} of shard ${shard} is repeated or out of order.`);
      const start = at;
      at += lengths[place] as number;
      tree.add(index, leafHash(bytes.subarray(start, at)));
      extend(present, index, index + 1);
    });
    await files.expect(names.csv, Buffer.from(CSV_HEADER + csvLines(rows)), names.rows);
    await checkEvents(files, rows, found);
    found.records += rows.length;
    onPart();
  }
  if (checkpoint.shard !== shard || !tree.finish())
    throw new BundleFault(`The records of shard ${shard} do not match its checkpoint.`);
  if (countOf(present) !== records)
    throw new BundleFault(
      `Shard ${shard} has ${countOf(present)} records, and the manifest says ${records}.`,
    );
}

async function checkEvents(files: CheckedFiles, rows: readonly Row[], found: Found): Promise<void> {
  for (const row of rows.filter(({ kind }) => kind === "event")) {
    const [order, policy] = [orderIn(row), policyFileOf(row)];
    if (order) found.orders.push(order);
    if (!policy || found.policies.has(policy.name)) continue;
    found.policies.add(policy.name);
    await files.expect(policy.name, Buffer.from(policy.text), `record ${row.index} of shard ${row.shard}`);
  }
}

function checkCoverage({ coverage, shards, records }: Manifest, found: Found): Coverage {
  if (found.records !== records)
    throw new BundleFault(`It has ${found.records} records, and the manifest says ${records}.`);
  const total = { coverage, erased: 0, expired: 0, withheld: 0 };
  for (const { shard, range } of coverage === "range" ? shards : []) {
    if (!range) throw new BundleFault(`The manifest gives no range for shard ${shard}.`);
    const present = found.present.get(shard) ?? [];
    const { erased, expired, others } = explainAbsences(
      shard,
      [range.start, range.end],
      present,
      found.orders,
    );
    if (countOf(others) !== range.withheld)
      throw new BundleFault(`The range of shard ${shard} leaves out records that nothing accounts for.`);
    total.erased += erased;
    total.expired += expired;
    total.withheld += range.withheld;
  }
  return total;
}
