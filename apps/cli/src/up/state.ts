import { accessSync, chmodSync, constants, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Values } from "@tooltrail/collector/config";
import { loadOrCreateMaskKey, loadOrCreateSecret } from "@tooltrail/instrumentation/local";
import { formatIngestKey } from "@tooltrail/record";
import { CommandError, EXIT } from "../exit.ts";
import { randomSecret } from "../secrets.ts";

const PRIVATE_MODE = 0o700;
const STICKY_BIT = 0o1000;

export interface State {
  /** Holds the data, the journal and the keys: the user's state folder, or the demo's inside it. */
  folder: string;
  adminToken: string;
  ingestKey: string;
  maskKey: string;
  metricsToken: string;
  accessKey: string;
}

/** Runs `step`, and turns a file system's refusal into one line. */
export function inStateFolder<Result>(folder: string, step: () => Result): Result {
  try {
    return step();
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === undefined) throw cause;
    throw new CommandError(
      EXIT.wrongInput,
      `The state folder ${folder} cannot be written (${code}). Make it a folder that this user owns and may write to, or set TOOLTRAIL_HOME to another.`,
      { cause },
    );
  }
}

function makePrivate(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: PRIVATE_MODE });
  accessSync(folder, constants.R_OK | constants.W_OK | constants.X_OK);
  const { mode, uid } = statSync(folder);
  // A folder such as /tmp or a mounted volume is not ours to close. What we put in it is private.
  if (uid === process.getuid?.() && !(mode & STICKY_BIT)) chmodSync(folder, PRIVATE_MODE);
}

/** Reads the keys that were not given, making them on first use. Nothing that exists is replaced. */
export function openState(home: string, demo: boolean, given: Values): State {
  const folder = demo ? join(home, "demo") : home;
  return inStateFolder(home, () => {
    makePrivate(home);
    if (demo) makePrivate(folder);
    return {
      folder,
      adminToken: given.token ?? loadOrCreateSecret(home, "admin-token", randomSecret),
      ingestKey:
        given.ingestKey ??
        loadOrCreateSecret(folder, "ingest-key", () =>
          formatIngestKey(demo ? "demo" : (given.workspace ?? "default"), randomSecret()),
        ),
      maskKey: given.maskKey ?? loadOrCreateMaskKey(folder),
      metricsToken: given.metricsToken ?? loadOrCreateSecret(folder, "metrics-token", randomSecret),
      accessKey: given.accessKey ?? loadOrCreateSecret(folder, "access-key", randomSecret),
    };
  });
}
