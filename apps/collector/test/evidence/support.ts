import { VerifierKey } from "@tooltrail/ledger";
import { type BundleVerdict, verifyBundle } from "@tooltrail/ledger/bundle";
import type { Row } from "@tooltrail/record";
import { decodeRows } from "@tooltrail/record/rows";
import { expect } from "vitest";
import { fromBufferPromise } from "yauzl";
import type { AuditClient } from "../ledger/support.ts";
import { bearer, secrets } from "../support/collector.ts";
import { toOtlp } from "../support/rows.ts";

export type Files = Map<string, Buffer>;

export async function download(client: Pick<AuditClient, "get">, query = "") {
  const response = await client.get(`/api/v1/export?${query}`);
  const bytes = Buffer.from(await response.arrayBuffer());
  expect(response.status, bytes.toString("utf8", 0, 300)).toBe(200);
  return { bytes, cursor: response.headers.get("tooltrail-cursor"), headers: response.headers };
}

export async function unzip(bytes: Buffer): Promise<Files> {
  const archive = await fromBufferPromise(bytes, { autoClose: false });
  const files: Files = new Map();
  for await (const entry of archive.eachEntry())
    files.set(entry.fileName, Buffer.concat(await (await archive.openReadStreamPromise(entry)).toArray()));
  return files;
}

export const bundleOf = async (client: Pick<AuditClient, "get">, query = "") =>
  unzip((await download(client, query)).bytes);

export const linesOf = (bytes: Buffer) =>
  bytes
    .toString()
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

export const rowsOf = (files: Files): Row[] =>
  [...files].flatMap(([name, bytes]) => (name.endsWith(".rows") ? decodeRows(bytes) : []));

export const keyOf = async (client: AuditClient) =>
  VerifierKey.parse((await client.ask("GET", "ledger")).publicKey);

export const check = (files: Files, key: VerifierKey): Promise<BundleVerdict> =>
  verifyBundle({ names: [...files.keys()], read: async (name) => files.get(name) as Buffer }, key, () => {});

/** Makes a workspace, and gives an ingest key for it. */
export async function addWorkspace(url: string, name: string): Promise<string> {
  const headers = { ...bearer(secrets.adminToken), "content-type": "application/json" };
  const post = (path: string) =>
    fetch(`${url}/api/v1/${path}`, { method: "POST", headers, body: JSON.stringify({ name }) });
  await post("workspaces");
  return ((await (await post(`ingest-keys?workspace=${name}`)).json()) as { secret: string }).secret;
}

/** Sends rows one by one, each with the strings in its `attributes`. */
export async function sendDetailed({ url }: Pick<AuditClient, "url">, rows: Row[]): Promise<void> {
  for (const row of rows) {
    const details = Object.entries(JSON.parse(row.attributes || "{}")).map(([key, stringValue]) => ({
      key,
      value: { stringValue },
    }));
    for (const [path, request] of toOtlp([row])) {
      const body = JSON.stringify(request, (_, part) =>
        part?.traceId === undefined ? part : { ...part, attributes: [...part.attributes, ...details] },
      );
      const headers = { ...bearer(secrets.ingestKey), "content-type": "application/json" };
      expect((await fetch(url() + path, { method: "POST", headers, body })).status).toBe(200);
    }
  }
}
