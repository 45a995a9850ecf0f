import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Row } from "@tooltrail/record";
import { type Verdict, verificationSchema } from "@tooltrail/record/api";
import { expect } from "vitest";
import { type Collector, type CollectorOptions, startCollector, verify } from "../../src/index.ts";
import type { VerificationRequest } from "../../src/ledger/verification.ts";
import { openDataFolder } from "../../src/store/data-folder.ts";
import type { Engine } from "../../src/store/engine.ts";
import { unsafeRaw } from "../../src/store/sql.ts";
import { bearer, clientOf, secrets } from "../support/collector.ts";

export const faultsOf = ({ findings }: Verdict) => findings.map((f) => `${f.problem} ${f.first}-${f.last}`);

export const runSql = async (engine: Engine, ...statements: string[]) => {
  await engine.execute(unsafeRaw("SET mutations_sync = 2"));
  for (const statement of statements) await engine.execute(unsafeRaw(statement));
};

export function filesHolding(folder: string, text: string | Buffer): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file).includes(text));
}

export function auditClient(url: () => string) {
  const client = clientOf(url);
  async function ask(method: string, path: string, body?: object, status = 200) {
    const headers = { ...bearer(secrets.adminToken), ...(body && { "content-type": "application/json" }) };
    const response = await fetch(`${url()}/api/v1/audit/${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    const text = await response.text();
    expect(response.status, text).toBe(status);
    return text ? JSON.parse(text) : undefined;
  }
  return {
    ...client,
    ask,
    async verify(body = {}) {
      let run = verificationSchema.parse(await ask("POST", "verification", body));
      while (run.state === "running")
        run = verificationSchema.parse(await ask("GET", `verification?id=${run.id}`));
      expect(run).toMatchObject({ state: "done", checked: run.total });
      return run.verdict as Verdict;
    },
    async erase(kind: string, text: string) {
      const { previewId } = await ask("POST", "erasure-previews", { kind, text });
      return ask("POST", "erasures", { subject: { kind, text }, previewId });
    },
  };
}

export type AuditClient = ReturnType<typeof auditClient>;

/** A collector's folders. The engine admits one at a time in a process, so each use opens and closes it. */
export function site(root: string) {
  const place = { dataDir: join(root, "data"), ledger: { dir: join(root, "ledger") } };
  return {
    ...place,
    root,
    async running<Result>(
      use: (client: AuditClient) => Promise<Result>,
      changes: Partial<CollectorOptions> = {},
    ) {
      const ledger = { ...place.ledger, ...changes.ledger };
      const collector: Collector = await startCollector({
        ...place,
        ...secrets,
        port: 0,
        logLevel: "silent",
        ...changes,
        ledger,
      });
      try {
        return await use(auditClient(() => collector.url));
      } finally {
        await collector.close();
      }
    },
    async database<Result>(use: (engine: Engine) => Promise<Result>) {
      const engine = await openDataFolder(place.dataDir);
      try {
        return await use(engine);
      } finally {
        await engine.close();
      }
    },
    sql(...statements: string[]) {
      return this.database((engine) => runSql(engine, ...statements));
    },
    async record(...batches: Row[][]) {
      await this.running(async (client) => {
        for (const rows of batches) await client.send(rows);
      });
    },
    verify: (given: Partial<VerificationRequest> = {}) =>
      verify({ ...place, key: undefined, held: [], onProgress() {}, ...given }),
  };
}

export type Site = ReturnType<typeof site>;

/** Runs a step as if it were some days ago. */
export async function daysAgo<Result>(days: number, step: () => Promise<Result>) {
  const { now } = Date;
  Date.now = () => now() - days * 86_400_000;
  try {
    return await step();
  } finally {
    Date.now = now;
  }
}
