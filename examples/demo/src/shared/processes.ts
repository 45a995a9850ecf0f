import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { Server } from "node:http";
import type { AddressInfo } from "node:net";

export interface Service {
  url: string;
  process: ChildProcess;
  stop(): Promise<void>;
}

/** Starts a server in a process of its own, and waits for the address that it was given. */
export async function startService(program: URL, settings: Record<string, string> = {}): Promise<Service> {
  const child = fork(program, { env: { ...process.env, ...settings } });
  const exited = once(child, "exit");
  const [url]: unknown[] = await Promise.race([once(child, "message"), exited]);
  if (typeof url !== "string") throw new Error(`${program} ended before it was listening.`);
  return {
    url,
    process: child,
    async stop() {
      if (child.connected) child.disconnect();
      await exited;
    },
  };
}

/** In a service: a setting that its parent passed. */
export function setting(name: string): string {
  const value = process.env[name];
  if (value === undefined) throw new Error(`${name} is not set. Run the demo with "tooltrail up --demo".`);
  return value;
}

/** In a service: listens on a free loopback port, and tells the parent which. */
export async function listen(server: Server): Promise<void> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  tellParent(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
}

export function tellParent(message: string): void {
  // The only failure is a parent that has gone, and then this process is about to exit.
  process.send?.(message, () => {});
}

/** The channel to the parent closes however the parent ends, so no process is left behind. */
export function exitWithParent(cleanUp?: () => Promise<void>): void {
  if (!process.send) return;
  const exit = async (): Promise<void> => {
    await cleanUp?.();
    process.exit();
  };
  if (!process.connected) void exit();
  process.once("disconnect", exit).channel?.unref();
}
