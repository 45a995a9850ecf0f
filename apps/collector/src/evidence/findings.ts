import { DETAILS, EVENT, type Row } from "@tooltrail/record";
import { attributesOf } from "../query/present-row.ts";

/** A record that someone should look at. */
export interface Finding {
  type: string;
  title: string;
  severity: "medium" | "high";
}

const SEVERITY_WARN = 13;

/** A definition or a skill is also reported when it is first listed, but only a change is a warning. */
// biome-ignore format: one line for each finding
const OF_EVENTS = new Map<string, Finding & { minSeverity?: number }>([
  [EVENT.toolDefinition, { type: "tool_definition_changed", title: "A tool's definition changed", severity: "medium", minSeverity: SEVERITY_WARN }],
  [EVENT.skill, { type: "skill_changed", title: "A skill changed", severity: "medium", minSeverity: SEVERITY_WARN }],
  [EVENT.gap, { type: "gap", title: "Records were lost", severity: "high" }],
  [EVENT.processLost, { type: "producer_lost", title: "A producer ended without signing off", severity: "medium" }],
]);

// biome-ignore format: one line for each finding
const OF_CALLS: [attribute: string, shows: (value: unknown) => boolean, Finding][] = [
  [DETAILS.repeatOf.attribute, Boolean, { type: "repeated_write", title: "A write was repeated", severity: "medium" }],
  [DETAILS.skillFileCheck.attribute, (check) => check === "mismatch", { type: "skill_file_mismatch", title: "A skill's file does not match its manifest", severity: "high" }],
];

export function findingsIn(row: Row): Finding[] {
  if (row.kind === "event") {
    const finding = OF_EVENTS.get(row.name);
    return finding && row.severity >= (finding.minSeverity ?? 0) ? [finding] : [];
  }
  if (row.kind !== "call" || row.attributes === "") return [];
  return OF_CALLS.filter(
    ([attribute, shows]) => row.attributes.includes(attribute) && shows(attributesOf(row)[attribute]),
  ).map(([, , finding]) => finding);
}
