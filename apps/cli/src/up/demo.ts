import { fork } from "node:child_process";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Call } from "@tooltrail/record/api";
import { CommandError, EXIT } from "../exit.ts";
import type { State } from "./state.ts";

const DEMO_TIMEOUT_MS = 120_000;
const POLL_INTERVAL_MS = 50;

/** The user's settings would send the demo's records to the user's own collectors. */
function demoEnvironment(folder: string): NodeJS.ProcessEnv {
  const neutral = Object.entries(process.env).filter(
    ([name]) => !/^(TOOLTRAIL_|OTEL_|NODE_OPTIONS$|NODE_USE_ENV_PROXY$)/.test(name),
  );
  return { ...Object.fromEntries(neutral), TOOLTRAIL_HOME: folder };
}

/** The demo's processes flush before they exit, so the killed server's journal is the last to arrive. */
async function awaitRecovery(url: string, token: string, from: Date, signal: AbortSignal): Promise<void> {
  for (;;) {
    const response = await fetch(`${url}/api/v1/calls?outcome=interrupted&from=${from.toISOString()}`, {
      headers: { authorization: `Bearer ${token}` },
      signal,
    });
    const { calls = [] } = (await response.json()) as { calls?: Call[] };
    if (calls.some((call) => call.side === "server")) return;
    await sleep(POLL_INTERVAL_MS, undefined, { signal });
  }
}

/** Resolves once the demo's calls can be queried, or once `stop` has ended it early. */
export async function runDemo(program: string, state: State, url: string, stop: AbortSignal): Promise<void> {
  const startedAt = new Date();
  const abort = new AbortController();
  const giveUp = (): void => abort.abort();
  const timer = setTimeout(giveUp, DEMO_TIMEOUT_MS);
  stop.addEventListener("abort", giveUp);
  const { signal } = abort;
  // Each of the demo's processes exits when the channel to its parent closes, even after a kill.
  const demo = fork(program, {
    env: demoEnvironment(state.folder),
    execArgv: [],
    stdio: ["ignore", "ignore", "inherit", "ipc"],
  });
  try {
    const [status, killedBy] = await once(demo, "exit", { signal });
    if (status !== 0) throw new Error(`it ended with ${killedBy ?? `status ${status}`}`);
    await awaitRecovery(url, state.adminToken, startedAt, signal);
  } catch (cause) {
    if (stop.aborted) return;
    const reason = signal.aborted ? `it took over ${DEMO_TIMEOUT_MS / 1000} s` : (cause as Error).message;
    throw new CommandError(
      EXIT.failed,
      `The demo did not finish (${reason}). Try again, or run "tooltrail up" without --demo.`,
      { cause },
    );
  } finally {
    clearTimeout(timer);
    demo.kill();
  }
}
