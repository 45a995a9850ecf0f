import { type Checkpoint, hashesToBytes } from "@tooltrail/ledger";
import type { LedgerState } from "@tooltrail/record/api";
import type { Engine } from "../store/engine.ts";
import { wasSealedBefore } from "../store/ledger/row-sets.ts";
import { readPositions } from "../store/positions.ts";
import type { Proofs } from "./proofs.ts";
import type { Signing } from "./signing.ts";

const OVERDUE_AFTER_MS = 60_000;

const present = ({
  size,
  root,
  signedAtMs,
  text,
}: Checkpoint): LedgerState["shards"][number]["checkpoint"] => ({
  size,
  root: hashesToBytes([root]).toString("base64"),
  signedAt: new Date(signedAtMs).toISOString(),
  note: text,
});

export async function readState(
  engine: Engine,
  proofs: Proofs,
  signing: Signing | undefined,
): Promise<LedgerState> {
  const positions = await readPositions(engine);
  const [keyring, checkpoints] = [await proofs.keyring(), await proofs.latestCheckpoints()];
  const shards: LedgerState["shards"] = [];
  for (const shard of [...new Set([...positions.keys(), ...checkpoints.keys()])].sort((a, b) => a - b)) {
    const records = positions.get(shard)?.head ?? 0;
    const checkpoint = checkpoints.get(shard);
    const { size = 0, signedAtMs = 0 } = checkpoint ?? {};
    // A writer in another process cannot be asked, but its silence shows.
    const longAgoMs = Date.now() - OVERDUE_AFTER_MS;
    const isOverdue =
      records > size &&
      signedAtMs < longAgoMs &&
      (await wasSealedBefore(engine, shard, size, longAgoMs * 1000));
    const problem =
      signing?.problemOf(shard) ??
      (isOverdue ? "No writer is signing its records. See the writers' logs." : null);
    shards.push({ shard, records, checkpoint: checkpoint ? present(checkpoint) : null, problem });
  }
  return {
    publicKey: keyring?.current.text ?? null,
    handovers: (keyring?.handovers ?? []).map(({ from, to, atMs, text }) => ({
      from: from.text,
      to: to.text,
      at: new Date(atMs).toISOString(),
      note: text,
    })),
    shards,
  };
}
