/** How a node is named and coloured, in its row and in its panel alike. */
import { EVENT, type EventName } from "@tooltrail/record";
import type { ChainLog, ChainSpan } from "@tooltrail/record/api";
import { subjectOf, type Tone } from "../text/wording.ts";
import type { IconName } from "../ui/icon.tsx";
import type { ChainNode } from "./nodes.ts";

const EVENT_LABELS: Record<string, string | undefined> = {
  [EVENT.processStart]: "Process started",
  [EVENT.processExit]: "Process exited",
  [EVENT.processLost]: "Process lost",
  [EVENT.heartbeat]: "Heartbeat",
  [EVENT.gap]: "Gap in the record",
  [EVENT.connectionStart]: "Connection opened",
  [EVENT.connectionClose]: "Connection closed",
  [EVENT.toolDefinition]: "Tool defined",
  [EVENT.toolRemoved]: "Tool removed",
  [EVENT.policy]: "Policy loaded",
  [EVENT.skill]: "Skill listed",
} satisfies Partial<Record<EventName, string>>;

const SEVERITIES = ["Trace", "Debug", "Info", "Warning", "Error", "Fatal"];
const SEVERITY_WARN = 13;
const SEVERITY_ERROR = 17;

export function logLabel({ event, severity }: ChainLog): string {
  return event ? (EVENT_LABELS[event] ?? event) : (SEVERITIES[Math.floor((severity - 1) / 4)] ?? "Log");
}

export function logTone({ event, severity }: ChainLog): Tone {
  if (severity >= SEVERITY_ERROR || event === EVENT.processLost || event === EVENT.gap) return "bad";
  return severity >= SEVERITY_WARN ? "warn" : "plain";
}

function firstOf({ attributes }: ChainSpan, names: string[]): string | undefined {
  const value = names
    .map((name) => attributes[name])
    .find((item) => typeof item === "string" || typeof item === "number");
  return value?.toString();
}

/** What a database or HTTP span did, by OpenTelemetry's current and older attribute names. */
export function spanSummary(span: ChainSpan): {
  icon: IconName;
  target: string | undefined;
  status: string | undefined;
} {
  const database = firstOf(span, ["db.system.name", "db.system"]);
  if (database)
    return {
      icon: "database",
      target: firstOf(span, ["db.query.text", "db.statement"]) ?? database,
      status: undefined,
    };
  return {
    icon: firstOf(span, ["http.request.method", "http.method"]) ? "globe" : "span",
    target: firstOf(span, ["url.full", "http.url", "url.path", "http.target"]),
    status: firstOf(span, ["http.response.status_code", "http.status_code"]),
  };
}

export function titleOf(node: ChainNode): string {
  if (node.kind === "call") return subjectOf(node.call) ?? node.call.method;
  return node.kind === "span" ? node.span.name : logLabel(node.log);
}

export function iconOf(node: ChainNode): IconName {
  if (node.kind === "log") return node.log.event ? "event" : "log";
  return node.kind === "span" ? spanSummary(node.span).icon : "call";
}

export function isSampled(node: ChainNode): boolean {
  if (node.kind === "call") return [node.call, ...node.call.otherViews].some((view) => view.possiblySampled);
  return node.kind === "span" && node.span.possiblySampled;
}

export const DETACHED = {
  missing: {
    label: "Parent missing",
    meaning: "Its parent span is not on record: not instrumented, sampled away, or still to arrive.",
  },
  cycle: {
    label: "Parent cycle",
    meaning: "Its parent spans lead back to itself, so it is drawn at the top level.",
  },
} as const;
