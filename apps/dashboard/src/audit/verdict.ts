import type { Finding, Verdict } from "@tooltrail/record/api";
import { formatCount } from "../text/format.ts";

export const PROBLEM_LABELS: Record<Finding["problem"], string> = {
  changed: "Changed",
  missing: "Missing",
  added: "Added",
  unauthorized_removal: "Removed without an order",
  unsigned: "Not signed",
  bad_checkpoint: "Bad checkpoint",
  bad_tree: "Bad tree",
};

/** A checkpoint that cannot be trusted says nothing about any record. */
export function namesRecords({ problem }: Finding): boolean {
  return problem !== "bad_checkpoint";
}

export function formatRange({ first, last }: { first: number; last: number }): string {
  return first === last ? formatCount(first) : `${formatCount(first)} to ${formatCount(last)}`;
}

export function placeOf(finding: Finding): string {
  return `record${finding.first === finding.last ? "" : "s"} ${formatRange(finding)} of shard ${finding.shard}`;
}

type Count = Exclude<keyof Verdict["shards"][number], "shard" | "signedAt">;

export function totalOf({ shards }: Verdict, count: Count): number {
  return shards.reduce((sum, shard) => sum + shard[count], 0);
}

const CAVEATS: [Count, string][] = [
  ["unsigned", "Stored after the last checkpoint, and so not covered"],
  ["readBack", "Signed after a crash, as a writer found them stored"],
  ["awaitingRemoval", "Still stored, although their removal is on record"],
  ["checkpointsExpired", "Checkpoints not compared, since they end among expired records"],
];

/** What even an intact verdict leaves open. */
export function caveatsOf(verdict: Verdict): string[] {
  return CAVEATS.flatMap(([count, text]) => {
    const total = totalOf(verdict, count);
    return total > 0 ? [`${text}: ${formatCount(total)}.`] : [];
  });
}
