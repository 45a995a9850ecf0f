import type { Row } from "@tooltrail/record";
import type { Call, CallView, Decision } from "@tooltrail/record/api";
import { findLiveProducers } from "../store/calls.ts";
import type { Scope } from "../store/scope.ts";
import { disagreementsOf } from "./disagreements.ts";
import { attributesOf, foundIn, isoTime, orNull, payloadOf } from "./present-row.ts";
import { type Hop, receiverOf, type View } from "./views.ts";

type ChainName = Pick<CallView, "chainId" | "chainInferred">;

interface Presentation {
  payloads: boolean;
  /** Where the chain is known already. */
  chain?: ChainName;
}

export async function presentCalls(scope: Scope, hops: readonly Hop[], how: Presentation): Promise<Call[]> {
  const running = hops.flat().filter(({ last }) => last.outcome === "running");
  const live = await findLiveProducers(scope, [...new Set(running.map(({ last }) => last.producer))]);
  return hops.map((hop) => {
    const chain = how.chain ?? chainOf(hop);
    const present = (view: View): CallView => {
      const summary = summaryOf(view, chain, live);
      return how.payloads ? Object.assign(summary, payloadsOf(view)) : summary;
    };
    return Object.assign(present(receiverOf(hop)), {
      otherViews: hop.slice(0, -1).map(present),
      disagreements: disagreementsOf(hop),
    });
  });
}

function chainOf(hop: Hop): ChainName {
  const inferred = hop.flatMap(({ rows }) => rows).find((row) => row.inferredChainId !== "");
  return {
    chainId: inferred?.inferredChainId ?? hop[0].first.traceId,
    chainInferred: inferred !== undefined,
  };
}

function summaryOf({ id, first, last }: View, chain: ChainName, liveProducers: Set<string>): CallView {
  const sent = first.spanKind === "client";
  const fellSilent = last.outcome === "running" && !liveProducers.has(last.producer);
  return {
    id,
    traceId: first.traceId,
    spanId: first.spanId,
    parentSpanId: orNull(first.parentSpanId),
    chainId: chain.chainId,
    chainInferred: chain.chainInferred,
    startedAt: isoTime(last.startedAt),
    durationMs: last.durationUs / 1000,
    receivedAt: isoTime(last.receivedAt),
    side: last.side || (sent ? "client" : "server"),
    direction: sent ? "sent" : "received",
    possiblySampled: last.producer === "",
    service: orNull(last.service),
    serviceVersion: orNull(last.serviceVersion),
    environment: orNull(last.environment),
    host: orNull(last.host),
    server: orNull(last.server),
    serverVersion: orNull(last.serverVersion),
    client: orNull(last.client),
    clientVersion: orNull(last.clientVersion),
    protocolVersion: orNull(last.protocolVersion),
    transport: orNull(last.transport),
    session: orNull(last.session),
    method: last.method,
    requestId: orNull(last.requestId),
    tool: orNull(last.tool),
    toolDigest: orNull(last.toolDigest),
    resourceUri: orNull(last.resourceUri),
    prompt: orNull(last.prompt),
    skill: orNull(last.skill),
    outcome: fellSilent ? "unknown" : last.outcome || "unknown",
    errorType: orNull(last.errorType),
    identity: {
      user: orNull(last.user),
      agent: orNull(last.agent),
      tenant: orNull(last.tenant),
      clientId: orNull(last.clientId),
      scopes: [...last.scopes],
      assurance: last.assurance || "none",
    },
    decision: decisionOf(last),
    maskKeyId: orNull(last.maskKeyId),
    ingestKeyId: orNull(last.ingestKeyId),
  };
}

function payloadsOf({ rows, last }: View): Partial<CallView> {
  const failed = last.errorType !== "" || last.message !== "";
  return {
    // A later round or poll need not repeat the arguments.
    arguments: payloadOf(rows.findLast((row) => row.arguments !== "") ?? last, "arguments"),
    result: payloadOf(last, "result"),
    error: failed
      ? { type: orNull(last.errorType), message: last.message, found: foundIn(last.messageFound) }
      : null,
    attributes: attributesOf(last),
    lastSpan: { traceId: last.traceId, spanId: last.spanId },
    steps: rows.slice(0, -1).map((row) => ({
      outcome: row.outcome || "unknown",
      durationMs: row.durationUs / 1000,
      traceId: row.traceId,
      spanId: row.spanId,
      decision: decisionOf(row),
      result: payloadOf(row, "result"),
      attributes: attributesOf(row),
    })),
  };
}

function decisionOf(row: Row): Decision {
  return {
    effect: row.effect || "none",
    source: orNull(row.decisionSource),
    rule: orNull(row.rule),
    policy: orNull(row.policy),
    policyDigest: orNull(row.policyDigest),
    reason: orNull(row.reason),
    enforced: row.enforced,
  };
}
