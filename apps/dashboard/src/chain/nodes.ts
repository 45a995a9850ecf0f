/** Turns the flat lists of a chain into nodes that are not yet linked. */
import { DETAILS, type DetailName, type Outcome } from "@tooltrail/record";
import type { Call, CallView, Chain, ChainLog, ChainSpan } from "@tooltrail/record/api";
import { parseTimeMs } from "../text/format.ts";
import { isFailure } from "../text/wording.ts";

/** What one observer timed. */
export interface Bar {
  /** Names the clock that it was timed by. */
  clock: string;
  /** Since 1970, with `shiftMs` added. */
  startMs: number;
  durationMs: number;
  /** How far it was moved to make up for a skewed clock. */
  shiftMs: number;
  failed: boolean;
  /** It saw the answer to a remote call, so the other end's work lay within it. */
  answered: boolean;
  /** It is the receiving end of a remote call. */
  received: boolean;
}

type Subject =
  { kind: "call"; call: Call } | { kind: "span"; span: ChainSpan } | { kind: "log"; log: ChainLog };

export type ChainNode = Subject & {
  /** Unique in the chain, and stable enough for an address. */
  key: string;
  /** Nearest to the caller first. */
  bars: [Bar, ...Bar[]];
  /** Each span that it answers to, with its trace. */
  spanRefs: string[];
  /** The spans that it may hang from, best first. */
  parentRefs: string[];
  parent: ChainNode | undefined;
  children: ChainNode[];
  depth: number;
  /** Why it does not hang from the parent that it names. */
  detached: "missing" | "cycle" | undefined;
};

/** An `error` may be an answer too, or a broken connection. */
const ANSWERS: Outcome[] = ["ok", "tool_error", "denied"];

const spanRef = (traceId: string | null, spanId: string): string => `${traceId}:${spanId}`;

export function detailOf(attributes: Record<string, unknown> | undefined, name: DetailName): unknown {
  return attributes?.[DETAILS[name].attribute];
}

/** Nearest to the caller first. The top level is the receiver unless nobody recorded that end. */
export function viewsOf(call: Call): [CallView, ...CallView[]] {
  const [nearest, ...others] = call.otherViews;
  if (!nearest) return [call];
  return call.parentSpanId !== nearest.spanId && nearest.parentSpanId === call.spanId
    ? [call, nearest, ...others]
    : [nearest, ...others, call];
}

function viewBar(view: CallView): Bar {
  return {
    clock: view.service ?? "",
    startMs: parseTimeMs(view.startedAt),
    durationMs: view.durationMs,
    shiftMs: 0,
    failed: isFailure(view.outcome),
    answered: view.requestId !== null && ANSWERS.includes(view.outcome),
    received: view.direction === "received",
  };
}

type Unlinked = Subject & Pick<ChainNode, "key" | "bars" | "spanRefs" | "parentRefs">;

function callNode(call: Call): Unlinked {
  const [nearest, ...farther] = viewsOf(call);
  const spans = [nearest, ...farther].flatMap((view) => [view.lastSpan ?? view, view, ...(view.steps ?? [])]);
  const parents = [nearest.parentSpanId, detailOf(nearest.attributes, "enclosingSpan")];
  return {
    kind: "call",
    call,
    key: call.id,
    bars: [viewBar(nearest), ...farther.map(viewBar)],
    spanRefs: [...new Set(spans.map(({ traceId, spanId }) => spanRef(traceId, spanId)))],
    parentRefs: parents.filter((id) => typeof id === "string").map((id) => spanRef(nearest.traceId, id)),
  };
}

function spanNode(span: ChainSpan): Unlinked {
  const bar: Bar = {
    clock: span.service ?? "",
    startMs: parseTimeMs(span.startedAt),
    durationMs: span.durationMs,
    shiftMs: 0,
    failed: span.outcome === "error",
    answered: span.spanKind === "client" && span.outcome === "ok",
    received: span.spanKind === "server",
  };
  return {
    kind: "span",
    span,
    key: span.spanId,
    bars: [bar],
    spanRefs: [spanRef(span.traceId, span.spanId)],
    parentRefs: span.parentSpanId ? [spanRef(span.traceId, span.parentSpanId)] : [],
  };
}

function logNode(log: ChainLog): Unlinked {
  const startMs = parseTimeMs(log.at);
  return {
    kind: "log",
    log,
    key: `log-${Math.floor(startMs).toString(36)}`,
    bars: [
      {
        clock: log.service ?? "",
        startMs,
        durationMs: 0,
        shiftMs: 0,
        failed: false,
        answered: false,
        received: false,
      },
    ],
    spanRefs: [],
    parentRefs: log.spanId ? [spanRef(log.traceId, log.spanId)] : [],
  };
}

export function nodesOf(chain: Chain): ChainNode[] {
  const uses = new Map<string, number>();
  return [...chain.calls.map(callNode), ...chain.spans.map(spanNode), ...chain.logs.map(logNode)].map(
    (node) => {
      const use = (uses.get(node.key) ?? 0) + 1;
      uses.set(node.key, use);
      const key = use === 1 ? node.key : `${node.key}.${use}`;
      return Object.assign(node, { key, parent: undefined, children: [], depth: 0, detached: undefined });
    },
  );
}

export const startOf = (node: ChainNode): number => node.bars[0].startMs;
export const endOf = (bar: Bar): number => bar.startMs + bar.durationMs;

/** From durations alone, which no skew affects. Undefined unless the outer side got the inner one's answer. */
export function timeBetweenMs(outer: CallView, inner: CallView): number | undefined {
  const bothEnded = [outer, inner].every(({ outcome }) => outcome === "error" || ANSWERS.includes(outcome));
  return bothEnded && outer.requestId !== null && outer.durationMs >= inner.durationMs
    ? outer.durationMs - inner.durationMs
    : undefined;
}
