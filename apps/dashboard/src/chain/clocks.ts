/** Moves what was timed by a skewed clock to where cause and effect allow it to be. */
import { type Bar, type ChainNode, endOf } from "./nodes.ts";

/** Differences this small are rounding, not skew. */
export const CLOCK_TOLERANCE_MS = 2;

function shiftWithin(bar: Bar, outer: Bar): number {
  const enclosed = outer.answered && bar.received && bar.durationMs <= outer.durationMs;
  const early = bar.startMs < outer.startMs - CLOCK_TOLERANCE_MS;
  // Other work may rightly outlast its parent: only an answered request has to end inside it.
  const late = enclosed && endOf(bar) > endOf(outer) + CLOCK_TOLERANCE_MS;
  if (!early && !late) return 0;
  const marginMs = enclosed ? (outer.durationMs - bar.durationMs) / 2 : 0;
  return outer.startMs + marginMs - bar.startMs;
}

/** The parent must have been aligned first. */
export function alignClocks(node: ChainNode): void {
  const parentBars = node.parent?.bars ?? [];
  let outer = parentBars.findLast((bar) => bar.clock === node.bars[0].clock) ?? parentBars.at(-1);
  for (const bar of node.bars) {
    if (outer)
      bar.shiftMs = bar.clock === outer.clock && !bar.received ? outer.shiftMs : shiftWithin(bar, outer);
    bar.startMs += bar.shiftMs;
    outer = bar;
  }
}
