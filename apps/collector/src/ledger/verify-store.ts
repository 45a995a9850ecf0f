import type { Verdict } from "@tooltrail/record/api";
import type { StoreOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { openExistingStore } from "../store/open.ts";
import { outsideOf } from "./outside.ts";
import type { VerificationRequest } from "./verification.ts";
import { verifyLedger } from "./verify.ts";

/** Reads the database itself, and needs no collector. */
export async function verifyStore(options: StoreOptions & VerificationRequest): Promise<Verdict> {
  const { held, onProgress } = options;
  const { keys, folder } = outsideOf(options);
  const engine = await openExistingStore(options);
  try {
    const key = options.key ?? (await keys.trusted());
    if (!key)
      throw new StartupError("This machine does not know the ledger's public key. Give it with --key.");
    return await verifyLedger({ engine, folder, key, held, onProgress });
  } finally {
    await engine.close();
  }
}
