import { writeFileSync } from "node:fs";
import { SigningKey } from "@tooltrail/ledger";
import { formatIngestKey, workspaceOfIngestKey } from "@tooltrail/record";
import { CommandError, EXIT } from "../exit.ts";
import { randomSecret } from "../secrets.ts";

export interface GenerateOptions {
  workspace: string;
  out?: string;
  json: boolean;
}

export function generate({ workspace, out, json }: GenerateOptions): void {
  const ingestKey = formatIngestKey(workspace, randomSecret());
  if (workspaceOfIngestKey(ingestKey) !== workspace)
    throw new CommandError(
      EXIT.wrongInput,
      "--workspace must be up to 40 lower-case letters, digits and hyphens.",
    );
  const signingKey = randomSecret();
  const secrets = {
    TOOLTRAIL_TOKEN: randomSecret(),
    TOOLTRAIL_INGEST_KEY: ingestKey,
    TOOLTRAIL_MASK_KEY: randomSecret(),
    TOOLTRAIL_METRICS_TOKEN: randomSecret(),
    TOOLTRAIL_ACCESS_KEY: randomSecret(),
    TOOLTRAIL_LEDGER_SIGNING_KEY: signingKey,
    TOOLTRAIL_LEDGER_PUBLIC_KEY: new SigningKey(signingKey).verifier.text,
    // ClickHouse's image passes it on a command line, where a leading hyphen would be a flag.
    TOOLTRAIL_CLICKHOUSE_PASSWORD: randomSecret().replaceAll("-", "_"),
  };
  const lines = json ? [JSON.stringify(secrets)] : Object.entries(secrets).map((pair) => pair.join("="));
  const text = `${lines.join("\n")}\n`;
  if (out === undefined) return void process.stdout.write(text);
  try {
    writeFileSync(out, text, { flag: "wx", mode: 0o600 });
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    const problem =
      code === "EEXIST"
        ? "exists, and may hold keys that are in use. Name another file"
        : `cannot be written (${code}). Check its folder and permissions`;
    throw new CommandError(EXIT.wrongInput, `${out} ${problem}.`, { cause });
  }
}
