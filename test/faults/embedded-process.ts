import { env } from "node:process";
import { startFront } from "../../apps/collector/test/support/front.ts";
import "../cluster/support/collector-process.ts";

// The embedded collector. Its engine admits one process, so the checks read it through a front in this one.
if (!process.exitCode) {
  const { dataDir } = JSON.parse(env.COLLECTOR_OPTIONS ?? "");
  console.log((await startFront({ dataDir })).url);
}
