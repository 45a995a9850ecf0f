import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Verdict } from "@tooltrail/record/api";
import type { StoreOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { openStore } from "../store/open.ts";
import { outsideOf } from "./outside.ts";
import type { VerificationRequest } from "./verification.ts";
import { verifyLedger } from "./verify.ts";

/** Reads the database itself, and needs no collector. */
export async function verifyStore(options: StoreOptions & VerificationRequest): Promise<Verdict> {
  const { dataDir, clickhouse, held, onProgress } = options;
  const { keys, folder } = outsideOf(options);
  const key = options.key ?? (await keys.trusted());
  // With a key on this machine, a missing database is a finding.
  if (!key && !clickhouse && !existsSync(join(dataDir, "clickhouse")))
    throw new StartupError(`The data folder ${dataDir} holds no trail. Check TOOLTRAIL_HOME.`);
  if (!key) throw new StartupError("This machine does not know the ledger's public key. Give it with --key.");
  const engine = await openStore(options);
  try {
    return await verifyLedger({ engine, folder, key, held, onProgress });
  } finally {
    await engine.close();
  }
}
