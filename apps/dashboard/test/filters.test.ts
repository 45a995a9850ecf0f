import { createLoader } from "nuqs/server";
import { expect, it, vi } from "vitest";
import { apiParams, FILTER_PARSERS, toggleValue } from "../src/calls/filters.ts";
import { heldSearch, holdSearch, isPublicSearch } from "../src/calls/held-search.ts";
import { callsHref } from "../src/links.ts";
import { at, call, T0, view } from "./fixtures.ts";

const load = createLoader(FILTER_PARSERS);
const asked = (address, except?) => [...apiParams(load(address), T0, except)];

it("asks for the last day's tool calls by default, and where the address is nonsense", () => {
  const expected = [
    ["from", at(-86_400_000)],
    ["method", "tools/call"],
  ];
  expect(asked("")).toEqual(expected);
  expect(asked("?range=soon&traffic=some&from=yesterday")).toEqual(expected);
});

it("repeats a field's values as they are, and leaves a facet's own field out of its counts", () => {
  const address = "?range=all&traffic=all&tool=a%2Cb&tool=c%26d&outcome=ok";
  expect(asked(address)).toEqual([
    ["tool", "a,b"],
    ["tool", "c&d"],
    ["outcome", "ok"],
  ]);
  expect(asked(address, "tool")).toEqual([["outcome", "ok"]]);
});

it("lets a custom bound replace the relative range", () => {
  expect(asked(`?traffic=all&range=1h&to=${at(0)}`)).toEqual([["to", at(0)]]);
});

it("treats the default method as a ticked facet", () => {
  expect(toggleValue(load(""), "method", "ping")).toEqual({ method: ["tools/call", "ping"], traffic: "all" });
  expect(toggleValue(load(""), "method", "tools/call")).toEqual({ method: [], traffic: "all" });
  expect(toggleValue(load("?traffic=all"), "method", "tools/call")).toEqual({ method: [], traffic: "tools" });
});

it("links to a token's calls at any time and of any method, in the same workspace", () => {
  vi.stubGlobal("location", { search: "?id=t&workspace=payments" });
  expect(new URL(callsHref("q", "x"), "http://localhost").searchParams.get("workspace")).toBe("payments");
  expect(asked(callsHref("q", "email:0123456789ab").slice(1))).toEqual([["q", "email:0123456789ab"]]);
});

it("lets only names and ids from the record into the address", () => {
  const user = "user-1@example.com";
  const matches = [call("s", { identity: { ...view("").identity, user } })];
  expect(["REFU", "call-s", user, "surname"].map((text) => isPublicSearch(text, matches))).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(heldSearch(holdSearch(user))).toBe(user);
  expect(heldSearch("unknown")).toBeUndefined();
});
