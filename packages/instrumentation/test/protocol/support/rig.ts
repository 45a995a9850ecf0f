import { requireScopes } from "@modelcontextprotocol/server";
import { onTestFinished } from "vitest";
import { z } from "zod";
import { eventually, listen, MODERN_META, privateWord, text, watchedTrail } from "./helpers.ts";
import { SDKS } from "./sdks.ts";

export const ANYTHING = z.looseObject({});

const STANDARD_TOOLS = {
  echo: (args) => text(JSON.stringify(args)),
  erase: () => text("erased"),
  lookup: () => text("found"),
  guarded: () => text("let in"),
  hang: (_args, { signal }) =>
    new Promise((resolve) => signal.addEventListener("abort", () => resolve(text("stopped")))),
};

function buildServer(setup, options, rig) {
  const sdk = SDKS[setup.server];
  const server = new sdk.McpServer(
    { name: "test-server", version: "1.0.0" },
    { capabilities: { logging: {} }, ...options.serverOptions?.() },
  );
  for (const [name, handler] of Object.entries({ ...STANDARD_TOOLS, ...options.tools })) {
    const definition = {
      description: rig.description,
      inputSchema: ANYTHING,
      annotations: { readOnlyHint: name === "lookup" },
      ...(name === "guarded" && setup.server === "v2" && { scopeChallenge: requireScopes("admin") }),
    };
    server.registerTool(name, definition, (args, context) => {
      rig.ran.push(name);
      return handler(args, { ...sdk.handlerContext(context), context, trail: rig.server });
    });
  }
  options.extend?.(server);
  rig.mcpServer = server;
  return server;
}

function negotiation({ client, modern, revision }) {
  if (client === "v1") return {};
  return modern
    ? { versionNegotiation: { mode: { pin: revision } } }
    : { supportedProtocolVersions: [revision] };
}

/** Sits under the library, so it sees what really travels. */
function tapWire(transport, rig) {
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    rig.sent.push(message);
    return send(message, options);
  };
  transport.onmessage = (message) => void rig.received.push(message);
}

/** A connected client and server of one set-up, each with a trail of its own. */
export async function openRig(setup, options = {}) {
  const clientSdk = SDKS[setup.client];
  const rig = {
    server: watchedTrail(options.server),
    client: watchedTrail(options.client),
    ran: [],
    sent: [],
    received: [],
    description: "A tool.",
    token: privateWord().toLowerCase(),
    /** What the server's verifier makes of the token. */
    claims: options.claims,
    revoked: false,
  };
  const attach = (trail, target, kind) => {
    if (!options.bare && (setup.instruments === "transport") === (kind === "transport"))
      trail.instrument(target);
    return target;
  };
  const makeServer = () => attach(rig.server, buildServer(setup, options, rig), "protocol");
  const hook = options.bare ? (_request, _response, next) => next() : rig.server.middleware();

  const transport = await setup.connect({
    setup,
    clientSdk,
    serverSdk: SDKS[setup.server],
    makeServer,
    instrument: (target) => attach(rig.server, target, "protocol"),
    serve: (ours) => makeServer().connect(attach(rig.server, ours, "transport")),
    async overHttp(Transport, handler) {
      const url = await listen((request, response) =>
        hook(request, response, () => {
          if (rig.revoked) {
            return response.writeHead(401, { "www-authenticate": 'Bearer error="invalid_token"' }).end();
          }
          if (rig.claims)
            request.auth = { token: rig.token, clientId: "client-1", scopes: ["read"], extra: rig.claims };
          return handler(request, response);
        }),
      );
      const headers = { authorization: `Bearer ${rig.token}`, ...options.headers };
      return new Transport(url, { requestInit: { headers } });
    },
  });

  tapWire(transport, rig);
  const sendBelow = transport.send;
  const mcp = new clientSdk.Client(
    { name: "test-host", version: "2.0.0" },
    {
      capabilities: { sampling: {}, roots: {}, elicitation: {} },
      ...negotiation(setup),
      ...options.clientOptions,
    },
  );
  if (options.answer) {
    mcp.fallbackRequestHandler = async (request) => options.answer(request);
    if (setup.modern) mcp.setRequestHandler("elicitation/create", options.answer);
  }
  onTestFinished(() => mcp.close());
  await attach(rig.client, mcp, "protocol").connect(attach(rig.client, transport, "transport"));

  const envelop = (message) =>
    setup.modern
      ? { ...message, params: { ...message.params, _meta: { ...MODERN_META, ...message.params?._meta } } }
      : message;
  return Object.assign(rig, {
    mcp,
    transport,
    sides: [rig.server, rig.client],
    call: (name, args = {}, callOptions = {}) => {
      const { _meta, ...rest } = callOptions;
      return clientSdk.callTool(mcp, { name, arguments: args, ...(_meta && { _meta }) }, rest);
    },
    request: (method, params) => mcp.request({ method, params }, ANYTHING),
    /** Sends past the SDK's client, which would choose the id. */
    send: (message) => transport.send(Array.isArray(message) ? message : envelop(message)),
    /** Sends past the client's trail too, as a host that knows nothing of tracing would. */
    sendUntraced: (message) => sendBelow(envelop(message)),
    answerTo: (id) =>
      eventually(() => {
        const answer = rig.received.find((message) => message.id === id && !message.method);
        if (!answer) throw new Error(`No answer to ${id} yet.`);
        return answer;
      }),
    started: (count = 1) =>
      eventually(() => {
        if (rig.ran.length < count) throw new Error("The handler has not started yet.");
      }),
    everythingWritten: () => JSON.stringify([rig.server.written, rig.client.written]),
  });
}
