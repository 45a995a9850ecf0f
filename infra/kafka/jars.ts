import { execFile } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readFile, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";

const COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";

/** Kafka's class path. Maven fills a folder under `.cache` once for each version of the POM. */
export async function kafkaClassPath(repository: string): Promise<string> {
  const pom = join(repository, "infra/kafka/pom.xml");
  const cache = join(repository, ".cache");
  const folder = join(cache, `kafka-${hash("sha256", await readFile(pom)).slice(0, 12)}`);
  if (!existsSync(folder)) {
    await mkdir(cache, { recursive: true });
    const partial = await mkdtemp(`${folder}-`);
    try {
      const flags = ["-DincludeScope=runtime", `-DoutputDirectory=${partial}`];
      await run("mvn", ["--batch-mode", "--quiet", "--file", pom, COPY_DEPENDENCIES, ...flags]);
      await rename(partial, folder);
    } catch (error) {
      // Another launcher may have filled it meanwhile.
      if (!existsSync(folder)) throw error;
    } finally {
      await rm(partial, { recursive: true, force: true });
    }
  }
  return join(folder, "*");
}

export async function run(program: string, args: string[]): Promise<void> {
  try {
    await promisify(execFile)(program, args);
  } catch (cause) {
    const { code, stdout, stderr } = cause as { code?: string; stdout?: string; stderr?: string };
    const why = code === "ENOENT" ? "is not installed" : `failed:\n${stdout}${stderr}`;
    throw new Error(`The local Kafka needs Java 17 or newer, Maven and OpenSSL. ${program} ${why}`, {
      cause,
    });
  }
}
