// A host with OpenTelemetry: started by the library, or its own with an exporter to the collector.
import { once } from "node:events";
import { createServer, get } from "node:http";
import { Client } from "@modelcontextprotocol/client";
import { InMemoryTransport, McpServer } from "@modelcontextprotocol/server";
import { SpanStatusCode, trace } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { NodeSDK } from "@opentelemetry/sdk-node";
import { createTrail } from "@tooltrail/instrumentation";
import { startOpenTelemetry } from "@tooltrail/instrumentation/otel";
import { z } from "zod";

const { mode, options, secret } = JSON.parse(process.argv[2]);
const trail = createTrail(options);
let sdk;
if (mode === "started") sdk = startOpenTelemetry(trail);
else {
  const traceExporter = new OTLPTraceExporter({ url: `${options.url}/v1/traces` });
  sdk = new NodeSDK({
    traceExporter,
    autoDetectResources: false,
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
}

const api = createServer((_request, response) => response.setHeader("connection", "close").end("{}"));
await once(api.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${api.address().port}/invoices?api_key=${secret}`;

const server = trail.instrument(new McpServer({ name: "store", version: "1.0.0" }, { openTelemetry: true }));
server.registerTool("find", { inputSchema: z.object({ who: z.string() }) }, async ({ who }) => {
  await (await fetch(url)).text();
  const [response] = await once(get(url), "response");
  await once(response.resume(), "end");
  const attributes = {
    "db.system.name": "sqlite",
    "db.query.text": `SELECT * FROM people WHERE name = '${who}'`,
  };
  trace
    .getTracer("host")
    .startSpan(`look up ${who}`, { attributes: { "app.path": `/people/${who.toLowerCase()}` } })
    .end();
  const query = trace.getTracer("host").startSpan("query", { attributes });
  query.recordException(new Error(`No row for ${who}`));
  query.setStatus({ code: SpanStatusCode.ERROR, message: `No row for ${who}` }).end();
  return { content: [] };
});
const client = trail.instrument(new Client({ name: "agent", version: "1.0.0" }, { openTelemetry: true }));
const [clientEnd, serverEnd] = InMemoryTransport.createLinkedPair();
await server.connect(serverEnd);
await client.connect(clientEnd);
await trail.chain("run", () => client.callTool({ name: "find", arguments: { who: "Lovelace" } }));
api.close();
await sdk.shutdown();
await trail.flush();
