import * as clientV2 from "@modelcontextprotocol/client";
import { StdioClientTransport as StdioClientTransportV2 } from "@modelcontextprotocol/client/stdio";
import { NodeStreamableHTTPServerTransport } from "@modelcontextprotocol/node";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { InMemoryTransport } from "@modelcontextprotocol/sdk/inMemory.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import * as serverV2 from "@modelcontextprotocol/server";
import { StdioServerTransport as StdioServerTransportV2 } from "@modelcontextprotocol/server/stdio";

/** The two SDKs under the same names. */
export const SDKS = {
  v1: {
    McpServer,
    Client,
    InMemoryTransport,
    StdioServerTransport,
    StdioClientTransport,
    HttpServerTransport: StreamableHTTPServerTransport,
    HttpClientTransport: StreamableHTTPClientTransport,
    SSEClientTransport,
    callTool: (client, params, options) => client.callTool(params, undefined, options),
    handlerContext: (extra) => ({
      signal: extra.signal,
      meta: extra._meta,
      notify: extra.sendNotification,
      request: extra.sendRequest,
    }),
  },
  v2: {
    McpServer: serverV2.McpServer,
    Client: clientV2.Client,
    InMemoryTransport: serverV2.InMemoryTransport,
    StdioServerTransport: StdioServerTransportV2,
    StdioClientTransport: StdioClientTransportV2,
    HttpServerTransport: NodeStreamableHTTPServerTransport,
    HttpClientTransport: clientV2.StreamableHTTPClientTransport,
    SSEClientTransport: clientV2.SSEClientTransport,
    callTool: (client, params, options) => client.callTool(params, options),
    handlerContext: ({ mcpReq }) => ({
      signal: mcpReq.signal,
      meta: mcpReq._meta,
      notify: mcpReq.notify,
      request: mcpReq.send,
      inputResponses: mcpReq.inputResponses,
    }),
  },
};
