import type { Command } from "commander";
import type { VerifyOptions } from "../audit/verify.ts";
import { readSettings, withSettings } from "../settings.ts";

export function addVerifyCommand(program: Command): void {
  const command = program
    .command("verify")
    .description("Check every stored record against the signed checkpoints, and exit with 1 on any fault")
    .argument("[bundle]", "check this export instead, which needs --key and no collector")
    .option("--key <file>", "the public key to trust, in place of this machine's")
    .option("--checkpoint <paths...>", "files or folders of checkpoints that you have kept")
    .option("--json", "print the verdict as JSON", false);
  withSettings(command, /^(clickhouse\.|ledger\.(publicKey|checkpointDir)$|token$)/).action(
    async (bundle: string | undefined, options: VerifyOptions) => {
      if (bundle !== undefined) {
        const { verifyBundleFile } = await import("../evidence/verify.ts");
        return verifyBundleFile(bundle, options);
      }
      const { verifyTrail } = await import("../audit/verify.ts");
      await verifyTrail(await readSettings(command), options);
    },
  );
}
