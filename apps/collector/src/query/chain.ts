import { formatCallId, type Row } from "@tooltrail/record";
import type { Chain } from "@tooltrail/record/api";
import type { ChainExtent } from "../store/call-filter.ts";
import { callKeyOf } from "../store/call-key.ts";
import { type ChainReach, readChainRows } from "../store/chains.ts";
import { type Selection, selecting, WITH_PAYLOADS, WITHOUT_PAYLOADS } from "../store/columns.ts";
import { EngineError } from "../store/engine.ts";
import type { Scope } from "../store/scope.ts";
import { onlyOnce } from "./load-hops.ts";
import { presentCalls } from "./present-call.ts";
import { presentLog, presentSpan } from "./present-row.ts";
import { pairViews, toViews, type View } from "./views.ts";

export const MAX_CHAIN_ROWS = 30_000;

/** Each round follows calls and inferred ids into further traces. Real chains close within three. */
const MAX_ROUNDS = 8;

// biome-ignore format: one line
const OUTLINE = selecting(["shard", "index", "kind", "producer", "call", "startedAt", "traceId", "inferredChainId"]);

interface Gathered {
  /** Oldest first. */
  rows: Row[];
  inferredChainId: string | undefined;
  truncated: boolean;
}

export async function extentOfChain(scope: Scope, id: string): Promise<ChainExtent> {
  const { rows, inferredChainId } = await gather(scope, id, OUTLINE);
  return { traceIds: rows.map((row) => row.traceId).filter((traceId) => traceId !== ""), inferredChainId };
}

export async function getChain(scope: Scope, id: string, wantsPayloads: boolean): Promise<Chain | undefined> {
  let payloads = wantsPayloads;
  const selection = payloads ? WITH_PAYLOADS : WITHOUT_PAYLOADS;
  const { rows, inferredChainId, truncated } = await gather(scope, id, selection).catch((error: unknown) => {
    if (!(error instanceof EngineError && error.fault === "too_costly")) throw error;
    // Large payloads must not be a way to make a chain unreadable.
    payloads = false;
    return gather(scope, id, WITHOUT_PAYLOADS);
  });
  if (rows.length === 0) return undefined;

  const views = toViews(rows.filter((row) => row.kind === "call"));
  const hops = pairViews(views);
  const chainId = inferredChainId ?? id;
  const inferred = inferredChainId !== undefined;
  const calls = await presentCalls(scope, hops, { payloads, chain: { chainId, chainInferred: inferred } });
  const spans = rows.filter((row) => row.kind === "span").map(presentSpan);
  const logs = rows.filter((row) => row.kind === "log" || row.kind === "event").map(presentLog);

  const shownSpanId = spanAliases(views);
  for (const child of [...calls, ...calls.flatMap((call) => call.otherViews), ...spans])
    child.parentSpanId = shownSpanId.get(child.traceId + child.parentSpanId) ?? child.parentSpanId;
  for (const log of logs) log.spanId = shownSpanId.get(`${log.traceId}${log.spanId}`) ?? log.spanId;
  calls.sort((a, b) => Number(a.startedAt > b.startedAt) - Number(a.startedAt < b.startedAt));
  return { chainId, inferred, truncated: truncated || payloads !== wantsPayloads, calls, spans, logs };
}

/**
 * A call shows the ids of its first row, so what hangs from a later round must hang from those.
 * A span id means nothing in another trace: there, the call's `steps` and `lastSpan` make the link.
 */
function spanAliases(views: readonly View[]): Map<string, string> {
  const aliases = new Map<string, string>();
  for (const { rows, first } of views) {
    for (const { traceId, spanId } of rows)
      if (traceId === first.traceId) aliases.set(traceId + spanId, first.spanId);
  }
  for (const { first } of views) aliases.delete(first.traceId + first.spanId);
  return aliases;
}

async function gather(scope: Scope, id: string, selection: Selection): Promise<Gathered> {
  const newRows = onlyOnce((row: Row) => `${row.shard}/${row.index}`);
  const newCalls = onlyOnce(formatCallId);
  const readTraceIds = new Set<string>();
  let rows: Row[] = [];
  let inferredChainId: string | undefined;
  let reach: ChainReach = { traceIds: [id], inferredChainIds: [id], calls: [] };
  let open = true;
  for (let round = 0; open && round < MAX_ROUNDS && rows.length <= MAX_CHAIN_ROWS; round++) {
    const found = newRows(
      await readChainRows(scope, reach, [...readTraceIds], selection, MAX_CHAIN_ROWS + 1),
    );
    rows = rows.concat(found);
    for (const traceId of reach.traceIds) readTraceIds.add(traceId);

    const named = found.map((row) => row.inferredChainId).filter((name) => name !== "");
    const adopted = inferredChainId === undefined ? (named.includes(id) ? id : named[0]) : undefined;
    inferredChainId ??= adopted;
    reach = {
      traceIds: [...new Set(found.map((row) => row.traceId))].filter(
        (name) => name && !readTraceIds.has(name),
      ),
      inferredChainIds: adopted && adopted !== id ? [adopted] : [],
      calls: newCalls(found.filter((row) => row.kind === "call" && row.producer !== "").map(callKeyOf)),
    };
    open = reach.traceIds.length + reach.inferredChainIds.length + reach.calls.length > 0;
  }
  rows.sort((a, b) => a.startedAt - b.startedAt || a.shard - b.shard || a.index - b.index);
  return {
    rows: rows.slice(0, MAX_CHAIN_ROWS),
    inferredChainId,
    truncated: open || rows.length > MAX_CHAIN_ROWS,
  };
}
