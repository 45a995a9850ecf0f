import type { Call, CallView, Chain, ChainLog, ChainSpan } from "@tooltrail/record/api";

export const T0 = Date.UTC(2026, 0, 1);
export const at = (offsetMs: number) => new Date(T0 + offsetMs).toISOString();

export function view(spanId: string, rest: Partial<CallView> = {}): CallView {
  return {
    id: `call-${spanId}`,
    traceId: "t",
    spanId,
    parentSpanId: null,
    chainId: "t",
    chainInferred: false,
    startedAt: at(0),
    durationMs: 100,
    receivedAt: at(0),
    side: "server",
    direction: "received",
    possiblySampled: false,
    service: "billing",
    serviceVersion: null,
    environment: null,
    host: null,
    server: "billing",
    serverVersion: null,
    client: null,
    clientVersion: null,
    protocolVersion: null,
    transport: "stdio",
    session: null,
    method: "tools/call",
    requestId: "1",
    tool: "refund",
    toolDigest: null,
    resourceUri: null,
    prompt: null,
    skill: null,
    outcome: "ok",
    errorType: null,
    maskKeyId: null,
    identity: { user: null, agent: null, tenant: null, clientId: null, scopes: [], assurance: "none" },
    decision: {
      effect: "none",
      source: null,
      rule: null,
      policy: null,
      policyDigest: null,
      reason: null,
      enforced: false,
    },
    ...rest,
  };
}

export const clientView = (spanId: string, rest: Partial<CallView> = {}) =>
  view(spanId, { side: "client", direction: "sent", service: "agent", ...rest });

export function call(spanId: string, rest: Partial<Call> = {}): Call {
  return { ...view(spanId), otherViews: [], disagreements: [], ...rest };
}

export function step(spanId: string, traceId = "t") {
  return {
    outcome: "input_required" as const,
    durationMs: 1,
    traceId,
    spanId,
    decision: view("").decision,
    result: null,
    attributes: {},
  };
}

export function span(spanId: string, parentSpanId: string | null, rest: Partial<ChainSpan> = {}): ChainSpan {
  return {
    traceId: "t",
    spanId,
    parentSpanId,
    name: spanId,
    spanKind: "internal",
    service: "billing",
    startedAt: at(10),
    durationMs: 10,
    outcome: "ok",
    message: null,
    possiblySampled: true,
    attributes: {},
    ...rest,
  };
}

export function log(spanId: string | null, rest: Partial<ChainLog> = {}): ChainLog {
  return {
    traceId: "t",
    spanId,
    at: at(15),
    service: "billing",
    server: null,
    event: null,
    severity: 9,
    message: "log",
    found: [],
    attributes: {},
    ...rest,
  };
}

export function chain(parts: Partial<Chain>): Chain {
  return { chainId: "t", inferred: false, truncated: false, calls: [], spans: [], logs: [], ...parts };
}
