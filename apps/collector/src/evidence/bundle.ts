import type { Readable } from "node:stream";
import { type Checkpoint, countOf, type Hash, hashesToBytes, type Range, sizeOf } from "@tooltrail/ledger";
import {
  BUNDLE_FILE,
  CSV_HEADER,
  checkpointsFile,
  csvLines,
  digestLine,
  digestOf,
  jsonFile,
  MANIFEST_STATEMENT,
  type Manifest,
  type ManifestShard,
  manifestSchema,
  type PartProof,
  partFiles,
  policyFileOf,
} from "@tooltrail/ledger/bundle";
import type { Completeness } from "@tooltrail/record/api";
import { LedgerError, type Proofs } from "../ledger/proofs.ts";
import { readingAhead, slicesOf } from "./pages.ts";
import type { BundlePlan } from "./plan.ts";
import { renderReport } from "./report.ts";
import { type SealContext, sealManifest } from "./seal.ts";
import { Summary } from "./summary.ts";
import { type ZippedFile, zip } from "./zip.ts";

/** A part ends with the first page that takes it past this. */
const PART_BYTES = 4 * 1024 ** 2;

export interface BundleRequest {
  about: Pick<Manifest, "id" | "workspace" | "exportedBy" | "exportedAt" | "query">;
  plan: BundlePlan;
  completeness: Completeness;
}

/** Resolves once every record is signed for, so that a ledger which is not being signed is a plain refusal. */
export async function writeBundle(context: SealContext, request: BundleRequest): Promise<Readable> {
  const { rows, ranges } = request.plan;
  const checkpoints: Checkpoint[] = [];
  for (const shard of [...new Set([...rows.keys(), ...ranges.keys()])].sort((a, b) => a - b)) {
    const size = Math.max(rows.get(shard)?.at(-1)?.[1] ?? 0, ranges[shard]?.end ?? 0);
    if (size > 0) checkpoints.push(await context.proofs.checkpointCovering(shard, size));
  }
  return zip(sealedFiles(context, request, checkpoints));
}

async function* sealedFiles(
  context: SealContext,
  { about, plan, completeness }: BundleRequest,
  checkpoints: readonly Checkpoint[],
): AsyncGenerator<ZippedFile> {
  const { coverage, calls } = plan;
  const shards: ManifestShard[] = [];
  const draft = {
    statement: MANIFEST_STATEMENT,
    ...about,
    coverage,
    calls,
    records: sizeOf(plan.rows),
    shards,
  };
  const summary = new Summary();

  async function* contents(): AsyncGenerator<ZippedFile> {
    for (const checkpoint of checkpoints) {
      const { shard, text } = checkpoint;
      const wanted = plan.rows.get(shard) ?? [];
      const parts = yield* shardFiles(context.proofs, checkpoint, wanted, summary);
      shards.push({
        shard,
        checkpoint: text,
        parts,
        records: countOf(wanted),
        range: plan.ranges[shard] ?? null,
      });
    }
    yield [BUNDLE_FILE.checkpoints, checkpointsFile(shards)];
    yield [BUNDLE_FILE.completeness, jsonFile(completeness)];
    yield [BUNDLE_FILE.report, Buffer.from(renderReport({ manifest: draft, plan, summary, completeness }))];
  }

  let digests = "";
  for await (const file of contents()) {
    digests += digestLine(...file);
    yield file;
  }
  // Parsed, so that its members have the order in which a verifier writes them.
  const manifest = manifestSchema.parse({ ...draft, contents: digestOf(digests) });
  const seal = await sealManifest(context, manifest);
  yield [BUNDLE_FILE.digests, Buffer.from(digests)];
  yield [BUNDLE_FILE.manifest, jsonFile(manifest)];
  yield [BUNDLE_FILE.seal, jsonFile(seal)];
}

class Part {
  readonly rows: Buffer[] = [];
  readonly csv = [Buffer.from(CSV_HEADER)];
  readonly hashes: Buffer[] = [];
  readonly lengths: number[] = [];
  bytes = 0;

  addProof(hashes: readonly Hash[]): void {
    const bytes = hashesToBytes(hashes);
    this.hashes.push(bytes);
    this.bytes += bytes.length;
  }

  files(shard: number, number: number): ZippedFile[] {
    const names = partFiles(shard, number);
    const proof: PartProof = { lengths: this.lengths, hashes: Buffer.concat(this.hashes).toString("base64") };
    return [
      [names.csv, Buffer.concat(this.csv)],
      [names.rows, Buffer.concat(this.rows)],
      [names.proof, Buffer.from(JSON.stringify(proof))],
    ];
  }
}

/** Returns the number of parts. */
async function* shardFiles(
  proofs: Proofs,
  checkpoint: Checkpoint,
  wanted: readonly Range[],
  summary: Summary,
): AsyncGenerator<ZippedFile, number> {
  let [part, parts, records] = [new Part(), 0, 0];
  for await (const { proof, entries } of readingAhead(proofs.provenEntries(checkpoint, wanted))) {
    if (part.bytes >= PART_BYTES && entries.length > 0) {
      yield* part.files(checkpoint.shard, ++parts);
      part = new Part();
    }
    part.addProof(proof);
    for (const { bytes } of entries) part.lengths.push(bytes.length);
    for await (const { bytes, rows } of slicesOf(entries)) {
      part.rows.push(bytes);
      part.csv.push(Buffer.from(csvLines(rows)));
      part.bytes += bytes.length;
      for (const row of rows) {
        const policy = policyFileOf(row);
        if (policy && summary.addPolicy(row, policy.name)) yield [policy.name, Buffer.from(policy.text)];
        summary.add(row);
      }
    }
    records += entries.length;
  }
  if (records !== countOf(wanted))
    throw new LedgerError("Records were erased or dropped during the export. Export again.");
  yield* part.files(checkpoint.shard, ++parts);
  return parts;
}
