import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Ending } from "../../test/support/program.ts";
import { ROOT, type Sandbox } from "../../test/support/sandbox.ts";

/** Runs a checker from where infra/install-checkers.sh put it, or else from the PATH. */
export function check(sandbox: Sandbox, name: string, ...args: string[]): Promise<Ending> {
  const installed = join(ROOT, ".cache/checkers/bin", name);
  return sandbox
    .start([existsSync(installed) ? installed : name, ...args], { cwd: ROOT })
    .ended.catch((cause) => {
      throw new Error(`${name} cannot be run. Install it, or run infra/install-checkers.sh.`, { cause });
    });
}

export async function outputOf(running: Promise<Ending>): Promise<string> {
  const { status, stdout, stderr } = await running;
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

/** What the built `tooltrail config` makes of a container's environment, by key. It may not even warn. */
export async function settingsFrom(
  sandbox: Sandbox,
  env: Record<string, string>,
): Promise<Record<string, unknown>> {
  const command = [process.execPath, join(ROOT, "apps/cli/dist/tooltrail.js"), "config", "--json"];
  const { status, stdout, stderr } = await sandbox.start(command, { env }).ended;
  expect([status, stderr]).toEqual([0, ""]);
  const { settings } = JSON.parse(stdout) as { settings: { key: string; value: unknown }[] };
  return Object.fromEntries(settings.map(({ key, value }) => [key, value]));
}
