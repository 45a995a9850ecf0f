import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Collector } from "@tooltrail/collector";
import { type LocalConnection, readConnection, writeConnection } from "@tooltrail/instrumentation/local";
import { WORKSPACE_HEADER, workspaceOfIngestKey } from "@tooltrail/record";
import { inStateFolder, type State } from "./state.ts";

const PROBE_TIMEOUT_MS = 2_000;
const GRPC_PORT_FILE = "grpc-port";

/** Sends an empty batch, which only that workspace's collector acknowledges by name. */
export async function isRunning({ url, ingestKey }: LocalConnection): Promise<boolean> {
  try {
    const response = await fetch(`${url}/v1/logs`, {
      method: "POST",
      headers: { authorization: `Bearer ${ingestKey}`, "content-type": "application/json" },
      body: "{}",
      redirect: "error",
      signal: AbortSignal.timeout(PROBE_TIMEOUT_MS),
    });
    await response.body?.cancel();
    const busy = response.status === 429 || response.status === 503;
    return busy || response.headers.get(WORKSPACE_HEADER) === workspaceOfIngestKey(ingestKey);
  } catch (error) {
    // A slow collector is still the user's, and must not lose its producers.
    return (error as Error).name === "TimeoutError";
  }
}

/** Tells local producers and commands where the collector is. Call it only once that is listening. */
export async function announce(
  home: string,
  { folder, ingestKey }: State,
  { url, grpcPort }: Collector,
): Promise<void> {
  inStateFolder(folder, () => {
    if (grpcPort === undefined) rmSync(join(folder, GRPC_PORT_FILE), { force: true });
    else writeFileSync(join(folder, GRPC_PORT_FILE), `${grpcPort}\n`, { mode: 0o600 });
    writeConnection(folder, { url, ingestKey });
  });
  if (folder === home) return;
  const own = readConnection(home);
  if (own && !own.demo && own.url !== url && (await isRunning(own))) return;
  inStateFolder(home, () => writeConnection(home, { url, ingestKey, demo: true }));
}

export function readGrpcPort(folder: string): number | undefined {
  try {
    return Number(readFileSync(join(folder, GRPC_PORT_FILE), "utf8")) || undefined;
  } catch {
    return undefined;
  }
}
