import { randomUUID } from "node:crypto";
import { PassThrough } from "node:stream";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { MODERN } from "./helpers.ts";

function pipes({ serverSdk, clientSdk }) {
  const [up, down] = [new PassThrough(), new PassThrough()];
  const ours = new serverSdk.StdioServerTransport(up, down);
  // A server's transport frames lines in the same way as a client's, and starts no process.
  const theirs = new clientSdk.StdioServerTransport(down, up);
  const close = theirs.close.bind(theirs);
  theirs.close = () => close().then(() => ours.close());
  return [ours, theirs];
}

/** Hands everything to an inner transport, and copies each message on the way. */
function delegate(inner) {
  const outer = {
    start: () => inner.start(),
    close: () => inner.close(),
    send: (message, options) => inner.send(structuredClone(message), options),
  };
  inner.onmessage = (message, extra) => outer.onmessage?.(structuredClone(message), extra);
  inner.onclose = () => outer.onclose?.();
  return outer;
}

/** Each starts a server, and returns the transport that reaches it. */
const CARRIERS = {
  async memory({ serverSdk, serve }) {
    const [ours, theirs] = serverSdk.InMemoryTransport.createLinkedPair();
    await serve(ours);
    return theirs;
  },
  async stdio(parts) {
    const [ours, theirs] = pipes(parts);
    await parts.serve(ours);
    return theirs;
  },
  async delegating(parts) {
    const [ours, theirs] = pipes(parts).map(delegate);
    await parts.serve(ours);
    return theirs;
  },
  serveStdio(parts) {
    const [ours, theirs] = pipes(parts);
    if (parts.setup.instruments === "both") parts.instrument(ours);
    serveStdio(parts.makeServer, { transport: ours });
    return theirs;
  },
  async stateful({ serverSdk, clientSdk, serve, overHttp }) {
    const transport = new serverSdk.HttpServerTransport({ sessionIdGenerator: randomUUID });
    await serve(transport);
    return overHttp(clientSdk.HttpClientTransport, (request, response) =>
      transport.handleRequest(request, response),
    );
  },
  stateless: ({ serverSdk, clientSdk, serve, overHttp }) =>
    overHttp(clientSdk.HttpClientTransport, async (request, response) => {
      if (request.method !== "POST") return response.writeHead(405).end();
      const transport = new serverSdk.HttpServerTransport({ sessionIdGenerator: undefined });
      response.on("close", () => transport.close());
      await serve(transport);
      await transport.handleRequest(request, response);
    }),
  sse({ clientSdk, serve, overHttp }) {
    let transport: SSEServerTransport;
    return overHttp(clientSdk.SSEClientTransport, (request, response) => {
      if (request.method === "POST") return transport.handlePostMessage(request, response);
      transport = new SSEServerTransport("/messages", response);
      return serve(transport);
    });
  },
  createMcpHandler: ({ clientSdk, makeServer, overHttp }) =>
    overHttp(clientSdk.HttpClientTransport, toNodeHandler(createMcpHandler(makeServer))),
};

const TRANSPORT_OF_CARRIER = {
  memory: "memory",
  stdio: "stdio",
  serveStdio: "stdio",
  delegating: "other",
  sse: "sse",
};

// biome-ignore format: one line for each set-up
export const SETUPS = [
  ["v1", "v1", "memory", "2025-11-25"],
  ["v1", "v1", "stdio", "2025-11-25"],
  ["v1", "v1", "stateful", "2025-11-25"],
  ["v1", "v1", "stateless", "2025-11-25"],
  ["v1", "v1", "sse", "2025-11-25"],
  ["v1", "v1", "delegating", "2025-11-25"],
  ["v1", "v1", "memory", "2025-11-25", "transport"],
  ["v2", "v1", "sse", "2024-11-05"],
  ["v2", "v1", "stateful", "2025-06-18"],
  ["v1", "v2", "createMcpHandler", "2025-11-25"],
  ["v1", "v2", "serveStdio", "2025-11-25"],
  ["v2", "v2", "memory", "2025-06-18"],
  ["v2", "v2", "stdio", "2024-11-05"],
  ["v2", "v2", "stateful", "2025-03-26"],
  ["v2", "v2", "stateless", "2025-11-25", "transport"],
  ["v2", "v2", "createMcpHandler", MODERN],
  ["v2", "v2", "serveStdio", MODERN],
  ["v2", "v2", "serveStdio", MODERN, "both"],
].map(([client, server, carrier, revision, instruments = "protocol"]) => {
  const transport = TRANSPORT_OF_CARRIER[carrier] ?? "http";
  return {
    name: `${client} to ${server}, ${carrier}, ${revision}, instrumenting ${instruments}`,
    client,
    server,
    carrier,
    revision,
    instruments,
    transport,
    modern: revision === MODERN,
    overNetwork: transport === "http" || transport === "sse",
    stateless: carrier === "stateless" || carrier === "createMcpHandler",
    connect: CARRIERS[carrier],
  };
});

/** What a behaviour may need. It runs on every set-up that has all that it names, and on no other. */
export const CAPABILITIES = {
  "an older revision": ({ modern }) => !modern,
  "the 2026 revision": ({ modern }) => modern,
  "a server that outlasts a request": ({ stateless }) => !stateless,
  "a cancellation that reaches the handler": ({ stateless, modern }) => modern || !stateless,
  "a close that reaches the server": ({ carrier }) => carrier !== "stateful",
  "answers that are not routed by id": ({ transport, stateless }) => transport !== "http" || stateless,
  "HTTP headers": ({ overNetwork }) => overNetwork,
  "no network": ({ transport }) => transport === "stdio" || transport === "memory",
  "JSON-RPC batches": ({ transport, modern }) => transport === "http" && !modern,
  "SDK v2's scope check": ({ server, transport }) => server === "v2" && transport === "http",
  "the SDK's own timers": ({ instruments }) => instruments !== "transport",
  "a v2 server": ({ server }) => server === "v2",
  "a v2 client": ({ client }) => client === "v2",
  "a v1 server": ({ server }) => server === "v1",
};
