import { setTimeout as sleep } from "node:timers/promises";
import { median, printTable, quantile, rounded } from "../support/report.ts";
import { type BenchSettings, inTemporaryFolder } from "../support/run.ts";
import { type RunningCollector, startUp } from "./running.ts";
import { Traffic } from "./traffic.ts";

const CALLS_IN_A_REQUEST = 1_000;
const REQUESTS_AT_A_TIME = 100;
const SENDERS = 16;
const REQUESTS_TO_A_ROUTE = 20;

async function send({ url, ingestKey }: RunningCollector, body: Buffer): Promise<void> {
  const headers = { authorization: `Bearer ${ingestKey}`, "content-type": "application/x-protobuf" };
  for (let attempt = 0; attempt < 30; attempt++) {
    const response = await fetch(`${url}/v1/traces`, { method: "POST", headers, body });
    await response.arrayBuffer();
    if (response.ok) return;
    if (!response.headers.has("retry-after")) throw new Error(`Ingest answered ${response.status}.`);
    await sleep(Number(response.headers.get("retry-after")) * 1000);
  }
  throw new Error("Ingest kept pushing back.");
}

/** Bodies are made between the timed stretches, so that the sender costs the collector little. */
export async function ingest(collector: RunningCollector, traffic: Traffic, calls: number): Promise<object> {
  const cpuBefore = await collector.cpuSeconds();
  let wallMs = 0;
  for (let left = calls; left > 0; ) {
    const bodies: Buffer[] = [];
    for (; left > 0 && bodies.length < REQUESTS_AT_A_TIME; left -= CALLS_IN_A_REQUEST) {
      bodies.push(...traffic.next(Math.min(left, CALLS_IN_A_REQUEST)));
    }
    const queue = bodies.values();
    const startedMs = performance.now();
    await Promise.all(
      Array.from({ length: SENDERS }, async () => {
        for (const body of queue) await send(collector, body);
      }),
    );
    wallMs += performance.now() - startedMs;
  }
  const cpuSeconds = (await collector.cpuSeconds()) - cpuBefore;
  const spans = calls * 2;
  return {
    spans,
    "spans a second": rounded(spans / (wallMs / 1000)),
    "CPU µs a span": rounded((cpuSeconds * 1e6) / spans),
  };
}

async function timeRoutes({ url, adminToken }: RunningCollector, { samples }: Traffic): Promise<object[]> {
  const lastDay = new Date(Date.now() - 86_400_000).toISOString();
  const routes: Record<string, (sample: Traffic["samples"][number]) => string> = {
    "newest 100 calls": () => "/api/v1/calls",
    "newest 1000 calls": () => "/api/v1/calls?limit=1000",
    "newest 100 denials": () => "/api/v1/calls?effect=deny",
    "one user's calls": ({ user }) => `/api/v1/calls?user=${user}`,
    "calls with one value": ({ token }) => `/api/v1/calls?q=email:${token}`,
    "a call": ({ callId }) => `/api/v1/calls/${callId}`,
    "a chain": ({ traceId }) => `/api/v1/chains/${traceId}`,
    "facets of the last day": () => `/api/v1/facets?fields=service,tool,outcome,effect,user&from=${lastDay}`,
    events: () => "/api/v1/events",
    "OpenAPI document": () => "/api/v1/openapi.json",
    "dashboard page": () => "/",
    health: () => "/healthz",
  };
  const rows: object[] = [];
  for (const [route, pathOf] of Object.entries(routes)) {
    const timesMs: number[] = [];
    const stride = Math.max(1, Math.floor(samples.length / REQUESTS_TO_A_ROUTE));
    for (const sample of samples.filter((_, at) => at % stride === 0).slice(0, REQUESTS_TO_A_ROUTE)) {
      const startedMs = performance.now();
      const response = await fetch(url + pathOf(sample), {
        headers: { authorization: `Bearer ${adminToken}` },
      });
      const text = await response.text();
      timesMs.push(performance.now() - startedMs);
      if (!response.ok || text.startsWith('{"calls":[]'))
        throw new Error(`${route} answered ${response.status}: ${text.slice(0, 200)}`);
    }
    rows.push({ route, "median ms": rounded(median(timesMs)), "p95 ms": rounded(quantile(timesMs, 0.95)) });
  }
  return rows;
}

/** Ingest, each route and start-up, through the built command, on a small trail and a large one. */
export async function benchCollector({ root, seed, repeats }: BenchSettings): Promise<void> {
  for (const calls of [10_000, 1_000_000]) {
    await inTemporaryFolder(async (home) => {
      const traffic = new Traffic(seed, calls);
      const collector = await startUp(root, home);
      try {
        printTable(`Ingest of ${calls} calls, seen from both sides`, [
          await ingest(collector, traffic, calls),
        ]);
        printTable(`Routes with ${calls} calls over 30 days`, await timeRoutes(collector, traffic));
      } finally {
        await collector.stop();
      }
      const readyMs: number[] = [];
      while (readyMs.length < repeats) {
        const restarted = await startUp(root, home);
        readyMs.push(restarted.readyMs);
        await restarted.stop();
      }
      printTable("tooltrail up, until ready", [
        { "empty ms": rounded(collector.readyMs), [`with ${calls} calls ms`]: rounded(median(readyMs)) },
      ]);
    });
  }
}
