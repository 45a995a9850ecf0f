export { loadPolicy } from "./load.ts";
export { PolicyError } from "./policy-error.ts";
export type { ConflictStrategy, Policy, PolicyDecision } from "./types.ts";
