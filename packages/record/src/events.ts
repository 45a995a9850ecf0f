/** The `name` of a row of kind `event`. */
export const EVENT = {
  processStart: "tooltrail.process.start",
  processExit: "tooltrail.process.exit",
  processLost: "tooltrail.process.lost",
  heartbeat: "tooltrail.heartbeat",
  gap: "tooltrail.gap",
  connectionStart: "tooltrail.connection.start",
  connectionClose: "tooltrail.connection.close",
  toolDefinition: "tooltrail.catalogue.tool",
  toolRemoved: "tooltrail.catalogue.tool_removed",
  policy: "tooltrail.catalogue.policy",
  skill: "tooltrail.catalogue.skill",
  lateDecision: "tooltrail.late.decision",
  lateResponse: "tooltrail.late.response",
} as const;
export type EventName = (typeof EVENT)[keyof typeof EVENT];

// biome-ignore format: one line for each event
export const EVENT_DOCS: Record<EventName, string> = {
  [EVENT.processStart]: "A producer began: its process id, masked command line, entry file, and that file's digest and package",
  [EVENT.processExit]: "It signed off, so no higher record number is missing",
  [EVENT.processLost]: "Its journal was found without a sign-off; `tooltrail.last_seq` is the last number that it used",
  [EVENT.heartbeat]: "It is alive but quiet; `tooltrail.last_seq` is its highest number",
  [EVENT.gap]: "Records were lost: how many, and between which numbers",
  [EVENT.connectionStart]: "A connection started or failed to; for a stdio client, which program really ran",
  [EVENT.connectionClose]: "It closed: after how long, with what unanswered, and a server's exit code or signal and last masked stderr lines",
  [EVENT.toolDefinition]: "A tool's definition and its digest, when first listed or changed",
  [EVENT.toolRemoved]: "A caller who had seen a tool no longer does",
  [EVENT.policy]: "The text and digest of a policy that was loaded",
  [EVENT.skill]: "A skill's URI, owner, version and manifest digest, when first listed or changed",
  [EVENT.lateDecision]: "A decision was made after its call had ended",
  [EVENT.lateResponse]: "A call was answered after it had been cancelled or had timed out",
};
