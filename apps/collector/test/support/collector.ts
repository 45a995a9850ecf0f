import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { formatIngestKey, type Row } from "@tooltrail/record";
import { callPageSchema, callSchema, chainSchema } from "@tooltrail/record/api";
import { afterAll, beforeAll, expect } from "vitest";
import { type Collector, type CollectorOptions, startCollector } from "../../src/index.ts";
import { hex, toOtlp } from "./rows.ts";

export const secrets = {
  adminToken: hex(24),
  ingestKey: formatIngestKey("test", hex(24)),
  maskKey: hex(24),
  accessKey: hex(24),
};

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

/** Gives new folders, which go when the test file ends. Call it at the top of the file. */
export function scratchFolders() {
  const root = mkdtempSync(join(tmpdir(), "tooltrail-test-"));
  afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }));
  return () => mkdtempSync(join(root, "data-"));
}

export function clientOf(url: () => string) {
  const get = (path: string) => fetch(url() + path, { headers: bearer(secrets.adminToken) });
  async function json(path: string) {
    const response = await get(path);
    const body = await response.json();
    expect(response.status, JSON.stringify(body)).toBe(200);
    return body;
  }
  const page = async (query = "") => callPageSchema.parse(await json(`/api/v1/calls?${query}`));
  return {
    url,
    get,
    json,
    page,
    call: async (id: string) => callSchema.parse(await json(`/api/v1/calls/${id}`)),
    chain: async (id: string) => chainSchema.parse(await json(`/api/v1/chains/${id}`)),
    /** Every page, with `between` run after each. */
    async calls(query = "", between = async () => {}) {
      const calls = [];
      let cursor = "";
      do {
        const next = await page(query + cursor);
        calls.push(...next.calls);
        cursor = next.nextCursor ? `&cursor=${next.nextCursor}` : "";
        await between();
      } while (cursor);
      return calls;
    },
    async send(rows: Row[], ingestKey = secrets.ingestKey) {
      for (const [path, body] of toOtlp(rows)) {
        const headers = { ...bearer(ingestKey), "content-type": "application/json" };
        const response = await fetch(url() + path, { method: "POST", headers, body: JSON.stringify(body) });
        const answer = await response.text();
        if (response.status !== 200) throw new Error(`${response.status} ${answer}`);
      }
    },
  };
}

/** One collector for the whole test file: the engine admits one folder in a process. */
export function useCollector(options: (folder: () => string) => Partial<CollectorOptions> = () => ({})) {
  const folder = scratchFolders();
  const settings = { dataDir: folder(), port: 0, ...secrets, ...options(folder) };
  let collector: Collector;
  beforeAll(async () => {
    collector = await startCollector(settings);
  });
  afterAll(() => collector.close());
  return {
    ...clientOf(() => collector.url),
    settings,
    signInUrl: () => collector.signInUrl,
    async restart(changes: Partial<CollectorOptions> = {}) {
      await collector.close();
      collector = await startCollector({ ...settings, ...changes });
    },
  };
}
