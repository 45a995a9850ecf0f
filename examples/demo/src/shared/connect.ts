import { type Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

/** Lets a client use the newest protocol revision that its server knows. */
export const NEWEST_PROTOCOL = { versionNegotiation: { mode: "auto" } } as const;

export function connectOverHttp(client: Client, serviceUrl: string, token: () => string): Promise<void> {
  const authProvider = { token: async () => token() };
  return client.connect(new StreamableHTTPClientTransport(new URL("/mcp", serviceUrl), { authProvider }));
}
