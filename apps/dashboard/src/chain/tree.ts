/** Links a chain's nodes into a forest, whatever its span ids say. Nothing here recurses. */
import type { Chain } from "@tooltrail/record/api";
import { alignClocks, CLOCK_TOLERANCE_MS } from "./clocks.ts";
import { type ChainNode, endOf, nodesOf, startOf } from "./nodes.ts";

export interface Interval {
  startMs: number;
  endMs: number;
}

export interface ChainTree extends Interval {
  /** Every node, each before its children, and siblings by their start. */
  rows: ChainNode[];
  firstFailure: ChainNode | undefined;
}

const byStart = (a: ChainNode, b: ChainNode): number => startOf(a) - startOf(b);

/** Of several owners of one span id, oldest first, the last to start no later than the child. */
function likeliestOwner(owners: ChainNode[], child: ChainNode): ChainNode | undefined {
  let low = 0;
  let high = owners.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (byStart(owners[middle] ?? child, child) <= 0) low = middle + 1;
    else high = middle;
  }
  return [owners[low - 1], owners[low - 2], owners[low]].find((owner) => owner && owner !== child);
}

function linkParents(oldestFirst: ChainNode[]): void {
  const owners = new Map<string, ChainNode[]>();
  for (const node of oldestFirst) {
    for (const ref of node.spanRefs) {
      const known = owners.get(ref);
      if (known) known.push(node);
      else owners.set(ref, [node]);
    }
  }
  for (const node of oldestFirst) {
    for (const ref of node.parentRefs) node.parent ??= likeliestOwner(owners.get(ref) ?? [], node);
    const [named] = node.parentRefs;
    if (named && !node.parent && node.kind !== "log") node.detached = owners.has(named) ? "cycle" : "missing";
  }
}

/** The oldest node of each cycle becomes a root. */
function breakCycles(nodes: ChainNode[]): void {
  const reachedFrom = new Map<ChainNode, ChainNode>();
  for (const origin of nodes) {
    let node: ChainNode | undefined = origin;
    for (; node && !reachedFrom.has(node); node = node.parent) reachedFrom.set(node, origin);
    if (!node || reachedFrom.get(node) !== origin) continue;
    let oldest = node;
    for (let member = node.parent; member && member !== node; member = member.parent) {
      if (byStart(member, oldest) < 0) oldest = member;
    }
    oldest.parent = undefined;
    oldest.detached = "cycle";
  }
}

function layOut(roots: ChainNode[]): ChainNode[] {
  const rows: ChainNode[] = [];
  const pending: ChainNode[] = [];
  function enqueue(siblings: ChainNode[], depth: number): void {
    for (const node of siblings) {
      node.depth = depth;
      alignClocks(node);
    }
    for (const node of siblings.sort(byStart).toReversed()) pending.push(node);
  }
  enqueue(roots, 0);
  for (let node = pending.pop(); node; node = pending.pop()) {
    rows.push(node);
    enqueue(node.children, node.depth + 1);
  }
  return rows;
}

function failedAtMs(node: ChainNode): number {
  return Math.min(...node.bars.filter((bar) => bar.failed).map(endOf));
}

/** A failure travels upwards, so of those that ended together the deepest came first. */
function findFirstFailure(rows: ChainNode[]): ChainNode | undefined {
  const earliest = (nodes: ChainNode[], byMs: number): ChainNode | undefined =>
    nodes.reduce<ChainNode | undefined>(
      (best, node) => (failedAtMs(node) < (best ? failedAtMs(best) : byMs) ? node : best),
      undefined,
    );
  let first = earliest(rows, Number.POSITIVE_INFINITY);
  if (!first) return undefined;
  const byMs = failedAtMs(first) + CLOCK_TOLERANCE_MS;
  for (let cause = earliest(first.children, byMs); cause; cause = earliest(cause.children, byMs))
    first = cause;
  return first;
}

export function intervalOf(nodes: ChainNode[]): Interval {
  let startMs = Number.POSITIVE_INFINITY;
  let endMs = Number.NEGATIVE_INFINITY;
  for (const bar of nodes.flatMap((node) => node.bars)) {
    startMs = Math.min(startMs, bar.startMs);
    endMs = Math.max(endMs, endOf(bar));
  }
  return nodes.length > 0 ? { startMs, endMs } : { startMs: 0, endMs: 0 };
}

export function buildTree(chain: Chain): ChainTree {
  const nodes = nodesOf(chain).sort(byStart);
  linkParents(nodes);
  breakCycles(nodes);
  const roots: ChainNode[] = [];
  for (const node of nodes) (node.parent?.children ?? roots).push(node);
  const rows = layOut(roots);
  return { rows, firstFailure: findFirstFailure(rows), ...intervalOf(rows) };
}

/** The node and all below it. */
export function subtreeOf(rows: ChainNode[], node: ChainNode): ChainNode[] {
  const start = rows.indexOf(node);
  const end = rows.findIndex((row, index) => index > start && row.depth <= node.depth);
  return rows.slice(start, end < 0 ? undefined : end);
}

/** What lies above the selected node stays open, so that a link never selects a hidden row. */
export function visibleRows(
  rows: ChainNode[],
  folded: ReadonlySet<string>,
  selected?: ChainNode,
): ChainNode[] {
  const keptOpen = new Set<ChainNode>();
  for (let above = selected?.parent; above; above = above.parent) keptOpen.add(above);
  let foldedDepth = Number.POSITIVE_INFINITY;
  return rows.filter((node) => {
    if (node.depth > foldedDepth) return false;
    foldedDepth = folded.has(node.key) && !keptOpen.has(node) ? node.depth : Number.POSITIVE_INFINITY;
    return true;
  });
}

/** A call answers to the id of any of its views, since a link may be older than the pairing. */
export function findNode(rows: ChainNode[], key: string): ChainNode | undefined {
  return rows.find(
    (node) => node.key === key || (node.kind === "call" && node.call.otherViews.some(({ id }) => id === key)),
  );
}
