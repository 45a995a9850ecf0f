// A payment provider's HTTP API. It knows nothing of MCP or Tooltrail.
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { exitWithParent, listen, tellParent } from "./shared/processes.ts";

const CHARGES = [
  { id: "ch-7001", amount: 49, status: "Settled" },
  { id: "ch-7002", amount: 49, status: "Settled" },
];

const ROUTES: Record<string, { latencyMs: number; status: number; body: object }> = {
  "GET /v1/customers/cus-311/charges": { latencyMs: 25, status: 200, body: { charges: CHARGES } },
  "POST /v1/charges/ch-7002/refunds": {
    latencyMs: 45,
    status: 201,
    body: { id: "re-9001", status: "Refunded" },
  },
};

exitWithParent();
await listen(
  createServer(async ({ method, url }, response) => {
    const route = ROUTES[`${method} ${url}`];
    // The provider is having a bad day: it leaves every other request unanswered.
    if (!route) return tellParent(`stalled ${url}`);
    await sleep(route.latencyMs);
    response.writeHead(route.status, { "content-type": "application/json" }).end(JSON.stringify(route.body));
  }),
);
