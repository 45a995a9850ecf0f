import type { Verdict } from "@tooltrail/record/api";
import type { Collector } from "./collector.ts";
import type { VerificationRequest } from "./ledger/verification.ts";
import type { CollectorOptions, KafkaOptions, StoreOptions } from "./options.ts";

export { type ClickHouseOptions, type KafkaOptions, ROLES, type Role, type StoreOptions } from "./options.ts";
export { FolderInUse, StartupError } from "./startup-error.ts";
export type { Collector, CollectorOptions };

/** Resolves once the collector is listening. Importing this module loads neither server nor database. */
export async function startCollector(options: CollectorOptions): Promise<Collector> {
  const { start } = await import("./collector.ts");
  return start(options);
}

// Each of these fails with a `StartupError` that names the cause.

/** Writes every stored row to a new file. */
export async function backup(
  options: StoreOptions & { file: string },
): Promise<{ rows: number; bytes: number }> {
  return (await import("./maintenance.ts")).backup(options);
}

/** Stores the rows of a backup that the database lacks. Safe to repeat. */
export async function restore(
  options: StoreOptions & { file: string },
): Promise<{ restored: number; alreadyStored: number }> {
  return (await import("./maintenance.ts")).restore(options);
}

/** Checks the database against its checkpoints. Fails with `FolderInUse` while a collector has the data folder. */
export async function verify(options: StoreOptions & VerificationRequest): Promise<Verdict> {
  return (await import("./maintenance.ts")).verify(options);
}

/** Sends the dead letters that can now be read back to the writers. Safe to repeat. */
export async function replayDeadLetters(options: {
  kafka: KafkaOptions;
}): Promise<{ replayed: number; unreadable: number }> {
  return (await import("./maintenance.ts")).replayDeadLetters(options);
}
