/** What a producer and the collector agree on, beyond OTLP and the field table. */

/**
 * Marks a span made for the host's own OpenTelemetry provider. The journal carries the same
 * operation under the same ids, so the collector does not store the marked span.
 */
export const MIRROR_ATTRIBUTE = "tooltrail.mirror";

/** Names the workspace on every acknowledgement, which tells a collector from a stranger on its port. */
export const WORKSPACE_HEADER = "tooltrail-workspace";

const INGEST_KEY = /^tti_([a-z0-9-]{1,40})_[\w-]{20,}$/;

/** An ingest key names its workspace, so that a journal stays bound to it when keys are replaced. */
export function formatIngestKey(workspace: string, secret: string): string {
  return `tti_${workspace}_${secret}`;
}

/** Undefined for text that is not an ingest key. */
export function workspaceOfIngestKey(key: string): string | undefined {
  return INGEST_KEY.exec(key)?.[1];
}

export interface CallIdParts {
  startedAt: number;
  producer: string;
  call: number;
}

/** The start comes first so that a call is found through the table's order, without an index. */
export function formatCallId({ startedAt, producer, call }: CallIdParts): string {
  return `${startedAt.toString(36)}-${producer}-${call.toString(36)}`;
}

export function parseCallId(id: string): CallIdParts | undefined {
  const [, startedAt, producer, call] = /^([0-9a-z]{1,11})-([0-9a-z]{1,32})-([0-9a-z]{1,11})$/.exec(id) ?? [];
  if (!startedAt || !producer || !call) return undefined;
  return { startedAt: Number.parseInt(startedAt, 36), producer, call: Number.parseInt(call, 36) };
}
