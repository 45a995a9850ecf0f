import { join } from "node:path";
import type { StoreOptions } from "@tooltrail/collector";

/** The ledger's keys and checkpoints lie beside the data, so that an older copy of that does not replace them. */
export function storeIn(folder: string, { clickhouse, ledger }: Omit<StoreOptions, "dataDir">): StoreOptions {
  return { dataDir: join(folder, "data"), clickhouse, ledger: { ...ledger, dir: join(folder, "ledger") } };
}
