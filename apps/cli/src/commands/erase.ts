import { type Command, Option } from "commander";
import type { EraseOptions } from "../audit/erase.ts";
import { readSettings, withSettings } from "../settings.ts";

const ACTIONS = {
  "--user <id>": "erase the records made on behalf of this user; - reads the id from standard input",
  "--value <text>": "erase the records that hold this value; - reads it from standard input",
  "--consent <id>": "agree to another administrator's erasure",
  "--withdraw <id>": "withdraw an erasure that awaits consent",
  "--list": "show the erasures so far",
};

export function addEraseCommand(program: Command): void {
  const command = program
    .command("erase")
    .description("Remove a person's or a value's records from the disk, after a preview");
  const actions = Object.entries(ACTIONS).map(([flags, description]) => new Option(flags, description));
  for (const action of actions)
    command.addOption(
      action.conflicts(actions.filter((other) => other !== action).map((other) => other.name())),
    );
  command
    .option("--reference <text>", "such as a ticket number; it is kept for ever")
    .addOption(
      new Option("--preview", "only show what would be erased").conflicts(["yes", "consent", "withdraw"]),
    )
    .option("--yes", "do not ask before erasing")
    .option("--json", "print the result as JSON", false);
  withSettings(command, /^(token|workspace)$/).action(async (options: EraseOptions) => {
    const { erase } = await import("../audit/erase.ts");
    await erase(await readSettings(command), options);
  });
}
