import { join } from "node:path";
import type { StoreOptions } from "../options.ts";
import { CheckpointFolder } from "./checkpoint-folder.ts";
import { KeyFiles } from "./keys.ts";

/** What the ledger keeps outside the database. */
export interface Outside {
  keys: KeyFiles;
  folder: CheckpointFolder;
}

export function outsideOf({ dataDir, ledger = {} }: StoreOptions): Outside {
  const { dir = join(dataDir, "ledger"), checkpointDir = join(dir, "checkpoints") } = ledger;
  return { keys: new KeyFiles(dir, ledger), folder: new CheckpointFolder(checkpointDir) };
}
