import { expect, test } from "vitest";
import { bearer, secrets, useCollector } from "../support/collector.ts";
import { anyValue, exportRequest, log, span, TRACE_ID } from "./harness.ts";

const collector = useCollector();

test("odd records reach the real store beside their neighbours, once, and can be read back", async () => {
  const call = (tool, others) => span({ "mcp.method.name": "tools/call", "gen_ai.tool.name": tool }, others);
  const at = (nanoseconds) => ({ startTimeUnixNano: nanoseconds, endTimeUnixNano: nanoseconds });
  const spans = [
    call("plain", { spanId: "0000000000000001" }),
    call("surrogate", { spanId: "0000000000000002", status: { code: 2, message: "cut at \ud83d" } }),
    call("zero", { spanId: "0000000000000000" }),
    call("early", { spanId: "0000000000000003", ...at("1000") }),
    call("late", { spanId: "0000000000000004", ...at(`${Date.UTC(2300, 0)}000000`) }),
  ];
  const logs = [undefined, undefined, "tick", "tick"].map((eventName) =>
    log(anyValue("again"), {}, { traceId: TRACE_ID, eventName }),
  );
  for (let attempt = 0; attempt < 2; attempt++) {
    for (const [signal, records] of Object.entries({ traces: spans, logs })) {
      const response = await fetch(`${collector.url()}/v1/${signal}`, {
        method: "POST",
        headers: { ...bearer(secrets.ingestKey), "content-type": "application/json" },
        body: JSON.stringify(exportRequest(signal, records)),
      });
      expect(response.status).toBe(200);
    }
  }

  const chain = await collector.chain(TRACE_ID);
  expect(chain.calls.map((stored) => stored.tool).sort()).toEqual(["early", "late", "plain", "surrogate"]);
  expect(chain.calls.find((stored) => stored.tool === "surrogate").error.message).toBe("cut at \ufffd");
  expect(chain.logs).toHaveLength(4);
});
