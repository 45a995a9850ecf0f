import { expect, test } from "vitest";
import { useCollector } from "./support/collector.ts";
import { producer } from "./support/rows.ts";

const api = useCollector();

test("a sender's word counts for nothing where its receiver made a decision", async () => {
  const [agent, server] = [producer({ service: "agent" }), producer()];
  const call = (tool, sentOutcome, received) => {
    const sent = agent.sent({ tool, outcome: sentOutcome, effect: "none" });
    return received ? [sent, server.received(sent, { tool, ...received })] : [sent];
  };
  await api.send([
    ...call("allowed", "ok", { outcome: "ok", effect: "allow" }),
    ...call("refused", "tool_error", { outcome: "denied", effect: "deny" }),
    ...call("unchecked", "tool_error", { outcome: "tool_error", effect: "none" }),
    ...call("unobserved", "error"),
  ]);

  const tools = async (query) => (await api.calls(query)).map(({ tool }) => tool).sort();
  expect(await tools("effect=none")).toEqual(["unchecked", "unobserved"]);
  expect(await tools("outcome=tool_error&outcome=error")).toEqual(["unchecked", "unobserved"]);
  expect(await tools("outcome=denied")).toEqual(["refused"]);

  const counts = async (query) => {
    const { facets } = await api.json(`/api/v1/facets?${query}`);
    return Object.fromEntries(
      Object.values(facets).flatMap((values) => values.map(({ value, count }) => [value, count])),
    );
  };
  expect(await counts("fields=effect")).toEqual({ none: 2, allow: 1, deny: 1 });
  expect(await counts("fields=outcome")).toEqual({ ok: 1, denied: 1, tool_error: 1, error: 1 });
  expect(await counts("fields=tool&effect=none")).toEqual({ unchecked: 1, unobserved: 1 });
});
