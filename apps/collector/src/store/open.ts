import { existsSync } from "node:fs";
import { join } from "node:path";
import type { StoreOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { openDataFolder } from "./data-folder.ts";
import type { Engine } from "./engine.ts";
import { openServer } from "./server.ts";

export function openStore({ dataDir, clickhouse }: StoreOptions): Promise<Engine> {
  return clickhouse ? openServer(clickhouse) : openDataFolder(dataDir);
}

/** For a task that only reads: a misspelt name must not become an empty trail. */
export async function openExistingStore({ dataDir, clickhouse }: StoreOptions): Promise<Engine> {
  if (clickhouse) return openServer(clickhouse, { mustExist: true });
  if (!existsSync(join(dataDir, "clickhouse")))
    throw new StartupError(`The data folder ${dataDir} holds no trail. Check TOOLTRAIL_HOME.`);
  return openDataFolder(dataDir);
}
