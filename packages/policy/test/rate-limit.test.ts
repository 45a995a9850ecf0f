import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { RateLimiter } from "../src/rate-limiter.ts";
import { call, policyOf } from "./support.ts";

const perMinute = (calls) => new RateLimiter({ calls, unit: "minute", windowMs: 60_000 });

test("a limit applies to each agent and tool, and lifts as its window slides", ({ onTestFinished }) => {
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const policy = policyOf({ rules: [{ condition: "tool_name", action: "rate_limit", limit: "2 / Minute" }] });
  const effectAt = (nowMs, tool = "search", agent = "did:mesh:a") => {
    clock.mockReturnValue(nowMs);
    return call(policy, tool, {}, agent).effect;
  };
  expect([effectAt(0), effectAt(30_000), effectAt(59_999)]).toEqual(["allow", "allow", "rate_limited"]);
  expect(effectAt(59_999, "search", "did:agentmesh:a")).toBe("rate_limited");
  expect([effectAt(59_999, "other"), effectAt(59_999, "search", "b")]).toEqual(["allow", "allow"]);
  expect([effectAt(60_000), effectAt(60_001)]).toEqual(["allow", "rate_limited"]);
});

test("an agent that floods tool names neither resets its limit nor shuts others out", () => {
  const limiter = perMinute(1);
  limiter.admit("a", "search", 0);
  const flood = Array.from({ length: 5000 }, (_, index) =>
    limiter.admit("a", `${"x".repeat(99)}${index}`, 1),
  );
  expect(flood.filter((answer) => answer === "admitted")).toHaveLength(999);
  expect(limiter.admit("a", "search", 2)).toBe("over_limit");
  expect(limiter.admit("b", "search", 2)).toBe("admitted");
});

test("a flood of agents is refused once memory is full, and room returns with time", () => {
  const limiter = perMinute(2);
  for (let index = 0; index < 100_000; index++) limiter.admit(`agent-${index}`, "search", 0);
  expect(limiter.admit("newcomer", "search", 1)).toBe("full");
  expect(limiter.admit("agent-0", "search", 1)).toBe("admitted");
  expect(limiter.admit("agent-0", "search", 1)).toBe("over_limit");
  expect(limiter.admit("newcomer", "search", 60_000)).toBe("admitted");
});

test("no window admits more than the limit, and a refusal comes at most 1% of a window late", () => {
  const burst = fc.tuple(fc.nat(30_000), fc.constantFrom("a", "b"), fc.integer({ min: 1, max: 80 }));
  fc.assert(
    fc.property(fc.constantFrom(1, 3, 100, 101, 150), fc.array(burst, { minLength: 20 }), (limit, bursts) => {
      const limiter = perMinute(limit);
      const admitted = { a: [], b: [] };
      let nowMs = 0;
      for (const [gapMs, agent, calls] of bursts) {
        nowMs += gapMs;
        const within = (spanMs) => admitted[agent].filter((atMs) => nowMs - atMs < spanMs).length;
        for (let index = 0; index < calls; index++) {
          if (limiter.admit(agent, "t", nowMs) === "admitted") admitted[agent].push(nowMs);
          else if (within(limit > 100 ? 60_600 : 60_000) < limit) return false;
        }
        if (within(60_000) > limit) return false;
      }
      return true;
    }),
    { seed: 7, numRuns: 100 },
  );
});
