import {
  backup,
  type KafkaOptions,
  replayDeadLetters,
  restore,
  type StoreOptions,
} from "@tooltrail/collector";
import { collectorOptions, listDeadLetters } from "@tooltrail/collector/config";
import type { Command } from "commander";
import { CommandError, EXIT } from "../exit.ts";
import { printWarning, readSettings, withSettings } from "../settings.ts";
import { storeIn } from "../store.ts";

async function enginesOf(command: Command): Promise<ReturnType<typeof collectorOptions>> {
  const { values, warnings } = await readSettings(command);
  warnings.forEach(printWarning);
  return collectorOptions(values);
}

async function storeOf(command: Command): Promise<StoreOptions> {
  const { stateFolder } = await import("@tooltrail/instrumentation/local");
  return storeIn(stateFolder(), await enginesOf(command));
}

async function kafkaOf(command: Command): Promise<KafkaOptions> {
  const { kafka } = await enginesOf(command);
  if (kafka) return kafka;
  throw new CommandError(
    EXIT.wrongInput,
    "Dead letters are kept in Kafka. Give --kafka-brokers or TOOLTRAIL_KAFKA_BROKERS.",
  );
}

function report(command: Command, result: object, words: string): void {
  console.log(command.getOptionValue("json") ? JSON.stringify(result) : words);
}

function task(parent: Command, usage: string, description: string, settings: RegExp): Command {
  const command = parent.command(usage).description(description);
  return withSettings(command.option("--json", "print the result as JSON", false), settings);
}

export function addMaintenanceCommands(program: Command): void {
  task(program, "backup <file>", "Write the whole trail to a new file", /^clickhouse/).action(
    async (file: string, _options, command: Command) => {
      const result = await backup({ ...(await storeOf(command)), file });
      report(command, result, `Rows written to ${file}: ${result.rows}.`);
    },
  );
  task(program, "restore <file>", "Store a backup's rows in an empty database", /^clickhouse/).action(
    async (file: string, _options, command: Command) => {
      const result = await restore({ ...(await storeOf(command)), file });
      report(command, result, `Rows restored: ${result.restored}. Already stored: ${result.alreadyStored}.`);
    },
  );

  const letters = program
    .command("dead-letters")
    .description("Work with Kafka messages that could not be stored");
  task(letters, "list", "Show where each came from, and why it cannot be read", /^kafka/).action(
    async (_options, command: Command) => {
      const waiting = await listDeadLetters(await kafkaOf(command));
      const lines = waiting.map(
        ({ sentAt, partition, offset, bytes, reason }) =>
          `${sentAt}  partition ${partition}, offset ${offset}, ${bytes} bytes: ${reason ?? "can be replayed"}`,
      );
      report(command, { letters: waiting }, [...lines, `Dead letters: ${waiting.length}.`].join("\n"));
    },
  );
  task(letters, "replay", "Send them to the writers again, and exit with 1 if any remain", /^kafka/).action(
    async (_options, command: Command) => {
      const result = await replayDeadLetters({ kafka: await kafkaOf(command) });
      if (result.unreadable > 0) process.exitCode = EXIT.failed;
      report(command, result, `Replayed: ${result.replayed}. Still unreadable: ${result.unreadable}.`);
    },
  );
}
