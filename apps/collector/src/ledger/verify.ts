import { BLOCK_LEAVES, isHandover, LedgerVerifier, ORDER_EVENT, type VerifierKey } from "@tooltrail/ledger";
import type { Verdict } from "@tooltrail/record/api";
import type { Engine } from "../store/engine.ts";
import { readActs } from "../store/ledger/acts.ts";
import { readAllCheckpoints } from "../store/ledger/notes.ts";
import { mutationsDone } from "../store/ledger/removal.ts";
import { countBetween, readEnds } from "../store/ledger/row-sets.ts";
import { removalProgress, TreeStore } from "../store/ledger/tree.ts";
import type { CheckpointFolder, KeptNote } from "./checkpoint-folder.ts";
import { walk } from "./tree-reader.ts";
import { loadKeyring } from "./trust.ts";

const MAX_ATTEMPTS = 5;

export interface VerifyOptions {
  engine: Engine;
  folder: CheckpointFolder;
  key: VerifierKey;
  /** Checkpoints and handovers that an auditor has kept. */
  held: readonly KeptNote[];
  /** Where writers are running: resolves once they have had the time to sign up to these ends. */
  awaitSigning?: (ends: ReadonlyMap<number, number>) => Promise<unknown>;
  onProgress(checked: number, total: number): void;
  signal?: AbortSignal;
}

/** Hashes every stored row anew, and compares the trees with every checkpoint that can be found. */
export async function verifyLedger(options: VerifyOptions): Promise<Verdict> {
  for (let attempt = 1; ; attempt++) {
    // A deletion that fails is no reason not to look.
    await mutationsDone(options.engine, options.signal).catch(() => {});
    const before = await removalProgress(options.engine);
    const verdict = await verifyOnce(options);
    // Rows that were read halfway through a removal look like a fault.
    if (verdict.intact || attempt === MAX_ATTEMPTS || before === (await removalProgress(options.engine)))
      return verdict;
  }
}

async function verifyOnce({
  engine,
  folder,
  key,
  held,
  awaitSigning,
  onProgress,
  signal,
}: VerifyOptions): Promise<Verdict> {
  const ends = await readEnds(engine);
  await awaitSigning?.(ends);
  const outside = [...held, ...(await folder.all())];
  const checkpoints = [
    ...(await readAllCheckpoints(engine)),
    ...outside.filter(({ text }) => !isHandover(text)),
  ];
  const keyring = await loadKeyring(key, engine, folder, held.map(({ text }) => text).filter(isHandover));
  const orders = await readActs(engine, Object.values(ORDER_EVENT));
  const ledger = new LedgerVerifier({ keyring, checkpoints, orders });

  const shards = [...new Set([...ends.keys(), ...ledger.signedShards])].sort((a, b) => a - b);
  // Even an empty ledger has a checkpoint, so emptying the database is no way to pass.
  if (shards.length === 0) shards.push(0);
  const total = shards.reduce((sum, shard) => sum + ledger.reachOf(shard), 0);
  let done = 0;
  onProgress(done, total);
  for (const shard of shards) {
    const [store, reach, end] = [new TreeStore(engine, shard), ledger.reachOf(shard), ends.get(shard) ?? 0];
    const verifier = ledger.shard(shard, await store.blocks([0, Math.floor(reach / BLOCK_LEAVES)]));
    for await (const reached of walk(store, [0, reach], verifier)) {
      signal?.throwIfAborted();
      onProgress(done + reached, total);
    }
    done += reach;
    const rows = end > reach ? await countBetween(engine, shard, [reach, end]) : 0;
    verifier.end({ rows, end, overdue: awaitSigning !== undefined });
  }
  return ledger.finish();
}
