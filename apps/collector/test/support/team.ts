import { buffer } from "node:stream/consumers";
import { promisify } from "node:util";
import { expect } from "vitest";
import yauzl from "yauzl";
import { bearer, secrets } from "./collector.ts";

/** The text of every file in a zip archive. */
async function unzip(archive: Buffer): Promise<string> {
  const zip = await promisify<Buffer, yauzl.Options, yauzl.ZipFile>(yauzl.fromBuffer)(archive, {});
  const files: Promise<Buffer>[] = [];
  const open = promisify<yauzl.Entry, NodeJS.ReadableStream>(zip.openReadStream.bind(zip));
  zip.on("entry", (entry) => files.push(open(entry).then(buffer)));
  await new Promise((resolve, reject) => zip.once("end", resolve).once("error", reject));
  return (await Promise.all(files)).join("\n");
}

/** Makes requests under `/api/v1/` with a token, or with any headers. */
export function callerOf(
  url: () => string,
  credential: string | Record<string, string> = secrets.adminToken,
) {
  async function ask(method: string, path: string, body?: object) {
    const response = await fetch(new URL(path, `${url()}/api/v1/`), {
      method,
      headers: {
        ...(typeof credential === "string" ? bearer(credential) : credential),
        ...(body && { "content-type": "application/json" }),
      },
      body: JSON.stringify(body),
      redirect: "manual",
    });
    const bytes = Buffer.from(await response.arrayBuffer());
    const text = bytes.toString("latin1", 0, 2) === "PK" ? await unzip(bytes) : bytes.toString();
    return { status: response.status, headers: response.headers, text };
  }
  return {
    ask,
    status: async (method: string, path: string, body?: object) => (await ask(method, path, body)).status,
    async json(method: string, path: string, body?: object) {
      const { status, text } = await ask(method, path, body);
      expect(status, text).toBe(200);
      return JSON.parse(text);
    },
  };
}

/** The header that a browser sends after signing in with this code. */
export async function signedIn(url: () => string, code: string) {
  const { status, headers, text } = await callerOf(url, {}).ask("POST", "session", { code });
  expect(status, text).toBe(200);
  return { cookie: headers.get("set-cookie")?.split(";")[0] ?? "" };
}
