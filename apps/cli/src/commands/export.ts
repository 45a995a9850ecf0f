import { FIELDS, FILTER_FIELDS } from "@tooltrail/record";
import { EXPORT_FORMATS } from "@tooltrail/record/api";
import { type Command, Option } from "commander";
import type { ExportOptions } from "../evidence/export.ts";
import { readSettings, withSettings } from "../settings.ts";

/** The parameters of the calls route. Each is passed on as it was given, for the collector to check. */
const FILTERS: (readonly [parameter: string, flags: string, description: string])[] = [
  [
    "from",
    "--from <time>",
    "at or after this time, such as 2026-08-01T12:00:00Z, or a date for midnight UTC",
  ],
  ["to", "--to <time>", "before this time"],
  ["q", "-q, --search <text>", "part of a name, a whole id, or a value that was masked"],
  ["chainId", "--chain-id <id>", "a trace id or the id of an inferred chain"],
  ...FILTER_FIELDS.map((name) => {
    const flag = name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
    return [name, `--${flag} <value>`, FIELDS[name].doc] as const;
  }),
];

export function addExportCommand(program: Command): void {
  const command = program
    .command("export")
    .description("Write records to a new file: a bundle that verifies offline, CSV, JSON Lines or OCSF")
    .requiredOption("--out <file>", "the file to make, or - for standard output")
    .addOption(
      new Option("--format <format>", "by default the file's extension says, or else it is a bundle").choices(
        EXPORT_FORMATS,
      ),
    )
    .option("--cursor-file <file>", "export only what is new since the last run with this file")
    .option("--json", "print the result as JSON", false);
  const filters: [string, string][] = [];
  for (const [parameter, flags, description] of FILTERS) {
    command.addOption(
      new Option(flags, description)
        .helpGroup("Filters (repeat a field to match any of several values):")
        .argParser((value) => filters.push([parameter, value])),
    );
  }
  withSettings(command, /^(token|workspace)$/).action(async (options: ExportOptions) => {
    const { exportRecords } = await import("../evidence/export.ts");
    await exportRecords(await readSettings(command), filters, options);
  });
}
