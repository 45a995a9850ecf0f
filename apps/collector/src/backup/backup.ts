import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { extend, type Range, without } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { decodeRows } from "@tooltrail/record/rows";
import type { StoreOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import type { Engine } from "../store/engine.ts";
import { dumpTable, LEDGER_TABLES } from "../store/ledger/tables.ts";
import { removalProgress, TreeStore } from "../store/ledger/tree.ts";
import { openExistingStore } from "../store/open.ts";
import { readPositions } from "../store/positions.ts";
import { backupBytes, type Page, type ShardEnds } from "./file.ts";

export async function backUp(
  options: StoreOptions & { file: string },
): Promise<{ rows: number; bytes: number }> {
  const { file: path } = options;
  if (existsSync(path)) throw new StartupError(`${path} exists already. Remove it, or name another file.`);

  // Under its own name the file is always whole.
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  const file = await open(partial, "wx", 0o600);
  let engine: Engine | undefined;
  try {
    engine = await openExistingStore(options);
    const removals = await removalProgress(engine);
    // Before the rows, so that none covers a row that the backup lacks.
    const checkpoints: Page[] = [];
    for await (const bytes of dumpTable(engine, "checkpoints"))
      checkpoints.push({ table: "checkpoints", bytes });
    const shards = [...(await readPositions(engine))].map(([shard, { head, logOffset }]) => ({
      shard,
      head,
      logOffset,
    }));
    let rows = 0;
    async function* pages(from: Engine): AsyncGenerator<Page> {
      for await (const page of rowPages(from, shards)) {
        rows += page.length;
        yield { table: "records", rows: page };
      }
      for (const table of LEDGER_TABLES.filter((each) => each !== "checkpoints"))
        for await (const bytes of dumpTable(from, table)) yield { table, bytes };
      yield* checkpoints;
    }
    await writeFile(file, backupBytes(shards, pages(engine)));
    if (removals !== (await removalProgress(engine)))
      throw new StartupError("Records were being erased or dropped meanwhile. Run the backup again.");
    await file.sync();
    await rename(partial, path);
    return { rows, bytes: (await file.stat()).size };
  } finally {
    await Promise.all([file.close(), engine?.close(), rm(partial, { force: true })]);
  }
}

async function* rowPages(engine: Engine, shards: ShardEnds): AsyncGenerator<Row[]> {
  for (const { shard, head } of shards) {
    const store = new TreeStore(engine, shard);
    let next = 0;
    for await (const entries of store.entries([[0, head]])) {
      const skipped: Range[] = [];
      for (const { index } of entries) {
        if (index < next) throw changed(shard, index);
        extend(skipped, next, index);
        next = index + 1;
      }
      const [lost] = skipped.length > 0 ? without(skipped, await store.removedAround(skipped)) : [];
      if (lost) throw changed(shard, lost[0]);
      yield decodeRows(Buffer.concat(entries.map(({ bytes }) => bytes)));
    }
  }
}

const changed = (shard: number, index: number): StartupError =>
  new StartupError(
    `Shard ${shard} does not hold index ${index} exactly once. The database was changed from outside.`,
  );
