import { once } from "node:events";
import { startCollector } from "@tooltrail/collector";
import {
  type Config,
  checkCluster,
  collectorOptions,
  deploymentOf,
  type Values,
} from "@tooltrail/collector/config";
import { stateFolder, watchAbandonedJournals } from "@tooltrail/instrumentation/local";
import type { Installation } from "../installation.ts";
import { storeIn } from "../store.ts";
import { announce } from "./announce.ts";
import { runDemo } from "./demo.ts";
import { chooseGrpcPort } from "./grpc-port.ts";
import { forLog, forPerson, type Messages } from "./messages.ts";
import { openState } from "./state.ts";

export interface UpOptions {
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
function warnOfJournals(messages: Messages): (error: unknown) => void {
  let lastReason: string | undefined;
  return (error) => {
    const reason = error instanceof Error ? error.message : String(error);
    if (reason !== lastReason) messages.warn(`a stopped process's journal must wait: ${reason}`);
    lastReason = reason;
  };
}

/** Demo data must not reach the user's own stores, nor be sent with the user's own keys. */
function forDemo(values: Values): Values {
  const kept = Object.entries(values).filter(([key]) =>
    /^(host|port|grpcPort|publicUrl|logLevel|token)$/.test(key),
  );
  return { grpcPort: "off", ...Object.fromEntries(kept) };
}

/** Runs the collector until a signal stops it. */
export async function up(
  config: Config,
  options: UpOptions,
  { dashboardDir, demoProgram }: Installation,
): Promise<void> {
  const { demo } = options;
  const stop = stopSignal();
  const values = demo ? forDemo(config.values) : config.values;
  await checkCluster(values);
  const deployment = deploymentOf(values);
  const messages = deployment === "local" ? forPerson(options) : forLog(options);

  const home = stateFolder();
  const state = deployment === "cluster" ? undefined : openState(home, demo, values);
  const { folder, ...keys } = state ?? { folder: home };
  const settings = collectorOptions(values);
  const warnings = [...config.warnings];
  const grpcPort = await chooseGrpcPort(values, settings.host, warnings);
  const collector = await startCollector({
    ...settings,
    ...keys,
    ...storeIn(folder, settings),
    grpcPort,
    demo,
    dashboardDir,
  });

  let stopWatching: (() => void) | undefined;
  try {
    for (const warning of warnings) messages.warn(warning);
    if (state) {
      await announce(home, state, collector);
      stopWatching = watchAbandonedJournals(folder, warnOfJournals(messages));
      if (demo && !stop.aborted) {
        if (deployment === "local" && !options.json)
          console.log("Recording the demo: a scripted agent and its MCP servers…");
        await runDemo(demoProgram, state, collector.url, stop);
      }
    }
    if (stop.aborted) return;
    messages.ready(collector, state?.folder);
    await once(stop, "abort");
  } finally {
    stopWatching?.();
    await collector.close();
  }
}
