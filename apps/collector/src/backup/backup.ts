import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { open, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Row } from "@tooltrail/record";
import type { StoreOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { type Engine, EngineError } from "../store/engine.ts";
import { openStore } from "../store/open.ts";
import { readPositions } from "../store/positions.ts";
import { ShardStore } from "../store/shard.ts";
import { backupBytes, type ShardEnds } from "./file.ts";

const MAX_PAGE_ROWS = 20_000;

export async function backUp(
  options: StoreOptions & { file: string },
): Promise<{ rows: number; bytes: number }> {
  const { file: path, dataDir, clickhouse } = options;
  if (existsSync(path)) throw new StartupError(`${path} exists already. Remove it, or name another file.`);
  if (!clickhouse && !existsSync(join(dataDir, "clickhouse")))
    throw new StartupError(`The data folder ${dataDir} holds no trail. Check TOOLTRAIL_HOME.`);

  // Under its own name the file is always whole.
  const partial = `${path}.${randomUUID().slice(0, 8)}.partial`;
  const file = await open(partial, "wx", 0o600);
  let engine: Engine | undefined;
  try {
    engine = await openStore(options);
    const shards = [...(await readPositions(engine))].map(([shard, { head, logOffset }]) => ({
      shard,
      head,
      logOffset,
    }));
    await writeFile(file, backupBytes(shards, pagesOf(engine, shards)));
    await file.sync();
    await rename(partial, path);
    return { rows: shards.reduce((sum, { head }) => sum + head, 0), bytes: (await file.stat()).size };
  } finally {
    await Promise.all([file.close(), engine?.close(), rm(partial, { force: true })]);
  }
}

async function* pagesOf(engine: Engine, shards: ShardEnds): AsyncGenerator<Row[]> {
  let pageRows = MAX_PAGE_ROWS;
  for (const { shard, head } of shards) {
    const store = new ShardStore(engine, shard);
    for (let from = 0; from < head; ) {
      const to = Math.min(head, from + pageRows);
      const rows = await store.rows(from, to).catch((error: unknown) => {
        if (error instanceof EngineError && error.fault === "too_costly" && to - from > 1) return undefined;
        throw error;
      });
      pageRows = rows ? Math.min(MAX_PAGE_ROWS, pageRows * 2) : Math.ceil((to - from) / 8);
      if (!rows) continue;
      if (rows.length !== to - from || rows.some(({ index }, place) => index !== from + place))
        throw new StartupError(
          `Shard ${shard} does not hold each index from ${from} to ${to - 1} once. The database was changed from outside.`,
        );
      yield rows;
      from = to;
    }
  }
}
