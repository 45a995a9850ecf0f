import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createTrail } from "@tooltrail/instrumentation";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { poll } from "../support/poll.ts";
import { ROOT, Sandbox } from "../support/sandbox.ts";
import { textOfFiles, textOfStore } from "../support/stored-text.ts";

const VENV = join(ROOT, ".cache/interop-venv");
const PYTHON = join(VENV, process.platform === "win32" ? "Scripts/python.exe" : "bin/python");

const sandbox = new Sandbox();
afterAll(() => sandbox.close());

async function succeed(program) {
  const { status, stdout, stderr } = await program.ended;
  expect(status, stderr).toBe(0);
  return stdout;
}

beforeAll(async () => {
  await succeed(sandbox.start(["python3", "-m", "venv", VENV]));
  const requirements = join(ROOT, "test/interop/requirements.txt");
  await succeed(
    sandbox.start([
      PYTHON,
      "-m",
      "pip",
      "install",
      "--disable-pip-version-check",
      "--no-compile",
      "-r",
      requirements,
    ]),
  );
}, 600_000);

test.each([
  ["HTTP", [], {}],
  ["gRPC", ["--grpc"], { versionNegotiation: { mode: "auto" } }],
])(
  "a Python server that exports over %s joins its TypeScript client's chain",
  async (_name, flags, protocol) => {
    const { api, home, program } = await sandbox.up({ args: ["--grpc-port", "0"] });
    const otel = JSON.parse(await succeed(sandbox.tooltrail(["env", "--json", ...flags], home)));
    const email = `user.${randomBytes(4).toString("hex")}@example.com`;
    const password = randomBytes(9).toString("hex");

    vi.stubEnv("TOOLTRAIL_HOME", home);
    const trail = createTrail({ service: "agent" });
    const client = trail.instrument(new Client({ name: "agent", version: "1.0.0" }, protocol));
    onTestFinished(() => client.close());
    const env = { ...otel, OTEL_SERVICE_NAME: "inventory" };
    const args = [join(ROOT, "test/interop/inventory.py")];
    await client.connect(new StdioClientTransport({ command: PYTHON, args, env, stderr: "ignore" }));
    await trail.chain("Cancel an order", async () => {
      await client.callTool({ name: "find_orders", arguments: { email } });
      await client.callTool({ name: "cancel_order", arguments: { email, password } });
    });
    await trail.flush();

    await api.awaitCalls({ service: "inventory", method: "tools/call" }, 2);
    const [{ chainId }] = await api.awaitCalls({ service: "agent", method: "tools/call" }, 2);
    const { calls, spans } = await poll("the server's own spans", async () => {
      const chain = await api.chain(chainId);
      return chain.spans.filter(({ service }) => service === "inventory").length === 2 && chain;
    });

    const paired = (tool, outcome) => ({
      tool,
      outcome,
      service: "inventory",
      side: "server",
      possiblySampled: true,
      chainInferred: false,
      decision: { effect: "none" },
      disagreements: [],
      otherViews: [{ service: "agent", side: "client", outcome, possiblySampled: false }],
    });
    const toolCalls = calls.filter(({ method }) => method === "tools/call");
    expect(toolCalls).toMatchObject([paired("find_orders", "ok"), paired("cancel_order", "tool_error")]);
    expect(await api.calls({ method: "tools/call" })).toHaveLength(2);

    // Masked in two processes, the address still has one token.
    const [found] = toolCalls;
    const marker = found.otherViews[0].arguments.value.email;
    expect(marker).toMatch(/^\[email:\w+\]$/);
    expect(spans.find(({ name }) => name === "SELECT orders")).toMatchObject({
      parentSpanId: found.spanId,
      attributes: { customer: marker },
    });

    await client.close();
    await trail.shutdown();
    const { stdout, stderr } = await program.stop();
    const kept = stdout + stderr + textOfFiles(home) + (await textOfStore(sandbox, home));
    expect(kept).toContain("db.example.com refused");
    for (const secret of [email, password]) expect(kept).not.toContain(secret);
  },
);
