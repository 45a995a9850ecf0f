import type { Collector } from "@tooltrail/collector";
import { printWarning } from "../settings.ts";

/** What `up` says, beside the collector's own log. */
export interface Messages {
  warn(message: string): void;
  ready(collector: Collector, folder: string | undefined): void;
}

export function forPerson({ demo, json }: { demo: boolean; json: boolean }): Messages {
  const howToRecord = "add createTrail().instrument(server) to your server";
  return {
    warn: printWarning,
    ready({ url, grpcPort, signInUrl }, folder) {
      if (json) return console.log(JSON.stringify({ url, grpcPort, signInUrl, stateFolder: folder, demo }));
      const lines = [
        `Tooltrail is running at ${url}, with its data in ${folder}. Ctrl-C stops it.`,
        "",
        `  Sign in: ${signInUrl}`,
        "",
        demo
          ? `This is demo data. To record your own, run "tooltrail up" and ${howToRecord}.`
          : `To record calls, ${howToRecord}. For other languages, "tooltrail env" prints the OpenTelemetry settings.`,
      ];
      console.log(lines.join("\n"));
    },
  };
}

/** Others may read a server's output, so it is all JSON and holds no sign-in link. */
export function forLog({ json }: { json: boolean }): Messages {
  const line = (level: string, fields: object): string =>
    JSON.stringify({ level, time: new Date().toISOString(), ...fields });
  return {
    warn: (msg) => console.error(line("warn", { msg })),
    ready({ url, grpcPort }, stateFolder) {
      console[json ? "log" : "error"](line("info", { url, grpcPort, stateFolder, msg: "Listening." }));
    },
  };
}
