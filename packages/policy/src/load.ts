import { Call } from "./call.ts";
import { parsePolicyDocument } from "./document.ts";
import { Evaluator } from "./evaluator.ts";
import { defaultDecision, malformedCallDecision } from "./outcome.ts";
import { PolicyError } from "./policy-error.ts";
import { STRATEGIES } from "./ranking.ts";
import { readText } from "./read-text.ts";
import type { ConflictStrategy, Policy } from "./types.ts";

/** Reads and compiles `governance.toolkit/v1` files. Throws a `PolicyError` at the first mistake. */
export function loadPolicy(files: readonly string[], options: { strategy?: ConflictStrategy } = {}): Policy {
  const { strategy = "priority" } = options;
  if (!STRATEGIES.includes(strategy)) {
    throw new PolicyError(
      `policy: ${JSON.stringify(strategy)} is not a strategy. Use one of ${STRATEGIES.join(", ")}.`,
    );
  }
  const arePaths = Array.isArray(files) && files.every((file) => typeof file === "string" && file !== "");
  const documents = arePaths ? files.map((file) => parsePolicyDocument(file, readText(file))) : [];
  const last = documents.at(-1);
  if (!last)
    throw new PolicyError("policy: `files` is not a list of paths. Name at least one YAML or JSON file.");

  const evaluator = new Evaluator(documents, strategy, defaultDecision(last));
  const malformed = malformedCallDecision(last);
  return {
    documents: documents.map((document) => document.source),
    decide(request) {
      try {
        return evaluator.decide(new Call(request));
      } catch {
        return malformed;
      }
    },
  };
}
