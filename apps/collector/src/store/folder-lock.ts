import { once } from "node:events";
import { constants } from "node:fs";
import { open, stat } from "node:fs/promises";
import { createServer } from "node:net";
import { join } from "node:path";

const DARWIN_O_EXLOCK = 0x20;

/**
 * Claims a folder until released or until the process dies; undefined if it is taken. The engine
 * has a lock of its own, but that one prints to stderr and admits a second writer in this process.
 */
export async function lockFolder(folder: string): Promise<(() => Promise<void>) | undefined> {
  try {
    return await (process.platform === "linux" ? holdAbstractSocket(folder) : lockFile(folder));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === "EADDRINUSE" || code === "EAGAIN") return undefined;
    throw error;
  }
}

async function lockFile(folder: string): Promise<() => Promise<void>> {
  const flags = constants.O_RDWR | constants.O_CREAT | constants.O_NONBLOCK | DARWIN_O_EXLOCK;
  const file = await open(join(folder, "lock"), flags, 0o600);
  return () => file.close();
}

/** Node has no `flock`, and on Linux a socket's abstract name is as exclusive and as short-lived. */
async function holdAbstractSocket(folder: string): Promise<() => Promise<void>> {
  const { dev, ino, birthtimeNs } = await stat(folder, { bigint: true });
  const server = createServer((socket) => socket.destroy()).unref();
  await once(server.listen(`\0tooltrail-data-${dev}-${ino}-${birthtimeNs}`), "listening");
  return async () => {
    await once(server.close(), "close");
  };
}
