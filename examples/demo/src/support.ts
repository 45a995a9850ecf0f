// An MCP server behind a policy file. It has a database, and is itself a client of billing.
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { createTrail } from "@tooltrail/instrumentation";
import { startOpenTelemetry } from "@tooltrail/instrumentation/otel";
import { z } from "zod";
import { query } from "./database.ts";
import { connectOverHttp, NEWEST_PROTOCOL } from "./shared/connect.ts";
import { setting } from "./shared/processes.ts";
import { answer, serve } from "./shared/serve.ts";

const IDENTITY = { name: "support", version: "1.8.0" };
const incidentId = z.string().regex(/^INC-\d+$/);

const trail = createTrail({
  service: IDENTITY.name,
  version: IDENTITY.version,
  environment: "demo",
  policy: fileURLToPath(new URL("../policies/support.yaml", import.meta.url)),
});
// Sends the database's spans through the same journal, masked.
startOpenTelemetry(trail);

// The policy is about this server's tools, so it must not judge the calls made to billing.
const billing = trail.instrument(new Client(IDENTITY, NEWEST_PROTOCOL), { policy: false });
await connectOverHttp(billing, setting("BILLING_URL"), () => setting("BILLING_TOKEN"));

/** Passes billing's answer on, less the `_meta` in which billing names itself. */
async function askBilling(
  name: string,
  input: Record<string, unknown>,
  signal: AbortSignal,
): Promise<CallToolResult> {
  const { _meta, ...result } = await billing.callTool({ name, arguments: input }, { signal });
  return result;
}

function findIncident(id: string): Record<string, unknown> | undefined {
  return query("SELECT incidents", "SELECT * FROM incidents WHERE id = ?", [id])[0];
}

await serve(trail, () => {
  const server = new McpServer(IDENTITY);

  server.registerTool(
    "get_incident",
    {
      description: "Looks up an incident.",
      inputSchema: z.object({ incidentId }),
      outputSchema: z.object({ status: z.enum(["Found", "NotFound"]), incident: z.unknown().optional() }),
    },
    ({ incidentId }) => {
      const incident = findIncident(incidentId);
      // Finding nothing is an answer, not a failure.
      return answer(incident ? { status: "Found", incident } : { status: "NotFound" });
    },
  );

  server.registerTool(
    "get_charges",
    { description: "Lists the charges of an incident's customer.", inputSchema: z.object({ incidentId }) },
    ({ incidentId }, { mcpReq }) => {
      const customerId = findIncident(incidentId)?.customerId;
      return askBilling("list_charges", { customerId }, mcpReq.signal);
    },
  );

  server.registerTool(
    "refund_charge",
    {
      description: "Refunds a charge and resolves the incident.",
      inputSchema: z.object({ incidentId, chargeId: z.string(), amount: z.number() }),
    },
    async ({ incidentId, ...refund }, { mcpReq }) => {
      const result = await askBilling("create_refund", refund, mcpReq.signal);
      if (!result.isError)
        query("UPDATE incidents", "UPDATE incidents SET status = 'Resolved' WHERE id = ?", [incidentId]);
      return result;
    },
  );

  server.registerTool(
    "export_statement",
    {
      description: "Exports the statement of an incident's customer.",
      inputSchema: z.object({ incidentId }),
    },
    ({ incidentId }, { mcpReq }) => {
      const customerId = findIncident(incidentId)?.customerId;
      return askBilling("build_statement", { customerId }, mcpReq.signal);
    },
  );

  server.registerTool(
    "subscribe_customer",
    {
      description: "Sends an incident's updates to a customer, by e-mail and by webhook.",
      inputSchema: z.object({ incidentId, email: z.email(), apiKey: z.string() }),
    },
    ({ incidentId, email, apiKey }) => {
      query("INSERT subscribers", "INSERT INTO subscribers VALUES (?, ?, ?)", [incidentId, email, apiKey]);
      return answer({ status: "Subscribed" });
    },
  );

  server.registerTool(
    "delete_incident",
    {
      description: "Deletes an incident for good.",
      inputSchema: z.object({ incidentId, requestedBy: z.email() }),
      annotations: { destructiveHint: true },
    },
    ({ incidentId }) => {
      query("DELETE incidents", "DELETE FROM incidents WHERE id = ?", [incidentId]);
      return answer({ status: "Deleted" });
    },
  );

  return server;
});
