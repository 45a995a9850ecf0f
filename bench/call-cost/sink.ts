import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { WORKSPACE_HEADER } from "@tooltrail/record";

const SPAN_MARK = Buffer.from("mcp.method.name");

/** Acknowledges any OTLP request, and counts MCP spans so that nobody is timed while dropping them. */
export async function startSink(): Promise<{ url: string; takeCount(): number; close(): void }> {
  let spans = 0;
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    response.writeHead(200, { [WORKSPACE_HEADER]: "bench" }).end();
    for (let at = body.indexOf(SPAN_MARK); at >= 0; at = body.indexOf(SPAN_MARK, at + 1)) spans++;
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    takeCount() {
      const count = spans;
      spans = 0;
      return count;
    },
    close: () => server.close().closeAllConnections(),
  };
}
