// An MCP server with no policy file. It makes its own decisions, and calls an HTTP API.
import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { createTrail } from "@tooltrail/instrumentation";
import { startOpenTelemetry } from "@tooltrail/instrumentation/otel";
import { z } from "zod";
import { setting } from "./shared/processes.ts";
import { answer, serve } from "./shared/serve.ts";

const REFUND_LIMIT = 500;
const customerId = z.string().regex(/^cus-\d+$/);

const trail = createTrail({ service: "billing", version: "2.3.0", environment: "demo" });
// Adds a span for each HTTP request. Calls are recorded and chained without it.
startOpenTelemetry(trail);

async function askProvider(method: string, path: string, signal: AbortSignal): Promise<CallToolResult> {
  const response = await fetch(new URL(path, setting("PAYMENTS_URL")), { method, signal });
  return answer(z.record(z.string(), z.unknown()).parse(await response.json()));
}

await serve(trail, () => {
  const server = new McpServer({ name: "billing", version: "2.3.0" });

  server.registerTool(
    "list_charges",
    { description: "Lists a customer's charges.", inputSchema: z.object({ customerId }) },
    ({ customerId }, { mcpReq }) => askProvider("GET", `/v1/customers/${customerId}/charges`, mcpReq.signal),
  );

  server.registerTool(
    "create_refund",
    {
      description: "Refunds a charge.",
      inputSchema: z.object({ chargeId: z.string().regex(/^ch-\d+$/), amount: z.number().positive() }),
    },
    ({ chargeId, amount }, { mcpReq }) => {
      if (amount > REFUND_LIMIT) {
        const reason = `Refunds above ${REFUND_LIMIT} need a person.`;
        // This only records the decision. Refusing is still the handler's job.
        trail.recordDecision({ effect: "deny", rule: "refund-limit", reason });
        return { content: [{ type: "text", text: reason }], isError: true };
      }
      trail.recordDecision({ effect: "allow", rule: "refund-limit" });
      return askProvider("POST", `/v1/charges/${chargeId}/refunds`, mcpReq.signal);
    },
  );

  server.registerTool(
    "build_statement",
    { description: "Builds a customer's statement.", inputSchema: z.object({ customerId }) },
    ({ customerId }, { mcpReq }) =>
      askProvider("GET", `/v1/customers/${customerId}/statement`, mcpReq.signal),
  );

  return server;
});
