import type { Command } from "commander";
import type { Installation } from "../installation.ts";
import { readSettings, withSettings } from "../settings.ts";
import type { UpOptions } from "../up/up.ts";

export function addUpCommand(program: Command, installation: Installation): void {
  const command = program
    .command("up")
    .description("Run the collector and the dashboard, and print a sign-in link")
    .option("--demo", "record a scripted agent and its servers, apart from your own data", false)
    .option("--json", "print one line of JSON when ready", false);
  withSettings(command)
    .addHelpText("after", "\nData and keys are kept in TOOLTRAIL_HOME, which is ~/.tooltrail by default.")
    .action(async (options: UpOptions) => {
      const config = await readSettings(command);
      const { up } = await import("../up/up.ts");
      await up(config, options, installation);
    });
}
