import { COLLECTOR_KEY_ID } from "@tooltrail/ledger";
import { type Effect, formatCallId, type Outcome, type Row } from "@tooltrail/record";
import { attributesOf } from "../query/present-row.ts";
import { callKeyOf } from "../store/call-key.ts";
import { type Finding, findingsIn } from "./findings.ts";

const SCHEMA_VERSION = "1.8.0";
const PRODUCT = { name: "Tooltrail", vendor_name: "Tooltrail" };
const PROFILES = ["security_control", "trace"];

const API_ACTIVITY = 6003;
const DETECTION_FINDING = 2004;
const [CREATE, READ, OTHER] = [1, 2, 99];
const SEVERITY = { informational: 1, low: 2, medium: 3, high: 4 };

const [UNKNOWN, SUCCESS, FAILURE] = [0, 1, 2];
// biome-ignore format: grouped by status
const STATUS: Record<Outcome | "", number> = {
  ok: SUCCESS,
  tool_error: FAILURE, error: FAILURE, denied: FAILURE, cancelled: FAILURE, timeout: FAILURE,
  "": UNKNOWN, unknown: UNKNOWN, interrupted: UNKNOWN, running: UNKNOWN, input_required: UNKNOWN, task: UNKNOWN,
};

type Control = readonly [action: number, disposition: number];
const ALLOWED: Control = [1, 1];
const BLOCKED: Control = [2, 2];
const ONLY_LOGGED: Control = [3, 17];
const NO_CHECK: Control = [0, 0];

function controlOf(effect: Effect | "", enforced: boolean): Control {
  if (effect === "" || effect === "none") return NO_CHECK;
  if (effect === "allow") return ALLOWED;
  return enforced ? BLOCKED : ONLY_LOGGED;
}

/** JSON leaves out what is undefined. */
const given = (text: string): string | undefined => text || undefined;
const millis = (micros: number): number => Math.floor(micros / 1000);

function metadataOf(row: Row, uid: string, profiles?: readonly string[]): object {
  return {
    version: SCHEMA_VERSION,
    product: PRODUCT,
    profiles,
    uid,
    tenant_uid: given(row.workspace),
    correlation_uid: row.kind === "call" ? formatCallId(callKeyOf(row)) : undefined,
    logged_time: millis(row.sealedAt),
  };
}

const uidOf = ({ shard, index }: Row): string => `${shard}-${index}`;

function actorOf({ user, tenant, agent, client, clientId }: Row): object {
  return {
    user: user ? { uid: user, org: tenant ? { uid: tenant } : undefined } : undefined,
    app_name: agent || client || "unknown",
    app_uid: given(clientId),
  };
}

function resourcesOf({ tool, resourceUri, prompt }: Row): object[] | undefined {
  const name = tool || resourceUri || prompt;
  return name ? [{ type: tool ? "tool" : resourceUri ? "resource" : "prompt", name }] : undefined;
}

function apiActivity(row: Row): object {
  // What a tool does is not known: its annotations are only hints.
  const activity = /\/(list|read|get)$/.test(row.method) ? READ : OTHER;
  const [action, disposition] = controlOf(row.effect, row.enforced);
  const operation = row.method || row.name || "unknown";
  const [start, end] = [millis(row.startedAt), millis(row.startedAt + row.durationUs)];
  const isSender = row.spanKind === "client";
  const own = { svc_name: row.service || "unknown", name: given(row.host) };
  const facesServer = row.side === "client" || (isSender && row.side !== "server");
  const peer = { svc_name: (facesServer ? row.server : row.client) || "unknown" };
  return {
    class_uid: API_ACTIVITY,
    category_uid: 6,
    activity_id: activity,
    activity_name: activity === READ ? "Read" : operation,
    type_uid: API_ACTIVITY * 100 + activity,
    time: start,
    duration: millis(row.durationUs),
    severity_id: action === BLOCKED[0] || action === ONLY_LOGGED[0] ? SEVERITY.low : SEVERITY.informational,
    status_id: STATUS[row.outcome],
    status_code: given(row.outcome),
    status_detail: given(row.reason),
    message: given(row.message),
    action_id: action,
    disposition_id: disposition,
    policy: row.policy
      ? { name: row.policy, uid: given(row.policyDigest), is_applied: row.enforced }
      : undefined,
    metadata: metadataOf(row, uidOf(row), PROFILES),
    actor: actorOf(row),
    src_endpoint: isSender ? own : peer,
    dst_endpoint: isSender ? peer : own,
    api: {
      operation,
      request: { uid: row.requestId, data: given(row.arguments) },
      response:
        row.result || row.errorType ? { data: given(row.result), error: given(row.errorType) } : undefined,
    },
    resources: resourcesOf(row),
    trace: row.traceId
      ? {
          uid: row.traceId,
          span: { uid: row.spanId, parent_uid: given(row.parentSpanId), start_time: start, end_time: end },
        }
      : undefined,
    unmapped: {
      side: given(row.side),
      step: row.step,
      assurance: given(row.assurance),
      effect: given(row.effect),
      rule: given(row.rule),
    },
  };
}

/** What someone did to the trail itself, such as an export or an erasure. */
function collectorActivity(row: Row): object {
  const { actor, ...details } = attributesOf(row);
  const { id = row.user, name } = (actor ?? {}) as { id?: string; name?: string };
  return {
    class_uid: API_ACTIVITY,
    category_uid: 6,
    activity_id: OTHER,
    activity_name: row.name,
    type_uid: API_ACTIVITY * 100 + OTHER,
    time: millis(row.startedAt),
    severity_id: SEVERITY.informational,
    message: given(row.message),
    metadata: metadataOf(row, uidOf(row)),
    actor: { user: id ? { uid: id, name } : undefined, app_name: row.service },
    src_endpoint: { svc_name: row.service },
    api: { operation: row.name },
    unmapped: details,
  };
}

function detectionFinding(row: Row, { type, title, severity }: Finding): object {
  const uid = `${uidOf(row)}-${type}`;
  return {
    class_uid: DETECTION_FINDING,
    category_uid: 2,
    activity_id: CREATE,
    type_uid: DETECTION_FINDING * 100 + CREATE,
    time: millis(row.startedAt),
    severity_id: SEVERITY[severity],
    message: given(row.message),
    metadata: metadataOf(row, uid),
    finding_info: { uid, title, types: [type] },
    resources: [{ type: "service", name: row.service || "unknown" }, ...(resourcesOf(row) ?? [])],
    evidences: [{ data: attributesOf(row), actor: row.kind === "call" ? actorOf(row) : undefined }],
  };
}

/** Spans, logs and routine events have no counterpart. */
export function toOcsf(row: Row): object[] {
  const findings = findingsIn(row).map((finding) => detectionFinding(row, finding));
  if (row.kind === "call") return [apiActivity(row), ...findings];
  return row.ingestKeyId === COLLECTOR_KEY_ID ? [collectorActivity(row), ...findings] : findings;
}
