import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { env } from "node:process";
import { fileURLToPath } from "node:url";
import { build } from "rolldown";
import type { TestProject } from "vitest/node";
import { type LocalKafka, startKafka } from "../../../infra/kafka/launcher.ts";

declare module "vitest" {
  interface ProvidedContext {
    cluster: {
      repository: string;
      programs: string;
      brokers: string[];
      local: Pick<LocalKafka, "brokers" | "secure">;
    };
  }
}

const repository = fileURLToPath(new URL("../../..", import.meta.url));

/** Bundles the child programs, and starts the broker that the suite shares. */
export default async function setup(project: TestProject) {
  const programs = mkdtempSync(join(tmpdir(), "tooltrail-cluster-"));
  symlinkSync(join(repository, "node_modules"), join(programs, "node_modules"));
  await build({
    input: ["collector-process", "front-process"].map((name) =>
      join(repository, `test/cluster/support/${name}.ts`),
    ),
    platform: "node",
    external: [/^chdb/, /^kafkajs/],
    logLevel: "silent",
    output: { dir: programs, entryFileNames: "[name].mjs", chunkFileNames: "[name]-[hash].mjs" },
  });
  // Also beside named brokers, since the tests of TLS and SASL need known credentials.
  const { brokers, secure, stop } = await startKafka({ repository, secure: true });
  const named = env.TOOLTRAIL_KAFKA_BROKERS?.split(",")
    .map((broker) => broker.trim())
    .filter(Boolean);
  project.provide("cluster", {
    repository,
    programs,
    brokers: named?.length ? named : brokers,
    local: { brokers, secure },
  });
  return async () => {
    await stop();
    rmSync(programs, { recursive: true, force: true });
  };
}
