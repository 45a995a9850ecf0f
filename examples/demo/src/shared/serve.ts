import { createServer } from "node:http";
import { localhostHostValidation, toNodeHandler } from "@modelcontextprotocol/node";
import {
  type CallToolResult,
  createMcpHandler,
  type McpServer,
  requireBearerAuth,
} from "@modelcontextprotocol/server";
import type { Trail } from "@tooltrail/instrumentation";
import { exitWithParent, listen, setting } from "./processes.ts";
import { verifierOf } from "./tokens.ts";

export function answer(value: Record<string, unknown>): CallToolResult {
  return { content: [{ type: "text", text: JSON.stringify(value) }], structuredContent: value };
}

/** Serves MCP over Streamable HTTP, to callers with a bearer token. */
export async function serve(trail: Trail, buildServer: () => McpServer): Promise<void> {
  const authenticate = requireBearerAuth({ verifier: verifierOf(setting("ACCEPTED_TOKENS")) });
  // The SDK builds a server for each request, so each is instrumented as it is built.
  const mcp = createMcpHandler(() => trail.instrument(buildServer()));
  const handle = toNodeHandler({
    async fetch(request) {
      const authInfo = await authenticate(request);
      return authInfo instanceof Response ? authInfo : mcp.fetch(request, { authInfo });
    },
  });

  // Ahead of authentication, the middleware records the requests that never reach a server.
  const recordRefusals = trail.middleware();
  const isForThisHost = localhostHostValidation();
  exitWithParent(() => trail.shutdown());
  await listen(
    createServer((request, response) =>
      recordRefusals(request, response, () => isForThisHost(request, response) && handle(request, response)),
    ),
  );
}
