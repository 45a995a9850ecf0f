import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { startOf, timeBetweenMs } from "../src/chain/nodes.ts";
import { buildTree, findNode, subtreeOf, visibleRows } from "../src/chain/tree.ts";
import { at, call, chain, clientView, log, span, step, T0, view } from "./fixtures.ts";

const outline = (parts) =>
  buildTree(chain(parts)).rows.map(
    (node) =>
      `${"-".repeat(node.depth)}${node.kind === "log" ? "log" : node.key}${node.detached ? ` (${node.detached})` : ""}`,
  );

const offsets = (parts) =>
  buildTree(chain(parts)).rows.map((node) => node.bars.map((bar) => bar.startMs - T0));

describe("linking", () => {
  it("makes one node of a call, under the parent of the view nearest the caller", () => {
    const paired = call("s", {
      parentSpanId: "p",
      steps: [step("s0", "earlier")],
      lastSpan: { traceId: "later", spanId: "s2" },
      otherViews: [
        clientView("c", { parentSpanId: "root", steps: [step("c0")] }),
        view("p", { side: "proxy", parentSpanId: "c" }),
      ],
    });
    const spans = [
      span("root", null, { startedAt: at(0) }),
      span("a", "s"),
      span("b", "c"),
      span("d", "p"),
      span("e", "c0"),
      span("f", "s0", { traceId: "earlier" }),
      span("g", "s2", { traceId: "later" }),
    ];
    expect(outline({ calls: [paired], spans })).toEqual([
      "root",
      "-call-s",
      "--a",
      "--b",
      "--d",
      "--e",
      "--f",
      "--g",
    ]);
  });

  it("follows the top-level view where that is the one nearest the caller", () => {
    const paired = call("c", { parentSpanId: "root", otherViews: [view("p", { parentSpanId: "c" })] });
    expect(outline({ calls: [paired], spans: [span("root", null, { startedAt: at(0) })] })).toEqual([
      "root",
      "-call-c",
    ]);
  });

  it("marks a missing parent, and does not look for it in another trace", () => {
    expect(outline({ spans: [span("a", null), span("b", "a", { traceId: "other" })] })).toEqual([
      "a",
      "b (missing)",
    ]);
  });

  it("falls back on the enclosing call when the host's span between them is missing", () => {
    const inner = call("in", { parentSpanId: "host", attributes: { "tooltrail.enclosing_span": "out" } });
    expect(outline({ calls: [call("out"), inner] })).toEqual(["call-out", "-call-in"]);
    expect(outline({ calls: [call("out"), inner], spans: [span("host", "out")] })).toEqual([
      "call-out",
      "-host",
      "--call-in",
    ]);
  });

  it("cuts a cycle at its oldest member", () => {
    const spans = [
      span("tail", "b", { startedAt: at(0) }),
      span("b", "a", { startedAt: at(2) }),
      span("a", "b", { startedAt: at(1) }),
      span("self", "self"),
    ];
    expect(outline({ spans })).toEqual(["a (cycle)", "-b", "--tail", "self (cycle)"]);
  });

  it("keeps spans that share an id apart, and gives a child to the one that had started", () => {
    const spans = [
      span("x", null, { startedAt: at(0) }),
      span("x", null, { startedAt: at(50) }),
      span("early", "x"),
      span("late", "x", { startedAt: at(55) }),
    ];
    expect(outline({ spans })).toEqual(["x", "-early", "x.2", "-late"]);
  });

  it("puts logs in line by time, and those without a known span at the top level", () => {
    const spans = [span("a", "s"), span("b", "s", { startedAt: at(20) })];
    expect(outline({ calls: [call("s")], spans, logs: [log("s"), log("gone")] })).toEqual([
      "call-s",
      "-a",
      "-log",
      "-b",
      "log",
    ]);
  });

  it.each([
    ["deep", (index) => span(`s${index}`, index ? `s${index - 1}` : null), 9999],
    ["wide", (index) => span(`s${index}`, index ? "s0" : null), 1],
    ["one cycle", (index) => span(`s${index}`, `s${(index + 1) % 10_000}`), 9999],
  ])("holds 10,000 spans: %s", (_, make, lastDepth) => {
    const { rows } = buildTree(chain({ spans: Array.from({ length: 10_000 }, (_, index) => make(index)) }));
    expect([rows.length, rows.at(-1).depth]).toEqual([10_000, lastDepth]);
  });
});

describe("clocks", () => {
  it.each([-5000, 5000])(
    "centres a server that is %i ms off in its caller's wait, with its own spans",
    (skew) => {
      const paired = call("s", {
        startedAt: at(skew),
        durationMs: 80,
        parentSpanId: "c",
        otherViews: [clientView("c")],
      });
      expect(offsets({ calls: [paired], spans: [span("db", "s", { startedAt: at(skew + 5) })] })).toEqual([
        [0, 10],
        [15],
      ]);
    },
  );

  it("leaves a server that outlasted a timeout, and work that began after its parent", () => {
    const paired = call("s", {
      startedAt: at(150),
      durationMs: 50,
      otherViews: [clientView("c", { outcome: "timeout" })],
    });
    expect(
      offsets({ calls: [paired], spans: [span("job", "s", { service: "queue", startedAt: at(900) })] }),
    ).toEqual([[0, 150], [900]]);
  });

  it("gives the time between two sides only when one got the other's answer", () => {
    const server = view("s", { durationMs: 80 });
    expect(timeBetweenMs(clientView("c"), server)).toBe(20);
    expect(timeBetweenMs(clientView("c", { outcome: "timeout" }), server)).toBeUndefined();
    expect(timeBetweenMs(clientView("c"), { ...server, outcome: "running" })).toBeUndefined();
  });
});

describe("the first failure", () => {
  const first = (parts) => buildTree(chain(parts)).firstFailure?.key;

  it("is the one that ended first, not the one that began first", () => {
    const spans = [
      span("slow", "s", { outcome: "error", durationMs: 60 }),
      span("quick", "s", { outcome: "error", startedAt: at(20) }),
    ];
    expect(first({ calls: [call("s", { outcome: "error" })], spans })).toBe("quick");
  });

  it("is the deeper of two that ended together, give or take rounding", () => {
    expect(
      first({
        calls: [call("s", { outcome: "error" })],
        spans: [span("db", "s", { outcome: "error", durationMs: 91 })],
      }),
    ).toBe("db");
  });

  it("counts a failure that only the caller saw, but not an unknown outcome", () => {
    expect(first({ calls: [call("s", { otherViews: [clientView("c", { outcome: "timeout" })] })] })).toBe(
      "call-s",
    );
    expect(first({ calls: [call("s", { outcome: "unknown" })] })).toBeUndefined();
  });
});

describe("rows", () => {
  const { rows } = buildTree(
    chain({
      calls: [call("s", { otherViews: [clientView("c")] })],
      spans: [span("a", "s"), span("b", "a"), span("z", null)],
    }),
  );
  const keys = (nodes) => nodes.map((node) => node.key);

  it("folds all below a node, unless the selection is there", () => {
    expect(keys(visibleRows(rows, new Set(["call-s"])))).toEqual(["call-s", "z"]);
    expect(keys(visibleRows(rows, new Set(["call-s", "a"]), findNode(rows, "a")))).toEqual([
      "call-s",
      "a",
      "z",
    ]);
  });

  it("finds a call by the id of any view", () => {
    expect(keys(subtreeOf(rows, findNode(rows, "call-c")))).toEqual(["call-s", "a", "b"]);
  });
});

it("makes a well-formed forest of any chain", () => {
  const id = fc.constantFrom(..."abcdefgh");
  const common = {
    traceId: fc.constantFrom("t", "u"),
    parentSpanId: fc.option(id),
    service: fc.constantFrom("one", "two", null),
    startedAt: fc.integer({ min: -500, max: 500 }).map(at),
    durationMs: fc.nat(300),
    outcome: fc.constantFrom("ok", "error"),
  };
  const anyView = fc
    .tuple(
      id,
      fc.record({
        ...common,
        steps: fc.array(
          id.map((spanId) => step(spanId)),
          { maxLength: 2 },
        ),
      }),
    )
    .map(([spanId, rest]) => view(spanId, rest));
  const anyChain = fc.record({
    calls: fc.array(
      fc
        .tuple(anyView, fc.array(anyView, { maxLength: 2 }))
        .map(([top, otherViews]) => call(top.spanId, { ...top, otherViews })),
    ),
    spans: fc.array(fc.tuple(id, fc.record(common)).map(([spanId, rest]) => span(spanId, null, rest))),
    logs: fc.array(fc.option(id).map((spanId) => log(spanId))),
  });

  fc.assert(
    fc.property(anyChain, (parts) => {
      const before = JSON.stringify(parts);
      const { rows, startMs, endMs, firstFailure } = buildTree(chain(parts));
      expect(JSON.stringify(parts)).toBe(before);
      const count = parts.calls.length + parts.spans.length + parts.logs.length;
      expect([rows.length, new Set(rows.map((node) => node.key)).size]).toEqual([count, count]);
      expect(firstFailure !== undefined).toBe(before.includes('"error"'));

      const path = [];
      for (const node of rows) {
        expect(node.parent === path[node.depth - 1]).toBe(true);
        path.splice(node.depth, path.length, node);
        expect(
          node.bars.every((bar) => bar.startMs >= startMs && bar.startMs + bar.durationMs <= endMs),
        ).toBe(true);
        expect(node.children.map(startOf)).toEqual(node.children.map(startOf).sort((a, b) => a - b));
        const [named] = node.parentRefs;
        if (node.parent) expect(node.parent.spanRefs).toContain(named);
        else if (named && node.kind !== "log") {
          expect(node.detached).toBe(
            rows.some((other) => other.spanRefs.includes(named)) ? "cycle" : "missing",
          );
        }
      }
    }),
    { seed: 7, numRuns: 400 },
  );
});
