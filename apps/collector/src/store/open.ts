import type { StoreOptions } from "../options.ts";
import { openDataFolder } from "./data-folder.ts";
import type { Engine } from "./engine.ts";
import { openServer } from "./server.ts";

export function openStore({ dataDir, clickhouse }: StoreOptions): Promise<Engine> {
  return clickhouse ? openServer(clickhouse) : openDataFolder(dataDir);
}
