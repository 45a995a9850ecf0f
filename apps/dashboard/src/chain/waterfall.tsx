import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useCallback, useEffect, useEffectEvent, useMemo, useRef, useState } from "react";
import { formatDuration } from "../text/format.ts";
import { StatusBar } from "../ui/status-bar.tsx";
import { useKeys } from "../ui/use-keys.ts";
import { rangeWith } from "../ui/virtual.ts";
import { percentOf, ticksOf } from "./axis.ts";
import { isSampled } from "./describe.ts";
import type { ChainNode } from "./nodes.ts";
import { type ChainTree, type Interval, intervalOf, subtreeOf, visibleRows } from "./tree.ts";
import styles from "./waterfall.module.css";
import { rowId, WaterfallRow } from "./waterfall-row.tsx";

const ROW_PX = { call: 46, span: 28, log: 26 };
/** Kept in sight around a row that is scrolled to. */
const CONTEXT_PX = 60;
const MOST_TICKS = 5;
/** A label nearer to the right edge than this would be cut off. */
const LAST_LABEL_PERCENT = 80;

interface WaterfallProps {
  tree: ChainTree;
  selected: ChainNode | undefined;
  onSelect: (node: ChainNode | undefined) => void;
}

export function Waterfall({ tree, selected, onSelect }: WaterfallProps): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [folded, setFolded] = useState<ReadonlySet<string>>(new Set());
  const [zoom, setZoom] = useState<Interval>();
  const rows = useMemo(() => visibleRows(tree.rows, folded, selected), [tree, folded, selected]);
  const sampled = useMemo(() => tree.rows.some(isSampled), [tree]);
  const cursor = selected ? rows.indexOf(selected) : -1;
  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => ROW_PX[rows[index]?.kind ?? "span"],
    overscan: 10,
    scrollPaddingStart: CONTEXT_PX,
    scrollPaddingEnd: CONTEXT_PX,
    rangeExtractor: rangeWith(cursor),
  });

  const reveal = useEffectEvent(() => virtualizer.scrollToIndex(cursor));
  const selectedKey = selected?.key;
  useEffect(() => {
    if (selectedKey) reveal();
  }, [selectedKey]);

  const isOpen = (index: number): boolean => (rows[index + 1]?.depth ?? 0) > (rows[index]?.depth ?? 0);
  function setOpen(node: ChainNode, open: boolean): void {
    setFolded(new Set(open ? [...folded].filter((key) => key !== node.key) : [...folded, node.key]));
    if (!open && selected && subtreeOf(tree.rows, node).includes(selected)) onSelect(node);
  }
  const goTo = (index: number): void => onSelect(rows[Math.max(0, Math.min(rows.length - 1, index))]);
  const toggleZoom = (): void =>
    setZoom(zoom || !selected ? undefined : intervalOf(subtreeOf(tree.rows, selected)));

  useKeys({
    j: () => goTo(cursor + 1),
    k: () => goTo(cursor - 1),
    z: toggleZoom,
    Escape: () => onSelect(undefined),
  });
  const treeKeys: Record<string, () => void> = {
    ArrowDown: () => goTo(cursor + 1),
    ArrowUp: () => goTo(cursor - 1),
    Home: () => goTo(0),
    End: () => goTo(rows.length),
    ArrowRight: () => selected && (isOpen(cursor) ? goTo(cursor + 1) : setOpen(selected, true)),
    ArrowLeft: () =>
      selected && (isOpen(cursor) ? setOpen(selected, false) : onSelect(selected.parent ?? selected)),
  };

  const view = zoom ?? tree;
  const ticks = ticksOf(view, MOST_TICKS)
    .map((offsetMs) => ({ offsetMs, percent: percentOf(view, view.startMs + offsetMs) }))
    .filter(({ percent }) => percent <= LAST_LABEL_PERCENT);
  return (
    <div className={styles.waterfall}>
      <div className={styles.headings}>
        <span>Operation</span>
        <span>Caller</span>
        <span>Decision</span>
        <span>Outcome</span>
        <span className={styles.track}>
          {ticks.map(({ offsetMs, percent }) => (
            <span key={offsetMs} className={styles.tick} style={{ left: `${percent}%` }}>
              {offsetMs === 0 ? "0" : formatDuration(offsetMs)}
            </span>
          ))}
        </span>
      </div>
      <div
        ref={scroller}
        role="tree"
        tabIndex={0}
        aria-label="Waterfall"
        aria-activedescendant={selected && rowId(selected)}
        className={styles.scroller}
        onKeyDown={(event) => {
          const action = treeKeys[event.key];
          if (!action || event.altKey || event.metaKey) return;
          event.preventDefault();
          action();
        }}
      >
        <div style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, key, start, size }) => {
            const node = rows[index];
            return (
              node && (
                <WaterfallRow
                  key={key}
                  node={node}
                  view={view}
                  style={{ height: size, transform: `translateY(${start}px)` }}
                  open={node.children.length > 0 ? isOpen(index) : undefined}
                  selected={node === selected}
                  firstFailure={node === tree.firstFailure}
                  onSelect={() => onSelect(node)}
                  onToggle={() => setOpen(node, !isOpen(index))}
                />
              )
            );
          })}
        </div>
      </div>
      <StatusBar keys={{ move: ["j", "k"], zoom: ["z"], close: ["Esc"] }}>
        {(selected || zoom) && (
          <button type="button" onClick={toggleZoom}>
            {zoom ? "Show the whole chain" : "Zoom to the selection"}
          </button>
        )}
        {zoom && <span>Zoomed: 0 is {formatDuration(zoom.startMs - tree.startMs)} into the chain</span>}
        {sampled && <span className="clip">Spans from other SDKs are possibly sampled</span>}
      </StatusBar>
    </div>
  );
}
