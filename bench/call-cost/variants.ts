import { Client } from "@modelcontextprotocol/client";
import { McpServer } from "@modelcontextprotocol/server";

/** One way of observing a client and a server. */
export interface Observed {
  server: McpServer;
  /** What tools are registered on and called through, for peers that hand out a proxy. */
  registrar: McpServer;
  client: Client;
  caller: Client;
  /** Sends whatever is still waiting. */
  finish(): Promise<unknown>;
}

function pair(openTelemetry = false): Omit<Observed, "finish"> {
  const server = new McpServer({ name: "tickets", version: "1.0.0" }, { openTelemetry });
  const client = new Client({ name: "agent", version: "1.0.0" }, { openTelemetry });
  return { server, registrar: server, client, caller: client };
}

async function startHostProvider(sinkUrl: string): Promise<() => Promise<void>> {
  const { NodeSDK } = await import("@opentelemetry/sdk-node");
  const { OTLPTraceExporter } = await import("@opentelemetry/exporter-trace-otlp-proto");
  const traceExporter = new OTLPTraceExporter({ url: `${sinkUrl}/v1/traces` });
  const sdk = new NodeSDK({
    traceExporter,
    autoDetectResources: false,
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  return () => sdk.shutdown();
}

async function tooltrail(): Promise<Observed> {
  const { createTrail } = await import("@tooltrail/instrumentation");
  const trail = createTrail({ service: "tickets" });
  const observed = pair();
  trail.instrument(observed.server);
  trail.instrument(observed.client);
  return { ...observed, finish: () => trail.flush() };
}

interface Autotel {
  init(options: object): void;
  shutdown(): Promise<void>;
  instrumentMcpServer(server: McpServer, options: object): McpServer;
  instrumentMcpClient(client: Client, options: object): Client;
}

/** Named at run time, since the peers are installed apart. */
const AUTOTEL_MODULES = [
  "autotel",
  "autotel-mcp-instrumentation/server",
  "autotel-mcp-instrumentation/client",
];

export const VARIANTS = {
  none: async () => ({ ...pair(), finish: async () => {} }),
  tooltrail,
  async tooltrailWithHostSpans(sinkUrl) {
    const stopHost = await startHostProvider(sinkUrl);
    const observed = await tooltrail();
    return { ...observed, finish: () => Promise.all([observed.finish(), stopHost()]) };
  },
  async sdkTracing(sinkUrl) {
    return { finish: await startHostProvider(sinkUrl), ...pair(true) };
  },
  async autotel(sinkUrl) {
    const autotel: Autotel = Object.assign(
      {},
      ...(await Promise.all(AUTOTEL_MODULES.map((name) => import(name)))),
    );
    // Its "development" sampling keeps every span, as an audit needs and as the others do.
    autotel.init({
      service: "tickets",
      endpoint: sinkUrl,
      sampling: "development",
      attributeRedactor: "default",
      metrics: false,
    });
    const options = { captureToolArgs: true, captureToolResults: true, enableMetrics: false };
    const { server, client } = pair();
    const registrar = autotel.instrumentMcpServer(server, options);
    return {
      server,
      registrar,
      client,
      caller: autotel.instrumentMcpClient(client, options),
      finish: autotel.shutdown,
    };
  },
} satisfies Record<string, (sinkUrl: string) => Promise<Observed>>;

export type VariantName = keyof typeof VARIANTS;
