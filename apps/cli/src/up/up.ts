import { once } from "node:events";
import { join } from "node:path";
import { type Collector, StartupError, startCollector } from "@tooltrail/collector";
import { stateFolder, watchAbandonedJournals } from "@tooltrail/instrumentation/local";
import { CommandError, EXIT } from "../exit.ts";
import type { Installation } from "../installation.ts";
import { announce } from "./announce.ts";
import { runDemo } from "./demo.ts";
import { openState } from "./state.ts";

export interface UpOptions {
  port: number;
  demo: boolean;
  json: boolean;
}

/** The handlers stay, because npm repeats the Ctrl-C that the terminal has already sent. */
function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.on(name, () => stop.abort());
  return stop.signal;
}

/** A journal that cannot be shipped is tried every second, and is worth one line. */
function warnOfJournals(): (error: unknown) => void {
  let lastReason: string | undefined;
  return (error) => {
    const reason = error instanceof Error ? error.message : String(error);
    if (reason !== lastReason) console.error(`tooltrail: a stopped process's journal must wait: ${reason}`);
    lastReason = reason;
  };
}

function readyMessage({ url, signInUrl }: Collector, folder: string, { demo, json }: UpOptions): string {
  if (json) return JSON.stringify({ url, signInUrl, stateFolder: folder, demo });
  const howToRecord = "add createTrail().instrument(server) to your server";
  return [
    `Tooltrail is running at ${url}, with its data in ${folder}. Ctrl-C stops it.`,
    "",
    `  Sign in: ${signInUrl}`,
    "",
    demo
      ? `This is demo data. To record your own, run "tooltrail up" and ${howToRecord}.`
      : `To record calls, ${howToRecord}.`,
  ].join("\n");
}

/** Runs the collector until a signal stops it. */
export async function up(options: UpOptions, { dashboardDir, demoProgram }: Installation): Promise<void> {
  const { port, demo } = options;
  const stop = stopSignal();
  const home = stateFolder();
  const state = openState(home, demo);
  const { folder, ...keys } = state;
  const collector = await startCollector({
    ...keys,
    dataDir: join(folder, "data"),
    port,
    demo,
    dashboardDir,
    logLevel: process.env.TOOLTRAIL_LOG_LEVEL?.trim() || "warn",
  }).catch((cause: unknown) => {
    throw cause instanceof StartupError ? new CommandError(EXIT.wrongInput, cause.message, { cause }) : cause;
  });

  let stopWatching: (() => void) | undefined;
  try {
    await announce(home, state, collector.url);
    stopWatching = watchAbandonedJournals(folder, warnOfJournals());
    if (demo && !stop.aborted) {
      if (!options.json) console.log("Recording the demo: a scripted agent and its MCP servers…");
      await runDemo(demoProgram, state, collector.url, stop);
    }
    if (stop.aborted) return;
    console.log(readyMessage(collector, folder, options));
    await once(stop, "abort");
  } finally {
    stopWatching?.();
    await collector.close();
  }
}
