import type { Command } from "commander";
import { EXIT } from "../exit.ts";

async function check(files: string[], { json }: { json: boolean }): Promise<void> {
  const { loadPolicy, PolicyError } = await import("@tooltrail/policy");
  const results = files.map((file) => {
    try {
      const { name, version, digest } = loadPolicy([file]).documents[0] ?? {};
      return { file, valid: true, name, version, digest };
    } catch (error) {
      if (!(error instanceof PolicyError)) throw error;
      return { file, valid: false, error: error.message };
    }
  });
  const valid = results.every((result) => result.valid);
  if (!valid) process.exitCode = EXIT.failed;

  if (json) return console.log(JSON.stringify({ valid, files: results }));
  for (const { file, error, digest } of results) {
    if (error === undefined) console.log(`${file}: valid, ${digest}`);
    else console.error(error);
  }
}

export function addPolicyCommand(program: Command): void {
  program
    .command("policy")
    .description("Work with policy files")
    .command("check")
    .description("Load policy files as a server would, and exit with 1 if any is malformed")
    .argument("<files...>", "policies in YAML or JSON")
    .option("--json", "print the result as JSON", false)
    .action(check);
}
