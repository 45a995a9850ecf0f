import { writeSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import { env } from "node:process";
import { StartupError, startCollector } from "@tooltrail/collector";

// A collector in a process of its own. It prints its URL. After SIGUSR2 it stops itself, as SIGSTOP
// would, at the last instruction before it sends its next insert of records.

let isArmed = false;
process.on("SIGUSR2", () => {
  isArmed = true;
  console.log("armed");
});
for (const module of [http, https]) {
  const request = module.request as (...args: unknown[]) => http.ClientRequest;
  module.request = (...args: unknown[]) => {
    if (isArmed && /query=INSERT.INTO.records/.test(String(args[0]))) {
      isArmed = false;
      writeSync(1, "paused\n");
      process.kill(process.pid, "SIGSTOP");
    }
    return request(...args);
  };
}
syncBuiltinESMExports();

try {
  const collector = await startCollector(JSON.parse(env.COLLECTOR_OPTIONS ?? ""));
  process.once("SIGTERM", () => collector.close());
  console.log(collector.url);
} catch (error) {
  if (!(error instanceof StartupError)) throw error;
  console.error(error.message);
  process.exitCode = 2;
}
