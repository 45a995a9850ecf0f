import type { Call, ChainSpan } from "@tooltrail/record/api";
import type { CSSProperties, ReactNode } from "react";
import { formatDuration } from "../text/format.ts";
import {
  decidingView,
  durationOf,
  durationsOf,
  hopOf,
  isUnfinished,
  OUTCOME_TERMS,
  outcomeView,
  subjectOf,
  type Tone,
} from "../text/wording.ts";
import { AssuranceBadge, DecisionBadge, Dissent, OutcomeBadge, Tag } from "../ui/badges.tsx";
import { Icon } from "../ui/icon.tsx";
import { Name } from "../ui/recorded.tsx";
import { percentOf } from "./axis.ts";
import { DETACHED, iconOf, logLabel, logTone, spanSummary, titleOf } from "./describe.ts";
import { type ChainNode, detailOf, endOf, viewsOf } from "./nodes.ts";
import type { Interval } from "./tree.ts";
import styles from "./waterfall.module.css";

const INDENT_PX = 14;
/** Deeper rows are not indented further, which would leave no room for their names. */
const MOST_INDENTS = 10;

export const rowId = (node: ChainNode): string => `row-${node.key}`;

interface WaterfallRowProps {
  node: ChainNode;
  view: Interval;
  style: CSSProperties;
  /** Undefined for a row without children. */
  open: boolean | undefined;
  selected: boolean;
  firstFailure: boolean;
  onSelect: () => void;
  onToggle: () => void;
}

export function WaterfallRow({
  node,
  view,
  style,
  open,
  selected,
  firstFailure,
  onSelect,
  onToggle,
}: WaterfallRowProps): ReactNode {
  const lead = (
    <>
      <span className={styles.indent} style={{ width: Math.min(node.depth, MOST_INDENTS) * INDENT_PX }}>
        {node.depth > MOST_INDENTS && `+${node.depth - MOST_INDENTS}`}
      </span>
      <span
        aria-hidden="true"
        className={styles.toggle}
        onClick={(event) => {
          if (open === undefined) return;
          event.stopPropagation();
          onToggle();
        }}
      >
        {open !== undefined && <Icon name="chevron" />}
      </span>
      <span className={styles.kind}>
        <Icon name={iconOf(node)} />
      </span>
    </>
  );
  const marks = (
    <>
      {firstFailure && <Tag tone="bad">First failure</Tag>}
      {node.bars.some((bar) => bar.shiftMs !== 0) && <Mark icon="clock" label="Clock adjusted" />}
      {node.detached && <Mark icon="question" label={DETACHED[node.detached].label} />}
    </>
  );
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the tree has the focus and the keys
    <div
      id={rowId(node)}
      role="treeitem"
      aria-level={node.depth + 1}
      aria-selected={selected}
      aria-expanded={open}
      className={styles.row}
      data-kind={node.kind}
      style={style}
      onClick={onSelect}
    >
      <span className={styles.operation}>
        {lead}
        {node.kind === "call" && <CallName call={node.call} title={titleOf(node)} marks={marks} />}
        {node.kind === "span" && <SpanName span={node.span} marks={marks} />}
        {node.kind === "log" && (
          <span className={styles.line}>
            <Tag tone={logTone(node.log)}>
              <Name text={logLabel(node.log)} />
            </Tag>
            <Name text={node.log.message || (node.log.service ?? "")} className="muted" />
          </span>
        )}
      </span>
      {node.kind === "call" && <CallCells call={node.call} />}
      {node.kind === "span" && (
        <span className={styles.line}>
          <OutcomeBadge outcome={node.span.outcome} />{" "}
          <Name text={spanSummary(node.span).status ?? ""} className="muted" />
        </span>
      )}
      <Bars node={node} view={view} />
    </div>
  );
}

function Mark({ icon, label }: { icon: "clock" | "question"; label: string }): ReactNode {
  return (
    <span role="img" aria-label={label} title={label} className={styles.mark}>
      <Icon name={icon} />
    </span>
  );
}

function CallName({ call, title, marks }: { call: Call; title: string; marks: ReactNode }): ReactNode {
  const has = (name: "repeatOf" | "linkInferred"): boolean =>
    viewsOf(call).some((view) => detailOf(view.attributes, name));
  return (
    <span className={styles.lines}>
      <span className={styles.line}>
        <Name text={title} className={styles.subject} />
        {has("repeatOf") && <Tag tone="warn">Repeat</Tag>}
        {marks}
      </span>
      <span className={styles.line}>
        {!call.tool && subjectOf(call) && <Name text={`${call.method},`} />}
        <Name text={hopOf(call)} />
        {has("linkInferred") && <Tag>Link inferred</Tag>}
      </span>
    </span>
  );
}

function CallCells({ call }: { call: Call }): ReactNode {
  const { agent, clientId, user, assurance } = call.identity;
  const { decision } = decidingView(call);
  const [actor = "—", onBehalfOf] = [agent ?? clientId, user].filter((name) => name !== null);
  return (
    <>
      <span className={styles.lines}>
        <Name text={actor} />
        <span className={styles.line}>
          <AssuranceBadge assurance={assurance} />
          {onBehalfOf && <Name text={onBehalfOf} />}
        </span>
      </span>
      <span className={styles.lines}>
        <DecisionBadge decision={decision} />
        {decision.rule && <Name text={decision.rule} />}
      </span>
      <span className={styles.lines}>
        <OutcomeBadge outcome={outcomeView(call).outcome} />
        <Dissent call={call} />
      </span>
    </>
  );
}

function SpanName({ span, marks }: { span: ChainSpan; marks: ReactNode }): ReactNode {
  const context = [span.service, spanSummary(span).target].filter(Boolean).join(" · ");
  return (
    <span className={styles.line}>
      <Name text={span.name} /> {marks} <Name text={context} className={styles.context} />
    </span>
  );
}

function barTone(node: ChainNode, index: number): Tone {
  if (node.kind === "log") return logTone(node.log);
  if (node.kind === "span") return node.span.outcome === "error" ? "bad" : "plain";
  const { tone } = OUTCOME_TERMS[(viewsOf(node.call)[index] ?? node.call).outcome];
  return tone === "good" ? "info" : tone;
}

/** The caller's wait is drawn faintly, with the receiver's work solid inside it. */
function Bars({ node, view }: { node: ChainNode; view: Interval }): ReactNode {
  const views = node.kind === "call" ? viewsOf(node.call) : [];
  return (
    <>
      <span className={styles.track}>
        {node.bars.map((bar, index) => {
          if (endOf(bar) < view.startMs || bar.startMs > view.endMs) return null;
          const left = percentOf(view, bar.startMs);
          return (
            <span
              // biome-ignore lint/suspicious/noArrayIndexKey: a bar is its place among the views
              key={index}
              className={styles.bar}
              data-tone={barTone(node, index)}
              data-outer={index < node.bars.length - 1}
              data-unfinished={views[index] && isUnfinished(views[index])}
              style={{ left: `${left}%`, width: `${percentOf(view, endOf(bar)) - left}%` }}
            />
          );
        })}
      </span>
      <span className={styles.duration} title={node.kind === "call" ? durationsOf(node.call) : undefined}>
        {views[0] && durationOf(views[0])}
        {node.kind === "span" && formatDuration(node.span.durationMs)}
      </span>
    </>
  );
}
