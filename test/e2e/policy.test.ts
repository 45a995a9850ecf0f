import { hash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { ROOT, Sandbox } from "../support/sandbox.ts";
import { connectTo } from "./fixtures/connect.ts";

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

const valid = join(ROOT, "examples/demo/policies/support.yaml");
const digest = `sha256:${hash("sha256", readFileSync(valid))}`;
const malformed = join(sandbox.folder(), "policy.yaml");
writeFileSync(
  malformed,
  `apiVersion: governance.toolkit/v1
name: vault
default_action: allow
rules:
  - name: no-failing
    condition: "tool_name = 'fail'"
    action: deny
`,
);

test("policy check passes a valid file", async () => {
  expect(await sandbox.run(["policy", "check", valid])).toEqual({
    status: 0,
    stdout: `${valid}: valid, ${digest}\n`,
    stderr: "",
  });
});

test("policy check gives one line for each file that is malformed or missing", async () => {
  const { status, stderr } = await sandbox.run(["policy", "check", malformed, valid, `${valid}.missing`]);
  expect(status).toBe(1);
  expect(stderr.split("\n")).toEqual([
    expect.stringMatching(/policy\.yaml:6: .*unknown operator.*Write `==`/),
    expect.stringContaining(`${valid}.missing`),
    "",
  ]);
});

test("policy check --json reports each file", async () => {
  const { status, stdout, stderr } = await sandbox.run(["policy", "check", "--json", valid, malformed]);
  expect({ status, stderr }).toEqual({ status: 1, stderr: "" });
  expect(JSON.parse(stdout)).toEqual({
    valid: false,
    files: [
      { file: valid, valid: true, name: "support", version: "1.0", digest },
      { file: malformed, valid: false, error: expect.stringContaining(`${malformed}:6:`) },
    ],
  });
});

test("a server with a malformed policy says so once, and refuses every call on record", async () => {
  const { home, api } = await sandbox.up();
  const vault = await connectTo("vault.js", { env: { TOOLTRAIL_HOME: home }, args: [malformed] });
  for (const tool of ["echo", "log"]) {
    expect(await vault.call(tool, {})).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("refused") }],
    });
  }
  // The other lines are the server's JSON log of its calls.
  const lines = (await vault.close()).split("\n").filter((line) => line !== "" && !line.startsWith("{"));
  expect(lines).toEqual([expect.stringMatching(/policy\.yaml:6: .*Write `==`.*refused/)]);

  const refused = { outcome: "denied", decision: { effect: "deny", rule: "policy_not_loaded" } };
  expect(await api.awaitCalls({ method: "tools/call" }, 2)).toMatchObject([refused, refused]);
});
