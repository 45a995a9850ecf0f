import { EVENT, FIELD_LIST, MIRROR_ATTRIBUTE } from "@tooltrail/record";
import { describe, expect, test } from "vitest";
import { anyValue, attributesOf, KEY, log, normalize, OWN, START_US, span, TRACE_ID } from "./harness.ts";

const CALL = {
  "tooltrail.seq": 1,
  "tooltrail.call": 1,
  "mcp.method.name": "tools/call",
  "tooltrail.side": "server",
  "tooltrail.outcome": "ok",
};

function sample(name, field) {
  if (name === "producer") return OWN["tooltrail.producer"];
  if (field.values) return field.values.at(-1);
  const samples = {
    count: 2 ** 40 + name.length,
    flag: true,
    list: [name, "b"],
    hex: "ab".repeat(field.bytes ?? 0),
  };
  return samples[field.type] ?? `${name} é`;
}

describe("records of Tooltrail's own producers", () => {
  test("every attribute of the field table reaches its field", async () => {
    const carried = (carrier) => FIELD_LIST.filter(([, field]) => field[carrier]);
    const sent = (carrier) =>
      Object.fromEntries(carried(carrier).map(([name, field]) => [field[carrier], sample(name, field)]));
    const before = Date.now() * 1000;
    const structure = {
      name: "tools/call refund",
      parentSpanId: "00f067aa0ba902b7",
      status: { code: 2, message: "no" },
    };
    const [row] = await normalize("traces", [span(sent("attribute"), structure)], sent("resourceAttribute"));

    const mapped = [...carried("attribute"), ...carried("resourceAttribute")];
    expect(row).toEqual({
      ...Object.fromEntries(mapped.map(([name, field]) => [name, sample(name, field)])),
      workspace: "main",
      ingestKeyId: KEY,
      shard: 0,
      index: 0,
      sealedAt: 0,
      salt: expect.stringMatching(/^[0-9a-f]{32}$/),
      receivedAt: expect.toSatisfy((time) => time >= before && time <= Date.now() * 1000),
      kind: "call",
      startedAt: START_US,
      durationUs: 1500,
      traceId: TRACE_ID,
      spanId: "b7ad6b7169203331",
      parentSpanId: "00f067aa0ba902b7",
      spanKind: "server",
      name: "tools/call refund",
      message: "no",
      severity: 0,
      attributes: "",
    });
  });

  test("other attributes are kept as sent, without those that fields imply", async () => {
    const others = (round) => ({ "tooltrail.round": round, note: "ada@example.com" });
    const rows = await normalize(
      "traces",
      [2, 2, 3].map((round) => span({ ...CALL, ...others(round), "gen_ai.operation.name": "execute_tool" })),
      { ...OWN, "process.pid": 7 },
    );
    expect(rows.map(attributesOf)).toEqual([others(2), others(2), others(3)]);
  });

  test("tells calls, spans, logs and events apart", async () => {
    const policy = "rule: é\n".repeat(125_000);
    const spans = await normalize(
      "traces",
      [span(CALL), span({ "tooltrail.seq": 2 }, { status: { code: 2 } })],
      OWN,
    );
    const logs = await normalize(
      "logs",
      [
        log(anyValue("a line"), { "tooltrail.seq": 3 }, { severityNumber: 17 }),
        log(anyValue(policy), { "tooltrail.seq": 4 }, { eventName: EVENT.policy }),
        log(undefined, { "tooltrail.seq": 5 }, { eventName: EVENT.processStart }),
      ],
      { ...OWN, "process.pid": 7 },
    );
    expect([...spans, ...logs]).toMatchObject([
      { kind: "call", assurance: "none", effect: "none" },
      { kind: "span", outcome: "error" },
      { kind: "log", message: "a line", severity: 17, startedAt: START_US },
      { kind: "event", name: EVENT.policy, message: policy, attributes: "" },
      { kind: "event", attributes: '{"process.pid":7}' },
    ]);
  });

  test("each row has its own salt", async () => {
    const rows = await normalize("traces", Array(1200).fill(span(CALL)), OWN);
    expect(new Set(rows.map((row) => row.salt).filter((salt) => salt.length === 32)).size).toBe(1200);
  });

  test.each([
    ["an unknown word", { "tooltrail.outcome": "splendid" }, {}, { outcome: "unknown" }, "outcome"],
    ["a negative count", { "tooltrail.result.bytes": -1 }, {}, { resultBytes: 0 }, "resultBytes"],
    ["a count past 2^53", { "tooltrail.step": 2n ** 60n }, {}, { step: 0 }, "step"],
    ["a number as text", { "tooltrail.seq": "1" }, {}, {}, "seq"],
    ["text as a number", { "jsonrpc.request.id": 0 }, {}, { requestId: "0" }, "requestId"],
    ["one value for a list", { "tooltrail.identity.scopes": "read" }, {}, { scopes: ["read"] }, "scopes"],
    ["a short chain id", { "tooltrail.chain": "abc" }, {}, { inferredChainId: "" }, "inferredChainId"],
    [
      "a long name",
      { "gen_ai.tool.name": `a${"😀".repeat(600)}` },
      {},
      { tool: `a${"😀".repeat(511)}\ufffd` },
      "tool",
    ],
    [
      "a long result",
      { "gen_ai.tool.call.result": `"${"a".repeat(2 ** 20)}"` },
      {},
      { result: "", resultCut: true },
      "result",
    ],
    ["long attributes", { big: "a".repeat(2 ** 20) }, {}, {}, "attributes"],
    [
      "a zero trace id",
      {},
      { traceId: "0".repeat(32) },
      { traceId: expect.stringMatching(/^\w{32}$/) },
      "traceId",
    ],
    ["no span id", {}, { spanId: "" }, { spanId: expect.stringMatching(/^\w{16}$/) }, "spanId"],
    [
      "the year 1970",
      {},
      { startTimeUnixNano: "0" },
      { startedAt: START_US + 1500, durationUs: 0 },
      "startedAt",
    ],
    ["the year 2300", {}, { endTimeUnixNano: `${Date.UTC(2300, 0)}000000` }, { durationUs: 0 }, "durationUs"],
    ["an end before the start", {}, { endTimeUnixNano: "5000" }, { durationUs: 0 }, "durationUs"],
    ["an unknown span kind", {}, { kind: 9 }, { spanKind: "server" }, "spanKind"],
  ])("%s is repaired and noted, and leaves no gap", async (_, attributes, structure, expected, note) => {
    const [row] = await normalize("traces", [span({ ...CALL, ...attributes }, structure)], OWN);
    expect(row).toMatchObject({ seq: 1, producer: OWN["tooltrail.producer"], kind: "call", ...expected });
    expect(attributesOf(row)["tooltrail.repaired"]).toContain(note);
  });

  test("a record without a number, or with a malformed producer, is masked like any other SDK's", async () => {
    const status = { status: { code: 2, message: "for ada@example.com" } };
    const rows = [
      ...(await normalize("traces", [span({}, status)], OWN)),
      ...(await normalize("traces", [span(CALL, status)], { "tooltrail.producer": "mine" })),
    ];
    expect(rows).toMatchObject(Array(2).fill({ producer: "", seq: 0 }));
    expect(JSON.stringify(rows)).not.toContain("ada@example.com");
  });

  test("a mirror of a journalled call is accepted and not stored", async () => {
    const spans = [true, false].map((mirror) =>
      span({ [MIRROR_ATTRIBUTE]: mirror }, { name: `is ${mirror}` }),
    );
    expect(await normalize("traces", spans)).toMatchObject([{ name: "is false" }]);
  });
});
