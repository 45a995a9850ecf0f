import { PROVISIONAL_OUTCOMES, type Row } from "@tooltrail/record";
import { attributesOf } from "../query/present-row.ts";
import { type Finding, findingsIn } from "./findings.ts";

const MAX_LISTED_CALLS = 200;
const MAX_LISTED_FINDINGS = 100;
const MAX_TALLIES = 10_000;
const MAX_LISTED_POLICY_CHARS = 4 * 1024 ** 2;

export interface Tally {
  service: string;
  side: string;
  operation: string;
  ok: number;
  denied: number;
  other: number;
}

export interface PolicyVersion {
  name: string;
  digest: string;
  file: string;
  /** Left out where a report has had too much. */
  text: string | undefined;
}

export const operationOf = ({ tool, method }: Row): string => tool || method;

const PROVISIONAL = new Set<string>(PROVISIONAL_OUTCOMES);

/** What a report says of the records, gathered in bounded memory as they pass. */
export class Summary {
  readonly kinds: Record<Row["kind"], number> = { call: 0, span: 0, log: 0, event: 0, "": 0 };
  readonly calls: Row[] = [];
  readonly findings: { row: Row; finding: Finding }[] = [];
  /** By claimed digest and text. */
  readonly policies = new Map<string, PolicyVersion>();
  readonly tallies = new Map<string, Tally>();
  findingCount = 0;
  endedCalls = 0;
  readonly #policyFiles = new Set<string>();
  #policyChars = 0;

  add(row: Row): void {
    this.kinds[row.kind]++;
    for (const finding of findingsIn(row))
      if (this.findingCount++ < MAX_LISTED_FINDINGS) this.findings.push({ row, finding });
    if (row.kind !== "call") return;
    if (this.calls.length < MAX_LISTED_CALLS) this.calls.push(row);
    if (!PROVISIONAL.has(row.outcome)) this.#count(row);
  }

  /** True the first time that its text is seen. */
  addPolicy(row: Row, file: string): boolean {
    const { "tooltrail.policy.name": name = "", "tooltrail.policy.digest": digest = "" } = attributesOf(row);
    const key = `${digest} ${file}`;
    if (!this.policies.has(key)) {
      this.#policyChars += row.message.length;
      const text = this.#policyChars <= MAX_LISTED_POLICY_CHARS ? row.message : undefined;
      this.policies.set(key, { name: String(name), digest: String(digest), file, text });
    }
    return this.#policyFiles.size < this.#policyFiles.add(file).size;
  }

  #count(row: Row): void {
    const { service, side, outcome } = row;
    const operation = operationOf(row);
    const key = `${service.length} ${service}${side} ${operation}`;
    this.endedCalls++;
    let tally = this.tallies.get(key);
    if (!tally) {
      if (this.tallies.size >= MAX_TALLIES) return;
      tally = { service, side, operation, ok: 0, denied: 0, other: 0 };
      this.tallies.set(key, tally);
    }
    tally[outcome === "ok" || outcome === "denied" ? outcome : "other"]++;
  }
}
