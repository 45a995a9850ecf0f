#!/usr/bin/env node
import { StartupError } from "@tooltrail/collector";
import { ConfigError } from "@tooltrail/collector/config";
import { Command, CommanderError } from "commander";
import { addConfigCommand } from "./commands/config.ts";
import { addEnvCommand } from "./commands/env.ts";
import { addEraseCommand } from "./commands/erase.ts";
import { addExportCommand } from "./commands/export.ts";
import { addKeysCommand } from "./commands/keys.ts";
import { addMaintenanceCommands } from "./commands/maintenance.ts";
import { addPolicyCommand } from "./commands/policy.ts";
import { addUpCommand } from "./commands/up.ts";
import { addVerifyCommand } from "./commands/verify.ts";
import { CommandError, EXIT } from "./exit.ts";
import { describeInstallation } from "./installation.ts";

const installation = describeInstallation(new URL("../../../", import.meta.url));

const program = new Command("tooltrail")
  .description("Records Model Context Protocol calls with their caller, decision and outcome.")
  .version(installation.version)
  .exitOverride();

// A command's file holds its arguments, and imports what does the work only when it runs.
addUpCommand(program, installation);
addEnvCommand(program);
addPolicyCommand(program);
addVerifyCommand(program);
addExportCommand(program);
addEraseCommand(program);
addConfigCommand(program);
addKeysCommand(program);
addMaintenanceCommands(program);

// A reader that has seen enough, such as `head`, must not bring a collector down.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? EXIT.fine : EXIT.wrongInput;
  } else if (error instanceof CommandError || error instanceof ConfigError || error instanceof StartupError) {
    console.error(`tooltrail: ${error.message}`);
    process.exitCode = error instanceof CommandError ? error.status : EXIT.wrongInput;
  } else throw error;
}
