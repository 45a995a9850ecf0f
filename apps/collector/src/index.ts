import type { Collector } from "./collector.ts";
import type { CollectorOptions, KafkaOptions, StoreOptions } from "./options.ts";

export { type ClickHouseOptions, type KafkaOptions, ROLES, type Role, type StoreOptions } from "./options.ts";
export { StartupError } from "./startup-error.ts";
export type { Collector, CollectorOptions };

/** Resolves once the collector is listening. Importing this module loads neither server nor database. */
export async function startCollector(options: CollectorOptions): Promise<Collector> {
  const { start } = await import("./collector.ts");
  return start(options);
}

/** Writes every stored row to a new file. Fails with `StartupError` where the user can put it right. */
export type Backup = (options: StoreOptions & { file: string }) => Promise<{ rows: number; bytes: number }>;

/** Stores the rows of a backup that the database lacks. Safe to repeat. */
export type Restore = (
  options: StoreOptions & { file: string },
) => Promise<{ restored: number; alreadyStored: number }>;

/** Sends the dead letters that can now be read back to the writers. Safe to repeat. */
export type ReplayDeadLetters = (options: {
  kafka: KafkaOptions;
}) => Promise<{ replayed: number; unreadable: number }>;
