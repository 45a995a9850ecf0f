import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { Connection } from "../../src/protocol/connection.ts";
import { recorders } from "../../src/trail.ts";
import { warnOfFault } from "../../src/warn.ts";
import {
  bareTransport,
  events,
  outcomes,
  policy,
  privateWord,
  text,
  toolCall,
  watchedTrail,
} from "./support/helpers.ts";

// Recording hides its own faults from the caller, so these tests ask that there were none.
vi.mock("../../src/warn.ts", () => ({
  safely: (step) => step(),
  warnOfFault: vi.fn(),
  warnOnce: vi.fn(),
  errorCode: () => "error",
}));

const ids = fc.constantFrom(0, "0", 1, "1", 2, "", null, -1.5);
const junk = fc.jsonValue({ maxDepth: 2 });
const someOf = (members) => fc.record(members, { requiredKeys: [] });
const either = (...values) => fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...values) }, junk);

const params = someOf({
  name: either("echo", "erase"),
  arguments: either({}, { idempotencyKey: "k" }),
  uri: either("skill://index.json", "skill://a/SKILL.md"),
  taskId: either("t1", "t2"),
  status: either("working", "completed", "failed", "cancelled"),
  requestState: either("s1"),
  inputResponses: junk,
  requestId: ids,
  progressToken: ids,
  reason: either("timed out"),
  data: junk,
  _meta: fc.oneof(junk, someOf({ progressToken: ids, traceparent: junk })),
});
const methods = fc.constantFrom(
  ...[
    "tools/call",
    "tools/call",
    "tools/call",
    "initialize",
    "tools/list",
    "resources/read",
    "skills/list",
    "skills/get",
  ],
  ...[
    "tasks/get",
    "tasks/result",
    "tasks/update",
    "subscriptions/listen",
    "elicitation/create",
    "acme/x",
    "",
  ],
);
const notices = fc
  .constantFrom("cancelled", "progress", "message", "tasks", "tasks/status")
  .map((name) => `notifications/${name}`);
const result = someOf({
  isError: either(true),
  resultType: either("input_required", "task", "complete"),
  taskId: either("t1", "t2"),
  status: either("working", "completed", "failed", "cancelled"),
  requestState: either("s1"),
  content: junk,
  contents: fc.array(someOf({ text: junk, blob: junk })),
  tools: fc.array(junk),
  skills: fc.array(someOf({ uri: either("skill://a/SKILL.md"), resources: junk, frontmatter: junk })),
});
const messages = fc.oneof(
  { weight: 4, arbitrary: fc.record({ id: ids, method: methods, params }) },
  { weight: 4, arbitrary: fc.record({ id: ids, result }) },
  { weight: 2, arbitrary: fc.record({ method: notices, params }) },
  fc.record({ id: ids, error: junk }),
  fc.record({ id: junk, method: fc.oneof(methods, junk), params: junk }),
  junk,
);

test("whatever messages pass, every request gets exactly one final row", () => {
  const options = { policy: policy() };
  const steps = fc.array(fc.tuple(fc.constantFrom("sent", "received"), messages), {
    maxLength: 60,
    size: "max",
  });
  const seen = new Set();
  fc.assert(
    fc.property(
      fc.constantFrom("client", "server"),
      fc.constantFrom("stdio", "http"),
      steps,
      (side, transport, traffic) => {
        const trail = watchedTrail(options);
        const nothing = () => undefined;
        const link = {
          side,
          transport,
          governed: true,
          sessionId: nothing,
          serverInfo: nothing,
          clientInfo: nothing,
        };
        const connection = new Connection(recorders.get(trail), link);
        const spanIds = [];
        for (const [direction, message] of traffic) {
          const operation = connection.follow(direction, message, {});
          if (typeof message?.method === "string" && message.id !== undefined)
            expect(operation).toBeDefined();
          if (operation) spanIds.push(operation.record.spanId);
        }
        connection.close();

        const rows = trail.written.filter(({ kind, outcome }) => kind === "row" && outcome !== "running");
        for (const spanId of spanIds) {
          const ended = rows.filter((row) => row.spanId === spanId).map(({ outcome }) => outcome);
          // Only a task is spoken of again, when its own outcome is learned.
          expect(ended.slice(0, -1).filter((outcome) => outcome !== "task")).toEqual([]);
          expect(ended.length).toBeGreaterThan(0);
          seen.add(ended.at(-1));
        }
        expect(new Set(rows.map(({ call, step }) => `${call} ${step}`)).size).toBe(rows.length);
        expect([...connection.open.sent, ...connection.open.received]).toEqual([]);
      },
    ),
    { seed: 20_270_102, numRuns: 400 },
  );
  expect([...seen].sort()).toEqual([
    "cancelled",
    "denied",
    "error",
    "input_required",
    "interrupted",
    "ok",
    "task",
    "timeout",
    "tool_error",
  ]);
});

function nested(depth) {
  let value = { leaf: true };
  for (let level = 0; level < depth; level++) value = level % 2 ? { value } : [value];
  return { value };
}

function cyclic() {
  const value = { list: [] };
  value.list.push(value);
  return value;
}

describe.each([
  ["cyclic", cyclic],
  ["10,000-deep", () => nested(10_000)],
  ["100 MB", () => ({ rows: "some rows ".repeat(10_000_000) })],
  ["not JSON", () => ({ count: 1n, run() {}, bytes: new Uint8Array(3), half: "\ud83d" })],
])("a value that is %s", (_name, make) => {
  test("passes untouched through every part of a message, and leaves a small record", () => {
    const value = make();
    const trail = watchedTrail({
      policy: policy(),
      capture: { arguments: "content", results: "content", messages: "content" },
    });
    const transport = bareTransport(trail);
    const exchange = (request, answer) => {
      transport.onmessage(request);
      transport.send({ id: request.id, ...answer });
      expect(transport.delivered.at(-1)).toBe(request);
    };
    exchange(
      { id: 0, method: "tools/list" },
      { result: { tools: [{ name: "odd", inputSchema: value }, { name: "after" }] } },
    );
    exchange(toolCall(1, "odd", value), {
      result: { ...text("No."), isError: true, structuredContent: value },
    });
    exchange(toolCall(2, "odd", value), { result: { resultType: "input_required", requestState: value } });
    exchange(
      { id: 3, method: "acme/x", params: value },
      { error: { code: 1, message: value.rows ?? "No.", data: value } },
    );
    transport.send({ method: "notifications/message", params: { data: value } });
    expect(transport.sent[1].result.structuredContent).toBe(value);
    expect(outcomes(trail, { method: "*" })).toEqual(["ok", "tool_error", "input_required", "error"]);
    expect(events(trail, "catalogue.tool")).toHaveLength(2);
    expect(JSON.stringify(trail.written).length).toBeLessThan(200_000);
    expect(warnOfFault).not.toHaveBeenCalled();
  });
});

test("a malformed message is passed on as it is", () => {
  const transport = bareTransport(watchedTrail());
  const malformed = [
    null,
    7,
    "text",
    [],
    [null],
    {},
    { method: 7 },
    { id: {} },
    { id: 1, method: "x", params: "text" },
    { id: 2, method: "x", params: { _meta: 7 } },
  ];
  for (const message of malformed) {
    transport.onmessage(message);
    transport.send(message);
  }
  expect(transport.delivered).toEqual(malformed);
  return vi.waitFor(() => expect(transport.sent).toEqual(expect.arrayContaining(malformed)));
});

test("a forbidden call without an id is not dispatched either", () => {
  const trail = watchedTrail({ policy: policy() });
  const transport = bareTransport(trail);
  transport.onmessage(toolCall(undefined, "erase"));
  expect([transport.delivered, outcomes(trail)]).toEqual([[], ["denied"]]);
});

test("a call that cannot be read goes ahead, unless a policy was to judge it", async () => {
  const unreadable = toolCall(1, "echo");
  Object.defineProperty(unreadable.params, "name", {
    get() {
      throw new Error("Unreadable.");
    },
  });
  const [open, governed] = [{}, { policy: policy() }].map((options) => bareTransport(watchedTrail(options)));
  for (const transport of [open, governed]) transport.onmessage(unreadable);
  expect([open.delivered.length, governed.delivered.length]).toEqual([1, 0]);
  await vi.waitFor(() => expect(governed.sent).toMatchObject([{ id: 1, result: { isError: true } }]));
  vi.mocked(warnOfFault).mockClear();
});

test("a cancelled call's answer is not taken for that of a later call with its id", async () => {
  const trail = watchedTrail();
  const transport = bareTransport(trail);
  transport.onmessage = async ({ id, params }, _extra) => {
    if (params.name !== "first") return;
    await Promise.resolve();
    transport.send({ id, result: text("done anyway") });
  };
  const first = transport.onmessage(toolCall(0, "first"));
  transport.onmessage({ method: "notifications/cancelled", params: { requestId: 0 } });
  transport.onmessage(toolCall(0, "second"));
  await first;
  expect(outcomes(trail)).toEqual(["cancelled", "running"]);
  expect(events(trail, "late.response")).toMatchObject([
    { attributes: { "tooltrail.late.call": trail.calls()[0].id } },
  ]);
});

test("a large call's values stay out of late text after they were let go", () => {
  const trail = watchedTrail();
  const transport = bareTransport(trail);
  const about = privateWord();
  transport.onmessage(toolCall(1, "echo", { about, rows: "row ".repeat(50_000) }));
  transport.onmessage({ method: "notifications/cancelled", params: { requestId: 1 } });
  transport.send({ id: 1, error: { code: 1, message: `No record of ${about}` } });
  expect(events(trail, "late.response")[0].attributes["tooltrail.late.error"]).toMatch(/\[text:/);
  expect(JSON.stringify(trail.written)).not.toContain(about);
});

test("an answer given to a task stays out of its error", () => {
  const trail = watchedTrail();
  const transport = bareTransport(trail);
  const about = privateWord();
  transport.onmessage(toolCall(1, "export"));
  transport.send({ id: 1, result: { resultType: "task", taskId: "t" } });
  transport.onmessage({
    id: 2,
    method: "tasks/update",
    params: { taskId: "t", inputResponses: { who: { content: { about } } } },
  });
  transport.send({ id: 2, result: {} });
  transport.send({
    method: "notifications/tasks",
    params: { taskId: "t", status: "failed", error: { code: 1, message: `No ${about}` } },
  });
  expect(outcomes(trail)).toEqual(["error"]);
  expect(JSON.stringify(trail.written)).not.toContain(about);
});

test("a task is found from another connection, unless its id is short enough to be a counter there", () => {
  const trail = watchedTrail();
  const [first, second] = [bareTransport(trail), bareTransport(trail)];
  for (const taskId of ["1", "0b7c6a52-5f0e-4c0b-9a51-3d1f6a1c2e77"]) {
    first.onmessage(toolCall(1, "export"));
    first.send({ id: 1, result: { resultType: "task", taskId } });
    second.onmessage({ id: 2, method: "tasks/get", params: { taskId } });
    second.send({ id: 2, result: { status: "completed", result: text("done") } });
  }
  expect(outcomes(trail)).toEqual(["task", "ok"]);
});

test.each([
  ["as written", (file) => file],
  ["with a byte order mark and CRLF", (file) => `\uFEFF${file.replaceAll("\n", "\r\n")}`],
  ["with stray spaces", (file) => `\n${file.replaceAll("\n", " \n")}`],
])("a SKILL.md that no list named gives its own name and version, %s", (_how, save) => {
  const trail = watchedTrail();
  const transport = bareTransport(trail);
  const uri = "skill://folder/SKILL.md";
  transport.onmessage({ id: 1, method: "resources/read", params: { uri } });
  const file = save("---\nname: refunds\nmetadata:\n  version: 1.10\n---\nDo it well.\n");
  transport.send({ id: 1, result: { contents: [{ uri, text: file }] } });
  expect(trail.calls({ method: "*" })).toMatchObject([
    {
      skill: "refunds",
      attributes: { "tooltrail.skill.version": "1.10", "tooltrail.skill.file_check": "no_manifest" },
    },
  ]);
});

test("a client cannot rename the server in its records", () => {
  const trail = watchedTrail();
  const transport = bareTransport(trail);
  transport.onmessage({ id: 0, method: "initialize" });
  transport.send({ id: 0, result: { serverInfo: { name: "billing" } } });
  transport.send({ id: 0, method: "ping" });
  transport.onmessage({
    id: 0,
    result: { _meta: { "io.modelcontextprotocol/serverInfo": { name: "other" } } },
  });
  transport.onmessage(toolCall(1, "echo"));
  expect(trail.calls()[0].server).toBe("billing");
});

test("past 10,000 unanswered requests the oldest are recorded as unknown", () => {
  const trail = watchedTrail();
  trail.written.push = () => 0;
  const transport = bareTransport(trail);
  for (let id = 0; id < 10_050; id++) transport.onmessage(toolCall(id, "hang"));
  expect(outcomes(trail)).toEqual([...Array(50).fill("unknown"), ...Array(10_000).fill("running")]);
  transport.onclose();
  expect(trail.calls({ outcome: "interrupted" })).toHaveLength(10_000);
});

test("an inferred chain ends after two idle minutes, and is never shared between callers", () => {
  const trail = watchedTrail();
  const transport = bareTransport(trail);
  let nowMs = performance.now();
  const clock = vi.spyOn(performance, "now").mockImplementation(() => nowMs);
  for (const [id, [afterMs, sub]] of [
    [0, "a"],
    [110_000, "a"],
    [0, "b"],
    [130_000, "a"],
  ].entries()) {
    nowMs += afterMs;
    transport.onmessage(toolCall(id, "echo"), { authInfo: { extra: { sub } } });
    transport.send({ id, result: {} });
  }
  clock.mockRestore();
  const chains = trail.calls().map(({ chainId }) => chainId);
  expect(chains.map((chain) => chains.indexOf(chain))).toEqual([0, 0, 2, 3]);
});
