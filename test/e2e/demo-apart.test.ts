import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readConnection } from "@tooltrail/instrumentation/local";
import { afterEach, expect, test } from "vitest";
import { Api } from "../support/api.ts";
import { poll } from "../support/poll.ts";
import { Sandbox } from "../support/sandbox.ts";
import { connectTo } from "./fixtures/connect.ts";

const sandbox = new Sandbox();
afterEach(() => sandbox.close());

const toolsOf = async (api) => (await api.calls({ method: "tools/call" })).map((call) => call.tool);

test("a user's records wait out the demo, and reach the user's own collector", async () => {
  const demo = await sandbox.up({ args: ["--demo"] });
  const { home } = demo;
  expect(readConnection(home)).toMatchObject({ url: demo.url, demo: true });
  expect(await demo.api.get("session")).toMatchObject({ workspace: "demo", demo: true });

  const billing = await connectTo("billing.js", { env: { TOOLTRAIL_HOME: home } });
  await billing.call("get_invoice", { invoiceId: "inv-1" });
  await billing.close();

  const own = await sandbox.up({ home });
  await own.api.awaitCalls({ tool: "get_invoice" });
  expect(await toolsOf(own.api)).toEqual(["get_invoice"]);
  expect(await toolsOf(demo.api)).not.toContain("get_invoice");
}, 120_000);

test("the demo leaves a running collector its producers, and ignores the user's settings", async () => {
  const own = await sandbox.up();
  const connection = readConnection(own.home);
  const env = { TOOLTRAIL_URL: own.url, TOOLTRAIL_INGEST_KEY: connection.ingestKey };
  const demo = await sandbox.up({ home: own.home, args: ["--demo"], env });

  expect(readConnection(own.home)).toEqual(connection);
  expect(await toolsOf(demo.api)).toContain("delete_incident");
  expect(await own.api.calls()).toEqual([]);
}, 120_000);

test.each(["SIGKILL", "SIGTERM"])("%s in the middle of the demo leaves no process behind", async (signal) => {
  const home = sandbox.folder();
  const program = sandbox.tooltrail(["up", "--demo", "--port", "0"], home);
  const { url } = await poll("the collector", () => readConnection(home));
  const api = new Api(url, readFileSync(join(home, "admin-token"), "utf8").trim());
  await api.awaitCalls({ service: "billing" });
  // The demo's servers share the command's stderr, so this settles only when the last has gone.
  expect((await program.stop(signal)).status).toBe(signal === "SIGKILL" ? null : 0);
});
