// Every command of the program imports this, so it loads no server, database or parser.

import type { KafkaOptions } from "../options.ts";
import type { WaitingLetter } from "../stream/dead-letters.ts";

export { ConfigError } from "./given.ts";
export { type Config, loadConfig } from "./load.ts";
export { checkCluster, collectorOptions, deploymentOf, describeConfig } from "./resolve.ts";
export { OTLP_GRPC_PORT, OTLP_HTTP_PORT, SPELLINGS, type Values } from "./settings.ts";

export async function listDeadLetters(kafka: KafkaOptions): Promise<WaitingLetter[]> {
  return (await import("../maintenance.ts")).listDeadLetters({ kafka });
}
