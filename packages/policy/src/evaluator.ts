import { type Call, Readers } from "./call.ts";
import { allHold, compileComparison, type Test } from "./comparison.ts";
import { AGENT, requiredText, TOOL } from "./condition.ts";
import { type ParsedDocument, permits } from "./document.ts";
import type { Doubt } from "./doubt.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { rankRules } from "./ranking.ts";
import type { ConflictStrategy, PolicyDecision } from "./types.ts";

/** One alternative of a rule's condition, less the tool and agent that it is filed under. */
interface Clause {
  /** The rule's place in the ranking: the lowest match wins. */
  rank: number;
  tests: Test[];
  permits: boolean;
  outcome: Outcome;
}

/** Lists of clauses, each in order of rank. */
interface AgentIndex {
  byAgent: Map<string, Clause[]>;
  anyAgent: Clause[];
}

/** Finds the winning rule, looking only at clauses that could apply to the call's tool and agent. */
export class Evaluator {
  readonly #byTool = new Map<string, AgentIndex>();
  readonly #anyTool = emptyIndex();
  readonly #fallback: PolicyDecision;

  constructor(documents: readonly ParsedDocument[], strategy: ConflictStrategy, fallback: PolicyDecision) {
    this.#fallback = fallback;
    const readers = new Readers();
    for (const [rank, { rule, document }] of rankRules(documents, strategy).entries()) {
      const outcome = outcomeOf(rule, document.source);
      for (const comparisons of rule.condition) {
        const tests = comparisons
          .filter(({ operator, field }) => operator !== "==" || (field !== TOOL && field !== AGENT))
          .map((comparison) => compileComparison(comparison, readers));
        const list = this.#listFor(requiredText(comparisons, TOOL), requiredText(comparisons, AGENT));
        list.push({ rank, tests, permits: permits(rule.action), outcome });
      }
    }
  }

  decide(call: Call): PolicyDecision {
    const search = new Search(call);
    const forTool = this.#byTool.get(call.tool);
    if (forTool) search.scanIndex(forTool);
    search.scanIndex(this.#anyTool);
    return search.decision(this.#fallback);
  }

  #listFor(tool: string | undefined, agent: string | undefined): Clause[] {
    const index = tool === undefined ? this.#anyTool : getOrAdd(this.#byTool, tool, emptyIndex);
    return agent === undefined ? index.anyAgent : getOrAdd(index.byAgent, agent, () => []);
  }
}

interface Doubted {
  clause: Clause;
  doubt: Doubt;
}

/** Doubt goes against the caller: a rule that might restrict the call refuses it, and one that might permit it does not. */
class Search {
  readonly #call: Call;
  #match: Clause | undefined;
  #doubtedRestriction: Doubted | undefined;
  #doubtedPermit: Doubted | undefined;

  constructor(call: Call) {
    this.#call = call;
  }

  scanIndex(index: AgentIndex): void {
    const forAgent = index.byAgent.get(this.#call.agent);
    if (forAgent) this.#scan(forAgent);
    this.#scan(index.anyAgent);
  }

  decision(fallback: PolicyDecision): PolicyDecision {
    const match = this.#match;
    let doubted = this.#doubtedRestriction;
    if (match && (!doubted || match.rank <= doubted.clause.rank)) return match.outcome.matched(this.#call);
    // The call is refused either way, and the doubt tells the caller why.
    if (fallback.effect === "deny") doubted ??= this.#doubtedPermit;
    return doubted ? doubted.clause.outcome.doubted(doubted.doubt) : fallback;
  }

  #scan(clauses: readonly Clause[]): void {
    for (const clause of clauses) {
      if (this.#match && clause.rank >= this.#match.rank) return;
      const verdict = allHold(clause.tests, this.#call);
      if (verdict === false) continue;
      if (verdict === true) this.#match = clause;
      else if (clause.permits) this.#doubtedPermit = earlier(this.#doubtedPermit, clause, verdict);
      else this.#doubtedRestriction = earlier(this.#doubtedRestriction, clause, verdict);
    }
  }
}

function earlier(known: Doubted | undefined, clause: Clause, doubt: Doubt): Doubted {
  return known && known.clause.rank <= clause.rank ? known : { clause, doubt };
}

function emptyIndex(): AgentIndex {
  return { byAgent: new Map(), anyAgent: [] };
}

function getOrAdd<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  const value = map.get(key) ?? create();
  map.set(key, value);
  return value;
}
