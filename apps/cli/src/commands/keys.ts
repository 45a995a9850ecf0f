import { ACCESS_ROLES } from "@tooltrail/record";
import { type Command, Option } from "commander";
import type { GenerateOptions } from "../keys/generate.ts";
import type { CreateOptions, PrintOptions } from "../keys/manage.ts";
import { readSettings, withSettings } from "../settings.ts";

export function addKeysCommand(program: Command): void {
  const keys = program
    .command("keys")
    .description("Work with ingest keys, API tokens and the collector's secrets");
  const manage = () => import("../keys/manage.ts");
  const onCollector = (command: Command): Command =>
    withSettings(command.option("--json", "print the result as JSON", false), /^(token|workspace)$/);

  onCollector(keys.command("list").description("List a workspace's ingest keys and API tokens")).action(
    async (options: PrintOptions, command: Command) =>
      (await manage()).list(await readSettings(command), options),
  );
  onCollector(
    keys
      .command("create <name>")
      .description("Issue an ingest key, or with --role an API token. Its secret is shown only now")
      .addOption(new Option("--role <role>", "make an API token with this role").choices(ACCESS_ROLES))
      .option("--days <number>", "let it expire after this many days"),
  ).action(async (name: string, options: CreateOptions, command: Command) =>
    (await manage()).create(await readSettings(command), name, options),
  );
  onCollector(
    keys.command("revoke <id>").description("Revoke an ingest key or an API token, at once"),
  ).action(async (id: string, options: PrintOptions, command: Command) =>
    (await manage()).revoke(await readSettings(command), id, options),
  );
  keys
    .command("generate")
    .description("Make a set of secrets for a deployment, as NAME=VALUE lines")
    .option("--workspace <name>", "the workspace of the ingest key", "default")
    .option("--out <file>", "write them to a new file that only you can read")
    .option("--json", "as a JSON object", false)
    .action(async (options: GenerateOptions) => (await import("../keys/generate.ts")).generate(options));
}
