import type { Collector, CollectorOptions } from "./collector.ts";

export { StartupError } from "./startup-error.ts";
export type { Collector, CollectorOptions };

/** Resolves once the collector is listening. Importing this module loads neither server nor database. */
export async function startCollector(options: CollectorOptions): Promise<Collector> {
  const { start } = await import("./collector.ts");
  return start(options);
}
