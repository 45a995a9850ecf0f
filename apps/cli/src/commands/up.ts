import { type Command, InvalidArgumentError } from "commander";
import type { Installation } from "../installation.ts";
import type { UpOptions } from "../up/up.ts";

const OTLP_HTTP_PORT = 4318;

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new InvalidArgumentError("Give a whole number up to 65535, or 0 for any free port.");
  return Number(text);
}

export function addUpCommand(program: Command, installation: Installation): void {
  program
    .command("up")
    .description("Run the collector and the dashboard, and print a sign-in link")
    .option("--port <number>", "the port on 127.0.0.1, or 0 for any free one", parsePort, OTLP_HTTP_PORT)
    .option("--demo", "record a scripted agent and its servers, apart from your own data", false)
    .option("--json", "print one line of JSON when ready", false)
    .addHelpText("after", "\nData and keys are kept in TOOLTRAIL_HOME, which is ~/.tooltrail by default.")
    .action(async (options: UpOptions) => {
      const { up } = await import("../up/up.ts");
      await up(options, installation);
    });
}
