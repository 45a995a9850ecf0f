import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { run } from "../support/run.ts";

export interface RunningCollector {
  url: string;
  ingestKey: string;
  adminToken: string;
  pid: number;
  readyMs: number;
  /** The process's CPU so far, the embedded engine included. */
  cpuSeconds(): Promise<number>;
  stop(): Promise<void>;
}

async function cpuSecondsOf(pid: number): Promise<number> {
  if (process.platform === "linux") {
    const [user, system] = readFileSync(`/proc/${pid}/stat`, "latin1")
      .replace(/.*\) /, "")
      .split(" ")
      .slice(11, 13);
    return (Number(user) + Number(system)) / 100;
  }
  const { stdout } = await run("ps", ["-o", "cputime=", "-p", String(pid)]);
  return stdout.split(":").reduce((seconds, part) => seconds * 60 + Number(part), 0);
}

/** The built `tooltrail up`, as a user runs it. */
export async function startUp(root: string, home: string): Promise<RunningCollector> {
  const startedMs = performance.now();
  const child = spawn(
    process.execPath,
    [join(root, "apps/cli/dist/tooltrail.js"), "up", "--port", "0", "--json"],
    {
      env: { PATH: process.env.PATH, TOOLTRAIL_HOME: home },
      stdio: ["ignore", "pipe", "inherit"],
    },
  );
  const closed = once(child, "close");
  const ready = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
  if (ready.done) throw new Error("tooltrail up ended before it was ready.");
  const readyMs = performance.now() - startedMs;
  const { url, ingestKey } = JSON.parse(readFileSync(join(home, "connection.json"), "utf8"));
  return {
    url,
    ingestKey,
    adminToken: readFileSync(join(home, "admin-token"), "utf8").trim(),
    pid: child.pid ?? 0,
    readyMs,
    cpuSeconds: () => cpuSecondsOf(child.pid ?? 0),
    async stop() {
      child.kill();
      await closed;
    },
  };
}
