// A scripted agent: no model, only the calls that one might make. Each task is one chain.
import { randomBytes } from "node:crypto";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createTrail } from "@tooltrail/instrumentation";
import { connectOverHttp, NEWEST_PROTOCOL } from "./shared/connect.ts";

const IDENTITY = { name: "support-agent", version: "0.9.0" };
const PATIENCE_MS = 400;

export interface World {
  supportUrl: string;
  tokens: { support: string; reporting: string; revoked: string };
  /** Kills billing once it is in the middle of building a statement. */
  killBillingMidCall(): void;
}

const trail = createTrail({
  service: IDENTITY.name,
  version: IDENTITY.version,
  agent: IDENTITY.name,
  environment: "demo",
});

/** The official server is not instrumented, so its calls are on record from this side only. */
function filesystemServer(): StdioClientTransport {
  const program = import.meta.resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
  return new StdioClientTransport({
    command: process.execPath,
    args: [fileURLToPath(program), fileURLToPath(new URL("../runbooks", import.meta.url))],
    stderr: "ignore",
  });
}

/** Runs a task that is meant to throw. Its error is on record, so nothing more is done with it. */
async function failingChain(name: string, task: () => Promise<unknown>): Promise<void> {
  const succeeded = await trail.chain(name, task).then(
    () => true,
    () => false,
  );
  if (succeeded) throw new Error(`"${name}" should have failed.`);
}

export async function runAgent({ supportUrl, tokens, killBillingMidCall }: World): Promise<void> {
  const files = trail.instrument(new Client(IDENTITY));
  const support = trail.instrument(new Client(IDENTITY, NEWEST_PROTOCOL));
  let token = tokens.support;
  const ask = (
    name: string,
    input: Record<string, unknown>,
    options?: { timeout: number },
  ): Promise<unknown> => support.callTool({ name, arguments: input }, options);

  await trail.chain("Connect to the servers", async () => {
    await Promise.all([files.connect(filesystemServer()), connectOverHttp(support, supportUrl, () => token)]);
    await Promise.all([files.listTools(), support.listTools()]);
  });

  await trail.chain("Look up three incidents", async () => {
    await ask("get_incident", { incidentId: "INC-1043" });
    await ask("get_incident", { incidentId: "INC-9999" });
    await ask("get_incident", { incidentId: 1042 });
  });

  await trail.chain("Refund more than the limit", () =>
    ask("refund_charge", { incidentId: "INC-1042", chargeId: "ch-7001", amount: 4900 }),
  );

  token = tokens.reporting;
  await trail.chain("Refund as the reporting agent", async () => {
    await ask("get_charges", { incidentId: "INC-1042" });
    await ask("refund_charge", { incidentId: "INC-1042", chargeId: "ch-7002", amount: 49 });
  });

  token = tokens.revoked;
  await failingChain("Call with a revoked token", () => ask("get_incident", { incidentId: "INC-1042" }));

  token = tokens.support;
  await failingChain("Wait for a stalled provider", () =>
    ask("get_charges", { incidentId: "INC-1043" }, { timeout: PATIENCE_MS }),
  );

  await trail.chain("Resolve a double charge", async () => {
    const incidentId = "INC-1042";
    const email = `customer-${randomBytes(3).toString("hex")}@example.com`;
    const apiKey = ["sk", "live", randomBytes(16).toString("hex")].join("_");
    await files.callTool({ name: "read_text_file", arguments: { path: "double-charge.md" } });
    await ask("get_incident", { incidentId });
    await ask("get_charges", { incidentId });
    await ask("refund_charge", { incidentId, chargeId: "ch-7002", amount: 49 });
    await ask("subscribe_customer", { incidentId, email, apiKey });
    await ask("delete_incident", { incidentId, requestedBy: email });
  });

  await trail.chain("Export a statement as billing is killed", () => {
    killBillingMidCall();
    return ask("export_statement", { incidentId: "INC-1042" });
  });

  await Promise.all([files.close(), support.close()]);
  await trail.shutdown();
}
