import { parseEnv } from "node:util";
import { afterAll, expect, test } from "vitest";
import { Sandbox } from "../../../test/support/sandbox.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

test("keys are created, listed and revoked on the local collector", async () => {
  const { home, url } = await sandbox.up();
  const keys = (...args) => sandbox.run(["keys", ...args], home);
  const key = parseEnv((await keys("create", "billing", "--days", "30")).stdout);
  expect(Object.keys(key)).toEqual(["TOOLTRAIL_INGEST_KEY", "TOOLTRAIL_MASK_KEY"]);
  const token = JSON.parse((await keys("create", "wallboard", "--role", "viewer", "--json")).stdout);
  const statuses = async () => {
    const headers = {
      authorization: `Bearer ${key.TOOLTRAIL_INGEST_KEY}`,
      "content-type": "application/json",
    };
    const sent = await fetch(`${url}/v1/logs`, { method: "POST", headers, body: "{}" });
    const read = await fetch(`${url}/api/v1/calls`, { headers: { authorization: `Bearer ${token.secret}` } });
    return [sent.status, read.status];
  };
  expect(await statuses()).toEqual([200, 200]);

  const { stdout } = await keys("list");
  expect(stdout).toMatch(new RegExp(`^${token.id} +viewer +in force +wallboard$`, "m"));
  const [, keyId] = /^(\w+) +ingest +expires \S+ +billing$/m.exec(stdout);
  for (const id of [keyId, token.id]) expect((await keys("revoke", id)).status).toBe(0);
  expect(await statuses()).toEqual([401, 401]);

  for (const [args, message] of [
    [["revoke", "unknown"], "keys list"],
    [["create", "billing", "--days", "soon"], "--days"],
    [["list", "--workspace", "other"], "does not exist"],
  ])
    expect(await keys(...args)).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
});
