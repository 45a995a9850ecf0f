import { Client, InMemoryTransport } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";
import { trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, onTestFinished, test } from "vitest";
import { AUTHORIZATION, keyValues, normalize, span, startIngest } from "./harness.ts";

const [INTERNAL, SERVER, CLIENT] = [1, 2, 3];
const SENT = { side: "client", spanKind: "client" };
const RECEIVED = { side: "server", spanKind: "server" };
const TOOL_CALL = { "mcp.method.name": "tools/call" };
const TRACELOOP_TOOL = {
  "traceloop.span.kind": "tool",
  "traceloop.entity.name": "refund",
  "traceloop.entity.input": '{"tool_name":"refund","arguments":{"cents":5}}',
};

const failure = (message = "") => ({ status: { code: 2, message } });
const threw = (type) => ({
  ...failure(),
  events: [{ name: "exception", attributes: keyValues({ "exception.type": type }) }],
});

test("the TypeScript SDK's own spans become calls", async () => {
  const { url, rows } = await startIngest();
  const exporter = new OTLPTraceExporter({
    url: `${url}/v1/traces`,
    headers: { authorization: AUTHORIZATION },
  });
  const provider = new BasicTracerProvider({ spanProcessors: [new BatchSpanProcessor(exporter)] });
  trace.setGlobalTracerProvider(provider);
  onTestFinished(() => trace.disable());

  const server = new McpServer({ name: "billing", version: "1" }, { openTelemetry: true });
  server.registerTool("works", {}, () => ({ content: [] }));
  server.registerTool("fails", {}, () => ({ content: [], isError: true }));
  server.registerTool("hangs", {}, () => new Promise(() => undefined));
  const client = new Client({ name: "agent", version: "1" }, { openTelemetry: true });
  const [near, far] = InMemoryTransport.createLinkedPair();
  await Promise.all([server.connect(far), client.connect(near)]);
  for (const name of ["works", "fails", "missing", "hangs"]) {
    await client.callTool({ name }, { timeout: name === "hangs" ? 20 : 20_000 }).catch(() => undefined);
  }
  await client.close();
  await provider.shutdown();

  const seenBy = (side) =>
    Object.fromEntries(
      rows
        .filter((row) => row.tool && row.side === side && row.spanKind === side)
        .map((row) => [row.tool, row.outcome]),
    );
  expect(seenBy("client")).toEqual({ works: "ok", fails: "tool_error", missing: "error", hangs: "timeout" });
  expect(seenBy("server")).toMatchObject({ works: "ok", fails: "tool_error", missing: "error" });
});

test.each([
  [
    "Python, client",
    span({ ...TOOL_CALL, "jsonrpc.request.id": "2" }, { name: "MCP send tools/call refund", kind: CLIENT }),
    {
      ...SENT,
      name: "tools/call refund",
      tool: "refund",
      requestId: "2",
      outcome: "ok",
      assurance: "none",
      effect: "none",
    },
  ],
  [
    "Python, a timeout",
    span(TOOL_CALL, { kind: CLIENT, ...threw("TimeoutError") }),
    { outcome: "timeout", errorType: "TimeoutError" },
  ],
  [
    "Python, a server's own request",
    span({ "mcp.method.name": "sampling/createMessage" }, { kind: CLIENT }),
    { side: "server", spanKind: "client" },
  ],
  [
    "C#, a client answering its server",
    span({ "mcp.method.name": "elicitation/create", "network.transport": "pipe" }, { kind: SERVER }),
    { side: "client", spanKind: "server", transport: "stdio" },
  ],
  [
    "C#, cancelled",
    span(
      { ...TOOL_CALL, "error.type": "System.OperationCanceledException", "network.transport": "tcp" },
      failure(),
    ),
    { ...RECEIVED, outcome: "cancelled", transport: "http" },
  ],
  [
    "the renamed status code",
    span({ ...TOOL_CALL, "rpc.status_code": "-32602" }),
    { outcome: "error", errorType: "-32602" },
  ],
  [
    "Sentry, a failed tool",
    span(
      {
        ...TOOL_CALL,
        "sentry.op": "mcp.server",
        "mcp.tool.name": "refund",
        "mcp.request.id": 7,
        "mcp.transport": "StreamableHTTPServerTransport",
        "mcp.server.name": "billing",
        "mcp.client.name": "agent",
        "mcp.request.argument.invoice": '"INV-1042"',
        "mcp.request.argument.cents": "5",
        "mcp.tool.result.is_error": true,
        "mcp.tool.result.content": "already refunded",
      },
      { kind: INTERNAL },
    ),
    {
      ...RECEIVED,
      tool: "refund",
      requestId: "7",
      transport: "http",
      server: "billing",
      client: "agent",
      arguments: '{"invoice":"INV-1042","cents":5}',
      outcome: "tool_error",
      message: "already refunded",
    },
  ],
  [
    "Sentry, a notification to the client",
    span(
      { "mcp.method.name": "notifications/cancelled", "sentry.op": "mcp.notification.server_to_client" },
      { kind: INTERNAL },
    ),
    { side: "server", spanKind: "client" },
  ],
  [
    "Sentry, a resource",
    span(
      { "mcp.method.name": "resources/read", "mcp.resource.uri": "users://x/ada@example.com" },
      { name: "resources/read users://x/ada@example.com" },
    ),
    {
      name: "resources/read",
      resourceUri: expect.stringMatching(/^users:\/\/x\/\[email:/),
      argumentsFound: [expect.stringMatching(/^email:/)],
    },
  ],
  [
    "a tool, a request and a user alone",
    span({ "mcp.tool.name": "refund", "mcp.request.id": "r-1", "enduser.id": "user-7" }, { kind: INTERNAL }),
    {
      ...RECEIVED,
      method: "tools/call",
      tool: "refund",
      requestId: "r-1",
      user: "user-7",
      assurance: "claimed",
    },
  ],
])("%s", async (_, sent, expected) => {
  expect(await normalize("traces", [sent])).toMatchObject([{ kind: "call", call: 0, step: 0, ...expected }]);
});

test.each([
  [
    "@traceloop/instrumentation-mcp",
    span(
      { ...TRACELOOP_TOOL, "traceloop.entity.output": '{"result":"too late","is_error":true}' },
      { name: "refund.tool", kind: CLIENT, ...failure("too late") },
    ),
    { ...SENT, tool: "refund", arguments: '{"cents":5}', outcome: "tool_error", message: "too late" },
  ],
  [
    "@traceloop/instrumentation-mcp",
    span({}, { name: "roots/list.mcp", kind: SERVER }),
    { method: "roots/list", side: "server", spanKind: "client" },
  ],
  [
    "opentelemetry.instrumentation.mcp.instrumentation",
    span(
      { ...TRACELOOP_TOOL, "traceloop.workflow.name": "flow", "traceloop.entity.output": '{"result":"x"}' },
      { name: "refund.tool", kind: INTERNAL },
    ),
    { ...SENT, server: "", outcome: "ok" },
  ],
  [
    "opentelemetry.instrumentation.mcp.instrumentation",
    span(
      { ...TRACELOOP_TOOL, "traceloop.workflow.name": "billing" },
      { name: "refund.tool", kind: INTERNAL, ...threw("ValueError") },
    ),
    { ...RECEIVED, server: "billing", outcome: "error", errorType: "ValueError" },
  ],
])("Traceloop's %s (%#)", async (scope, sent, expected) => {
  expect(await normalize("traces", [sent], {}, scope)).toMatchObject([{ kind: "call", ...expected }]);
});

test("a span that only mentions a tool is not a call", async () => {
  const spans = [span({ "mcp.tool.name": "refund" }), span(TRACELOOP_TOOL, { name: "refund.tool" })];
  expect(await normalize("traces", spans, {}, "traceloop.tracer")).toMatchObject([
    { kind: "span" },
    { kind: "span" },
  ]);
});
