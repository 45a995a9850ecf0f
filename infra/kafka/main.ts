import { once } from "node:events";
import { startKafka } from "./launcher.ts";

const [count = "1", ...rest] = process.argv.slice(2);
if ((count !== "1" && count !== "3") || rest.length > 0) {
  console.error("Usage: npm run kafka [1|3]\nStarts that many Kafka brokers on loopback, until Ctrl-C.");
  process.exit(2);
}
const interrupted = Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
const kafka = await startKafka({ brokers: count === "3" ? 3 : 1 });
console.log(`TOOLTRAIL_KAFKA_BROKERS=${kafka.brokers.join()}`);
await interrupted;
await kafka.stop();
