import { checkCluster, deploymentOf, describeConfig } from "@tooltrail/collector/config";
import type { Command } from "commander";
import { printWarning, readSettings, withSettings } from "../settings.ts";

async function check({ json }: { json: boolean }, command: Command): Promise<void> {
  const config = await readSettings(command);
  config.warnings.forEach(printWarning);
  await checkCluster(config.values);
  const deployment = deploymentOf(config.values);
  const settings = describeConfig(config);
  if (json) return console.log(JSON.stringify({ deployment, settings }));
  for (const { key, value, place } of settings) console.log(`${key}: ${JSON.stringify(value)}  # ${place}`);
  console.log(`# Valid for ${deployment} use. What is not listed has its default.`);
}

export function addConfigCommand(program: Command): void {
  const command = program
    .command("config")
    .description('Check the settings that "up" would run with, and print them without their secrets')
    .option("--json", "print them as JSON", false);
  withSettings(command)
    .addHelpText(
      "after",
      "\nThe flag --kafka-brokers is kafka.brokers in a file, and TOOLTRAIL_KAFKA_BROKERS in the environment.",
    )
    .action(check);
}
