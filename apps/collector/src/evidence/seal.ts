import { setTimeout as sleep } from "node:timers/promises";
import { hashesToBytes } from "@tooltrail/ledger";
import { BUNDLE_FORMAT, MANIFEST_EVENT, type Manifest, type Seal } from "@tooltrail/ledger/bundle";
import type { Row } from "@tooltrail/record";
import { encodeRows } from "@tooltrail/record/rows";
import type { RowSink } from "../ingest/contract.ts";
import { actRows } from "../ledger/acts.ts";
import { LedgerError, type Proofs } from "../ledger/proofs.ts";
import type { Engine } from "../store/engine.ts";
import { findStored } from "../store/evidence/rows.ts";

const STORING_TIMEOUT_MS = 30_000;
const POLL_MS = 50;

export interface SealContext {
  engine: Engine;
  proofs: Proofs;
  sink: RowSink;
  signal: AbortSignal;
  /** Whom the manifest names as its requester. */
  user: string;
}

/** Only writers hold the key, so a manifest is signed by becoming a record that a checkpoint covers. */
export async function sealManifest(context: SealContext, manifest: Manifest): Promise<Seal> {
  const { proofs, sink, user } = context;
  const { workspace, id } = manifest;
  const message = `An evidence bundle was made. Records: ${manifest.records}.`;
  const made = actRows({ workspace, name: MANIFEST_EVENT, id, message, details: manifest, user });
  await sink.accept(made);
  const row = await stored(context, made[0] as Row);
  const checkpoint = await proofs.checkpointCovering(row.shard, row.index + 1);
  return {
    format: BUNDLE_FORMAT,
    row: Buffer.from(encodeRows([row])).toString("base64"),
    hashes: hashesToBytes(await proofs.inclusionProof(checkpoint, row.index)).toString("base64"),
    checkpoint: checkpoint.text,
    handovers: ((await proofs.keyring())?.handovers ?? []).map(({ text }) => text),
  };
}

async function stored({ engine, signal }: SealContext, made: Row): Promise<Row> {
  const deadline = performance.now() + STORING_TIMEOUT_MS;
  for (; performance.now() < deadline; await sleep(POLL_MS, undefined, { signal })) {
    const row = await findStored(engine, made);
    if (row) return row;
  }
  throw new LedgerError("No writer has stored the manifest. Check that one runs.");
}
