import { type Config, loadConfig, SPELLINGS } from "@tooltrail/collector/config";
import { type Command, Option } from "commander";

/** Gives a command `--config`, and the flags of the collector's settings whose keys match. */
export function withSettings(command: Command, keys = /./): Command {
  command.option(
    "--config <file>",
    "a YAML or JSON file of settings; TOOLTRAIL_ variables and flags override it",
  );
  for (const { key, flag, flagAllowed, inFile, setting } of SPELLINGS) {
    if (!keys.test(key)) continue;
    const description = inFile ? `A file that holds ${key}` : setting.doc;
    const otherwise = setting.otherwise === undefined ? "" : ` (default: ${setting.otherwise})`;
    const section = /^\w+(?=\.)/.exec(key)?.[0];
    command.addOption(
      new Option(`${flag} <${inFile ? "file" : "value"}>`, description + otherwise)
        .helpGroup(section ? `Settings under ${section}:` : "Settings:")
        .hideHelp(!flagAllowed),
    );
  }
  return command;
}

export async function readSettings(command: Command): Promise<Config> {
  const flags = Object.fromEntries(
    command.options.map((option) => [option.long, command.getOptionValue(option.attributeName())]),
  );
  return loadConfig({ file: flags["--config"], environment: process.env, flags });
}

export function printWarning(message: string): void {
  console.error(`tooltrail: ${message}`);
}
