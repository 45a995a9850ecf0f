import { DETAILS, EVENT, FIELD_LIST } from "@tooltrail/record";
import { expect, test } from "vitest";
import { useCollector } from "../support/collector.ts";
import { idOf, nowUs, producer } from "../support/rows.ts";
import { download, linesOf, sendDetailed } from "./support.ts";

const api = useCollector();

async function exported(query) {
  const { bytes, cursor } = await download(api, `format=jsonl&${query}`);
  return { cursor, calls: linesOf(bytes).filter(({ kind }) => kind === "call") };
}
const wordsOf = (rows) => rows.map(({ producer, seq }) => `${producer} ${seq}`).sort();

test("a selection has every row of every view of the calls that the list gives, and no others", async () => {
  const [agent, gateway, server] = [producer(), producer({ side: "proxy" }), producer()];
  const running = agent.sent({ tool: "wanted", outcome: "running" });
  const relayed = gateway.received(running, { side: "proxy" });
  const denied = server.received(relayed, { outcome: "denied", effect: "deny" });
  const call = [running, agent.later(running, { outcome: "tool_error" }), relayed, denied];
  const impostor = server.received(relayed, { startedAt: denied.startedAt + 5 });
  await api.send([...call, impostor, server.call()]);

  expect(wordsOf((await exported("effect=deny")).calls)).toEqual(wordsOf(call));
  expect((await exported("tool=wanted&outcome=running")).calls).toEqual([]);
  const [line] = (await exported("tool=wanted&outcome=ok&side=server")).calls;
  expect(Object.keys(line)).toEqual([...FIELD_LIST.map(([name]) => name), "callId"]);
  expect(line.callId).toBe(idOf(impostor));
  expect(line.startedAt).toBe((await api.call(line.callId)).startedAt);
});

test("a long selection neither skips nor repeats, although its calls share one moment", async () => {
  const [agent, server] = [producer({ tool: "bulk" }), producer()];
  const startedAt = nowUs();
  const sent = Array.from({ length: 5000 }, () => agent.sent({ startedAt }));
  const received = sent.map((each) => server.received(each));
  await api.send(sent);
  await api.send(received);
  expect(wordsOf((await exported("tool=bulk")).calls)).toEqual(wordsOf([...sent, ...received]));
});

test("a cursor gives what arrived since, however old, and the earlier views of a call that now matches", async () => {
  const [agent, server] = [producer(), producer()];
  const [sent, early] = [agent.sent({ tool: "late" }), server.call({ rule: "slow" })];
  await api.send([sent, early]);
  const [all, filtered] = [await exported(""), await exported("rule=slow")];
  expect(wordsOf(filtered.calls)).toEqual(wordsOf([early]));

  const late = server.received(sent, { rule: "slow", startedAt: nowUs() - 86_400e6 });
  await api.send([late]);
  expect(wordsOf((await exported(`after=${all.cursor}`)).calls)).toEqual(wordsOf([late]));
  const next = await exported(`rule=slow&after=${filtered.cursor}`);
  expect(wordsOf(next.calls)).toEqual(wordsOf([sent, late]));
  expect((await exported(`rule=slow&after=${next.cursor}`)).calls).toEqual([]);
});

test("a cursor that would skip records is refused", async () => {
  const cursor = JSON.parse(Buffer.from((await exported("tool=none")).cursor, "base64url").toString());
  const statusOf = async (change) => {
    const after = Buffer.from(JSON.stringify({ ...cursor, ...change })).toString("base64url");
    return (await api.get(`/api/v1/export?format=csv&after=${after}`)).status;
  };
  expect(await statusOf({ heads: [1e9] })).toBe(409);
  for (const change of [{ ledger: "other" }, { workspace: "other" }, { heads: "x" }])
    expect(await statusOf(change)).toBe(400);
});

test("CSV is an attachment with one line for each record", async () => {
  await api.send([producer().call({ tool: "=cmd", user: "Zoë" })]);
  const { bytes, headers } = await download(api, "format=csv&tool=%3Dcmd");
  expect(headers.get("content-disposition")).toMatch(/^attachment; filename="tooltrail-\w+\.csv"$/);
  expect(bytes.toString().split("\r\n")).toEqual([
    expect.stringMatching(/^\uFEFFstartedAt,kind,/),
    expect.stringContaining(`,call,billing,server,Zoë,,tools/call,"'=cmd",ok,`),
    "",
  ]);
});

test("OCSF tells a refusal from no check and from an observed one, and has the findings", async () => {
  const { cursor } = await exported("tool=none");
  const source = producer({ server: "billing", client: "desk" });
  await sendDetailed(api, [
    source.call({ effect: "allow", enforced: true }),
    source.call({ effect: "deny", enforced: true, outcome: "denied" }),
    source.call({ effect: "deny" }),
    source.call({
      effect: "none",
      outcome: "interrupted",
      attributes: JSON.stringify({ [DETAILS.repeatOf.attribute]: "a-b-c" }),
    }),
    source.log({ name: EVENT.toolDefinition }),
    source.log({ name: EVENT.toolDefinition, severity: 13 }),
    source.log({ name: EVENT.gap }),
  ]);
  const events = linesOf((await download(api, `format=ocsf&after=${cursor}`)).bytes);
  const calls = events.filter((event) => event.api?.operation === "tools/call");
  expect(calls.map((call) => [call.action_id, call.disposition_id, call.status_id])).toEqual([
    [1, 1, 1],
    [2, 2, 2],
    [3, 17, 1],
    [0, 0, 0],
  ]);
  expect(calls[0]).toMatchObject({
    src_endpoint: { svc_name: "desk" },
    dst_endpoint: { svc_name: "billing" },
  });
  expect(events.flatMap((event) => event.finding_info?.types ?? [])).toEqual([
    "repeated_write",
    "tool_definition_changed",
    "gap",
  ]);
  expect(events).toContainEqual(
    expect.objectContaining({
      api: { operation: "tooltrail.access.export" },
      actor: expect.objectContaining({ user: expect.objectContaining({ name: "Admin token" }) }),
    }),
  );
  expect(new Set(events.map(({ metadata }) => metadata.uid)).size).toBe(events.length);
});
