import fc from "fast-check";
import { expect, it } from "vitest";
import { percentOf, ticksOf } from "../src/chain/axis.ts";
import { captureSetting, hasWithheld } from "../src/chain/detail/capture.ts";
import { codeInPasted } from "../src/shell/sign-in-code.ts";
import { formatDuration, parseTimeMs, parseWallClock, wallClock } from "../src/text/format.ts";
import { jsonTokens } from "../src/text/json.ts";
import { revealInvisible, segmentsOf } from "../src/text/segments.ts";
import {
  decidingView,
  decisionTerm,
  dissentingView,
  durationOf,
  endsOf,
  outcomeView,
} from "../src/text/wording.ts";
import { call, clientView, T0, view } from "./fixtures.ts";

const TOKEN = "0123456789ab";

it("finds masked values, and leaves look-alikes as text", () => {
  expect(segmentsOf(`to [email:${TOKEN}][text:${TOKEN}:42] [a:b]`)).toEqual([
    { kind: "text", text: "to " },
    { kind: "mask", mask: { class: "email", token: TOKEN } },
    { kind: "mask", mask: { class: "text", token: TOKEN, length: 42 } },
    { kind: "text", text: " [a:b]" },
  ]);
});

it("shows invisible characters, and keeps line breaks only in text of several lines", () => {
  expect(revealInvisible("é 字\u200b\u202e\u{e0041}\u00a0\u3164\u001b")).toBe(
    "é 字<U+200B><U+202E><U+E0041><U+00A0><U+3164><U+001B>",
  );
  expect(segmentsOf("a\nb")[1]).toEqual({ kind: "invisible", text: "U+000A" });
  expect(segmentsOf("a\nb", { multiline: true })).toEqual([{ kind: "text", text: "a\nb" }]);
});

it("splits any JSON without losing a character, and no string passes for a key", () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const json = JSON.stringify(value, null, 2);
      expect(
        jsonTokens(json)
          .map(({ text }) => text)
          .join(""),
      ).toBe(json);
    }),
    { seed: 7 },
  );
  const tokens = jsonTokens(JSON.stringify({ a: '", "b": "\\', c: -1e21 }));
  expect(tokens.map(({ kind }) => kind).filter((kind) => kind !== "punctuation")).toEqual([
    "key",
    "string",
    "key",
    "literal",
  ]);
});

it("rounds a duration into the next unit rather than to 1000 of this one", () => {
  expect([0.25, 0.9999, 12.34, 999.9, 59_999, 3_599_900].map(formatDuration)).toEqual([
    "250 µs",
    "1 ms",
    "12.3 ms",
    "1 s",
    "1 min 0 s",
    "1 h 0 min",
  ]);
});

it("keeps microseconds, and reads back the clock that it shows", () => {
  expect(parseTimeMs("2026-01-01T00:00:00.001500Z") - T0).toBe(1.5);
  for (const zone of ["utc", "local"] as const)
    expect(parseWallClock(wallClock(new Date(T0), zone), zone).getTime()).toBe(T0);
});

it("puts round ticks inside any window, even an empty one", () => {
  expect(ticksOf({ startMs: 1000, endMs: 1170 }, 4)).toEqual([0, 50, 100, 150]);
  expect(ticksOf({ startMs: 50_000, endMs: 250_000 }, 4)).toEqual([0, 60_000, 120_000, 180_000]);
  expect(ticksOf({ startMs: 5, endMs: 5 }, 4)).toEqual([0]);
  expect(percentOf({ startMs: 5, endMs: 5 }, 5)).toBe(0);
});

it("offers a capture setting only for what one would show, and quotes the tool", () => {
  expect(
    [`[text:${TOKEN}:9]`, "[number]", `[email:${TOKEN}]`, `[binary:${TOKEN}:9]`].map((value) =>
      hasWithheld({ value }),
    ),
  ).toEqual([true, true, false, false]);
  expect(captureSetting({ tool: "refund" }, "arguments")).toBe(
    'capture: { tools: { refund: { arguments: "content" } } }',
  );
  expect(captureSetting({ tool: 'a": x' }, "result")).toBe(
    'capture: { tools: { "a\\": x": { results: "content" } } }',
  );
});

it("does not word an unenforced refusal as a refusal, nor no check as allowed", () => {
  const { decision } = view("s");
  expect(decisionTerm(decision).label).toBe("No check seen");
  expect(decisionTerm({ ...decision, effect: "deny" }).label).toBe("Would deny");
  expect(decisionTerm({ ...decision, effect: "deny", enforced: true }).label).toBe("Denied");
});

it("names the ends of a hop, also when the server is the one that asks", () => {
  expect(endsOf(call("s", { otherViews: [clientView("c")] }))).toEqual({ from: "agent", to: "billing" });
  expect(endsOf(call("s", { client: "host", side: "proxy", service: "gate" }))).toEqual({
    from: "host",
    to: "billing",
  });
  expect(endsOf(call("s", { client: "host", direction: "sent" }))).toEqual({ from: "billing", to: "host" });
});

it.each([
  "a-b_c",
  "  a-b_c\n",
  "http://localhost:4318/#code=a-b_c",
  "Open <http://localhost/#code=a-b_c> now",
])("takes the code from %j", (pasted) => {
  expect(codeInPasted(pasted)).toBe("a-b_c");
});

it("shows the check that a proxy made where the receiver made none", () => {
  const decision = { ...view("").decision, effect: "allow" as const };
  const otherViews = [clientView("c"), view("p", { side: "proxy", decision })];
  expect(decidingView(call("s", { otherViews })).side).toBe("proxy");
  expect(decidingView(call("s", { otherViews, decision })).side).toBe("server");
});

it("gives no exact duration for a call that nobody saw end", () => {
  const views = [
    view("s"),
    view("s", { outcome: "running" }),
    view("s", { outcome: "interrupted", durationMs: 0 }),
  ];
  expect(views.map(durationOf)).toEqual(["100 ms", "≥ 100 ms", "unknown"]);
});

it("shows a caller's timeout in place of the cancellation that its server saw", () => {
  const seenAs = (caller, server) => {
    const both = call("s", {
      outcome: server,
      otherViews: [clientView("c", { outcome: caller })],
      disagreements: caller === server ? [] : ["outcome"],
    });
    return [outcomeView(both).outcome, dissentingView(both)?.side];
  };
  expect(seenAs("timeout", "cancelled")).toEqual(["timeout", "server"]);
  expect(seenAs("timeout", "ok")).toEqual(["ok", "client"]);
  expect(seenAs("cancelled", "cancelled")).toEqual(["cancelled", undefined]);
});
