import { access, constants, mkdir } from "node:fs/promises";
import { FolderInUse, StartupError } from "../startup-error.ts";
import { openEmbeddedEngine } from "./embedded.ts";
import { type Engine, EngineError } from "./engine.ts";
import { lockFolder } from "./folder-lock.ts";
import { migrate } from "./migrations.ts";

/** Opens the embedded database of a folder, as its only user, at the current schema. */
export async function openDataFolder(dataDir: string): Promise<Engine> {
  try {
    await mkdir(dataDir, { recursive: true, mode: 0o700 });
    await access(dataDir, constants.R_OK | constants.W_OK | constants.X_OK);
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw new StartupError(
      `The data folder ${dataDir} cannot be written (${code}). Fix its permissions, or set TOOLTRAIL_HOME to another folder.`,
      { cause },
    );
  }
  const unlock = await lockFolder(dataDir);
  if (!unlock) {
    throw new FolderInUse(
      `The data folder ${dataDir} is locked by another Tooltrail process. Stop that one, or set TOOLTRAIL_HOME to another folder.`,
    );
  }

  let engine: Engine | undefined;
  const close = async (): Promise<void> => {
    await engine?.close();
    await unlock();
  };
  try {
    engine = await openEmbeddedEngine(dataDir);
    await migrate(engine);
    return { ...engine, close };
  } catch (cause) {
    await close();
    if (!(cause instanceof EngineError)) throw cause;
    throw new StartupError(
      `The database in ${dataDir} cannot be prepared (${cause.message}). Check that its disk has room and that this user owns its files.`,
      { cause },
    );
  }
}
