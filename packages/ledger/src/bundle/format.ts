import { hash } from "node:crypto";
import { z } from "zod";

/** A change to the files, or to how records are written as CSV, needs the next number. */
export const BUNDLE_FORMAT = 1;

export const BUNDLE_FILE = {
  report: "report.html",
  manifest: "manifest.json",
  completeness: "completeness.json",
  checkpoints: "checkpoints.txt",
  digests: "SHA256SUMS",
  seal: "proofs/manifest.json",
} as const;

/** Records come in parts of a few megabytes, so that neither side holds more, and a spreadsheet opens one. */
export function partFiles(shard: number, part: number): { csv: string; rows: string; proof: string } {
  const name = `${shard}-${String(part).padStart(5, "0")}`;
  return { csv: `records/${name}.csv`, rows: `proofs/${name}.rows`, proof: `proofs/${name}.json` };
}

/** The event whose attributes are a manifest. */
export const MANIFEST_EVENT = "tooltrail.evidence.manifest";

export const MANIFEST_STATEMENT =
  "This is the collector's word. The ledger proves that the collector said it, and not that it is true.";

const count = z.int().nonnegative();

const shardSchema = z.object({
  shard: count,
  /** The signed note that its records are proved against. */
  checkpoint: z.string(),
  parts: count,
  records: count,
  /** In a whole range: the indexes from `start` up to `end`, and how many are other workspaces'. */
  range: z.object({ start: count, end: count, withheld: count }).nullable(),
});

export const manifestSchema = z.object({
  statement: z.string(),
  id: z.string(),
  workspace: z.string(),
  exportedBy: z.string(),
  exportedAt: z.string(),
  coverage: z.enum(["range", "selection"]),
  query: z.record(z.string(), z.unknown()),
  /** How many matched, in a selection. */
  calls: count.nullable(),
  records: count,
  shards: z.array(shardSchema),
  /** The SHA-256 of `SHA256SUMS`. Unlike the digest of a report, it confirms no guess at an erased record. */
  contents: z.string(),
});

/** The manifest as a record of the ledger, with its inclusion proof. Bytes are in base64. */
export const sealSchema = z.object({
  format: z.literal(BUNDLE_FORMAT),
  row: z.string(),
  hashes: z.string(),
  checkpoint: z.string(),
  handovers: z.array(z.string()),
});

/** The length of each row of a part, and the next hashes of the shard's range proof. */
export const partProofSchema = z.object({ lengths: z.array(count), hashes: z.string() });

export type Manifest = z.infer<typeof manifestSchema>;
export type ManifestShard = z.infer<typeof shardSchema>;
export type Seal = z.infer<typeof sealSchema>;
export type PartProof = z.infer<typeof partProofSchema>;

export const digestOf = (data: Uint8Array | string): string => hash("sha256", data);

/** As `sha256sum` writes it. */
export const digestLine = (name: string, data: Uint8Array): string => `${digestOf(data)}  ${name}\n`;

export const jsonFile = (value: unknown): Buffer => Buffer.from(`${JSON.stringify(value, null, 2)}\n`);

export const checkpointsFile = (shards: readonly ManifestShard[]): Buffer =>
  Buffer.from(shards.map(({ checkpoint }) => checkpoint).join("\n"));
