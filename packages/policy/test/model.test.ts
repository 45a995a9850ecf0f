import fc from "fast-check";
import { expect, test } from "vitest";
import { call, policyOf } from "./support.ts";

const TOOLS = ["read", "write", "drop"];
const AGENTS = ["one", "two"];
const SCOPES = ["global", "tenant", "organization", "agent"];
const DOUBT = 0.5;

const comparisonOf = (field, values) =>
  fc.tuple(fc.constant(field), fc.constantFrom("==", "==", "!="), fc.constantFrom(...values));
const maybe = (arbitrary) => fc.option(arbitrary, { freq: 2 });
const clause = fc
  .tuple(
    maybe(comparisonOf("tool_name", TOOLS)),
    maybe(comparisonOf("agent_did", AGENTS)),
    maybe(fc.tuple(fc.constant("path"), fc.constant("=="), fc.constantFrom("a", "b"))),
    maybe(fc.tuple(fc.constant("size"), fc.constantFrom(">", "<="), fc.nat(3))),
  )
  .map((comparisons) => comparisons.filter(Boolean))
  // A lone `!=` is left out, because two of them in one condition are a load error.
  .filter((comparisons) => comparisons.length > 1 || (comparisons[0] && comparisons[0][1] !== "!="));
const rule = fc.record({
  clauses: fc.array(clause, { minLength: 1, maxLength: 3 }),
  action: fc.constantFrom("allow", "deny", "warn", "log", "require_approval", "rate_limit"),
  priority: fc.integer({ min: -1, max: 2 }),
  enabled: fc.constantFrom(true, true, true, false),
});
const document = fc.record({
  scope: fc.constantFrom(...SCOPES),
  default_action: fc.constantFrom("allow", "deny"),
  rules: fc.array(rule, { maxLength: 6 }),
});
const request = fc.record({
  tool: fc.constantFrom(...TOOLS, "other"),
  agent: fc.constantFrom(...AGENTS, ""),
  args: fc.record(
    {
      path: fc.constantFrom("a", "b"),
      Path: fc.constant("a"),
      size: fc.nat(4),
      tool_name: fc.constant("read"),
    },
    { requiredKeys: [] },
  ),
});

function written({ clauses, ...rest }) {
  const text = ([field, operator, value]) =>
    `${field} ${operator} ${field === "size" ? value : `'${value}'`}`;
  const condition = clauses.map((comparisons) => comparisons.map(text).join(" and ")).join(" or ");
  return { ...rest, condition, limit: rest.action === "rate_limit" ? "2/day" : undefined };
}

/** 1, 0 or DOUBT. */
function truth({ clauses }, { tool, agent, args }) {
  const values = { tool_name: tool, agent_did: agent, path: args.path ?? args.Path, size: args.size };
  const compare = ([field, operator, value]) => {
    if (field === "path" && args.path && args.Path) return DOUBT;
    const actual = values[field];
    return Number(
      { "==": actual === value, "!=": actual !== value, ">": actual > value, "<=": actual <= value }[
        operator
      ],
    );
  };
  return Math.max(...clauses.map((comparisons) => Math.min(...comparisons.map(compare))));
}

/** Evaluates every rule of every file, and then chooses. */
function naiveDecision(documents, strategy, asked, counts) {
  const permits = ({ action }) => ["allow", "warn", "log"].includes(action);
  const all = documents.flatMap(({ rules, scope }, index) =>
    rules.map((each, at) => ({
      ...each,
      scope,
      policy: `p${index}`,
      rule: `r${at}`,
      truth: truth(each, asked),
    })),
  );
  const matches = all.filter((each) => each.enabled && each.truth >= (permits(each) ? 1 : DOUBT));
  const preferences = {
    priority: [],
    deny_overrides: [(each) => !permits(each) && each.action !== "rate_limit", (each) => !permits(each)],
    allow_overrides: [permits],
    most_specific: SCOPES.toReversed().map((scope) => (each) => each.scope === scope),
  }[strategy];
  const pool = preferences.map((prefer) => matches.filter(prefer)).find((some) => some.length > 0) ?? matches;
  if (pool.length === 0) return { effect: documents.at(-1).default_action };

  const winner = pool.reduce((best, each) => (each.priority > best.priority ? each : best));
  const { policy, rule, action } = winner;
  if (winner.truth === DOUBT || action === "deny") return { effect: "deny", policy, rule };
  if (action === "require_approval") return { effect: "approval_required", policy, rule };
  const key = [policy, rule, asked.agent, asked.tool].join();
  counts[key] = (counts[key] ?? 0) + 1;
  return { effect: action === "rate_limit" && counts[key] > 2 ? "rate_limited" : "allow", policy, rule };
}

test("the indexed evaluator decides as a naive model does", () => {
  const effects = new Set();
  fc.assert(
    fc.property(
      fc.array(document, { minLength: 1, maxLength: 3 }),
      fc.constantFrom("priority", "deny_overrides", "allow_overrides", "most_specific"),
      fc.array(request, { minLength: 30, maxLength: 30 }),
      (documents, strategy, requests) => {
        const policy = policyOf(
          documents.map((each) => ({ ...each, rules: each.rules.map(written) })),
          strategy,
        );
        const counts = {};
        for (const asked of requests) {
          const decision = call(policy, asked.tool, asked.args, asked.agent);
          expect(decision).toMatchObject(naiveDecision(documents, strategy, asked, counts));
          effects.add(decision.effect);
        }
      },
    ),
    { seed: 7, numRuns: 300 },
  );
  expect(effects.size).toBe(4);
});
