// Every command of the program imports this, so it loads no server, database or parser.

import type { WaitingLetter } from "../metrics/dead-letters.ts";
import type { KafkaOptions } from "../options.ts";

export { ConfigError } from "./given.ts";
export { type Config, loadConfig } from "./load.ts";
export { checkCluster, collectorOptions, deploymentOf, describeConfig } from "./resolve.ts";
export { OTLP_GRPC_PORT, OTLP_HTTP_PORT, SPELLINGS, type Values } from "./settings.ts";

export async function listDeadLetters(kafka: KafkaOptions): Promise<WaitingLetter[]> {
  return (await import("../metrics/dead-letters.ts")).listDeadLetters(kafka);
}
