import type { Logger } from "pino";
import type { Metrics } from "../metrics/index.ts";
import type { CollectorOptions } from "../options.ts";

/** What the roles of one process share. */
export interface Runtime {
  options: CollectorOptions;
  logger: Logger;
  metrics: Metrics;
  /** What was added last is closed first. */
  onClose(close: () => Promise<void>): void;
  /** The process is ready while no check gives a reason or rejects. */
  addCheck(whyNot: () => Promise<string | undefined>): void;
}
