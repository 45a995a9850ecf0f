import { type CollectorOptions, StartupError, startCollector } from "../../src/index.ts";

// A collector in a process of its own. It prints its URL, or why it could not start.
try {
  const collector = await startCollector(JSON.parse(process.argv[2] ?? "") as CollectorOptions);
  process.once("SIGTERM", () => collector.close());
  console.log(collector.url);
} catch (error) {
  if (!(error instanceof StartupError)) throw error;
  console.log(error.message);
}
