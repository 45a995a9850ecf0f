import { hash } from "node:crypto";
import { open } from "node:fs/promises";
import { isDeepStrictEqual } from "node:util";
import type { Row } from "@tooltrail/record";
import type { StoreOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import type { Engine } from "../store/engine.ts";
import { LeaseRefusal, takeLease } from "../store/lease.ts";
import { loadTable } from "../store/ledger/tables.ts";
import { TreeStore } from "../store/ledger/tree.ts";
import { openStore } from "../store/open.ts";
import { ShardStore } from "../store/shard.ts";
import { readBackup, type ShardEnds } from "./file.ts";

const DAY_US = 24 * 3600 * 1e6;

interface Restored {
  restored: number;
  alreadyStored: number;
}

export async function restoreFrom(options: StoreOptions & { file: string }): Promise<Restored> {
  const file = await open(options.file);
  let engine: Engine | undefined;
  let release: (() => Promise<void>) | undefined;
  try {
    const { shards, pages } = await readBackup(file, options.file);
    engine = await openStore(options);
    release = await takeLease(engine).catch((error: unknown) => {
      if (!(error instanceof LeaseRefusal)) throw error;
      throw new StartupError(
        "Another writer is using this ClickHouse database. Stop all writers for the restore.",
      );
    });
    const total = { restored: 0, alreadyStored: 0 };
    for await (const page of pages) {
      if (page.table !== "records") {
        await loadTable(engine, page.table, page.bytes, hash("sha256", page.bytes));
        continue;
      }
      const restored = await restorePage(engine, shards, page.rows);
      total.restored += restored;
      total.alreadyStored += page.rows.length - restored;
    }
    return total;
  } finally {
    await release?.();
    await Promise.all([file.close(), engine?.close()]);
  }
}

/** Rows go in by the writer's own path and in order, so the stored head says where a repeat goes on. */
async function restorePage(engine: Engine, shards: ShardEnds, page: readonly Row[]): Promise<number> {
  const store = new ShardStore(engine, page[0]?.shard ?? 0);
  const end = shards.find(({ shard }) => shard === store.shard);
  let { head } = await store.position();

  const overlap = page.findLast(({ index }) => index < head);
  if (overlap && !(await holdsOrRemoved(engine, overlap)))
    throw new StartupError("The database holds another trail than this backup. Restore into an empty one.");

  const missing = page.filter(({ index }) => index >= head);
  for (const rows of byDay(missing)) {
    const next = (rows.at(-1) as Row).index + 1;
    // Only the shard's end is sure to be the end of a batch, from which a writer can go on in Kafka.
    const stored = await store.append(rows, head, next === end?.head ? end.logOffset : 0);
    if (stored.head !== next)
      throw new StartupError("A writer changed the database during the restore. Stop it first.");
    head = next;
  }
  return missing.length;
}

/** A row that was erased since the backup was made stays erased. */
async function holdsOrRemoved(engine: Engine, row: Row): Promise<boolean> {
  const { shard, index } = row;
  const stored = await new ShardStore(engine, shard).rows(index, index + 1);
  if (stored.length > 0) return isDeepStrictEqual(stored, [row]);
  return (await new TreeStore(engine, shard).removedAround([[index, index + 1]])).length > 0;
}

/** An insert is atomic only within one partition. */
function byDay(rows: readonly Row[]): Row[][] {
  const runs: Row[][] = [];
  let day: number | undefined;
  for (const row of rows) {
    const sealedOn = Math.floor(row.sealedAt / DAY_US);
    if (sealedOn !== day) runs.push([]);
    day = sealedOn;
    runs.at(-1)?.push(row);
  }
  return runs;
}
