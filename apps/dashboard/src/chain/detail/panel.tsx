import type { ChainLog, ChainSpan } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { useHasRole } from "../../shell/session.ts";
import { formatDuration } from "../../text/format.ts";
import { hopOf } from "../../text/wording.ts";
import { OutcomeBadge, Tag } from "../../ui/badges.tsx";
import { Icon } from "../../ui/icon.tsx";
import { Name, Recorded } from "../../ui/recorded.tsx";
import { Notice } from "../../ui/states.tsx";
import { Timestamp } from "../../ui/time.tsx";
import { DETACHED, isSampled, logTone, titleOf } from "../describe.ts";
import type { ChainNode } from "../nodes.ts";
import type { ChainTree } from "../tree.ts";
import { CallDetail } from "./call-detail.tsx";
import styles from "./detail.module.css";
import { Attributes, Fact, Facts, Message, Section, Withheld } from "./parts.tsx";

interface DetailPanelProps {
  node: ChainNode;
  tree: ChainTree;
  onClose: () => void;
}

function subtitleOf(node: ChainNode): string {
  if (node.kind === "span") return `Span in ${node.span.service ?? "an unnamed service"}`;
  if (node.kind === "log")
    return `${node.log.event ? "Event" : "Log"} in ${node.log.service ?? "an unnamed service"}`;
  return `${node.call.method}, ${hopOf(node.call)}`;
}

/** What is uncertain about where and when the row is drawn. */
function caveatsOf(node: ChainNode): string[] {
  const shifts = node.bars
    .filter((bar) => bar.shiftMs !== 0)
    .map(
      ({ clock, shiftMs }) =>
        `Clocks disagree: the part timed by ${clock || "this service"} is drawn ${formatDuration(Math.abs(shiftMs))} ${shiftMs > 0 ? "later" : "earlier"} than recorded.`,
    );
  return [
    ...(node.detached ? [DETACHED[node.detached].meaning] : []),
    ...new Set(shifts),
    ...(isSampled(node)
      ? ["Possibly sampled: it came from another SDK, which may have dropped spans like it."]
      : []),
  ];
}

export function DetailPanel({ node, tree, onClose }: DetailPanelProps): ReactNode {
  const caveats = caveatsOf(node);
  const readsPayloads = useHasRole("auditor");
  return (
    <aside aria-label="Details" className={styles.panel}>
      <div className={styles.head}>
        <h2>
          <Recorded text={titleOf(node)} />
        </h2>
        {node === tree.firstFailure && <Tag tone="bad">First failure</Tag>}
        <button type="button" className="control quiet" aria-label="Close the details" onClick={onClose}>
          <Icon name="cross" />
        </button>
        <Name text={subtitleOf(node)} className={styles.subtitle} />
      </div>
      {caveats.length > 0 && (
        <div className={styles.section}>
          {caveats.map((caveat) => (
            <Notice key={caveat}>
              <Recorded text={caveat} />
            </Notice>
          ))}
        </div>
      )}
      {node.kind === "call" && <CallDetail listed={node.call} tree={tree} />}
      {node.kind === "span" && <SpanDetail span={node.span} />}
      {node.kind === "log" && <LogDetail log={node.log} />}
      {node.kind !== "call" && !readsPayloads && (
        <Withheld title={node.kind === "span" ? "Full name and attributes" : "Message and attributes"} />
      )}
    </aside>
  );
}

function SpanDetail({ span }: { span: ChainSpan }): ReactNode {
  return (
    <>
      <Section title="Outcome" aside={<OutcomeBadge outcome={span.outcome} />}>
        {span.message && <Message text={span.message} failed={span.outcome === "error"} />}
        <Facts>
          <Fact label="Started">
            <Timestamp iso={span.startedAt} />
          </Fact>
          <Fact label="Duration" text={formatDuration(span.durationMs)} />
        </Facts>
      </Section>
      <Attributes entries={Object.entries(span.attributes)} />
      <Section title="Record">
        <Facts>
          <Fact label="Kind" text={span.spanKind} />
          <Fact label="Trace" text={span.traceId} mono />
          <Fact label="Span" text={span.spanId} mono />
          <Fact label="Parent span" text={span.parentSpanId} mono />
        </Facts>
      </Section>
    </>
  );
}

function LogDetail({ log }: { log: ChainLog }): ReactNode {
  return (
    <>
      <Section title={log.event ? "Event" : "Log"}>
        {log.message && <Message text={log.message} failed={logTone(log) === "bad"} />}
        <Facts>
          <Fact label="Time">
            <Timestamp iso={log.at} />
          </Fact>
          <Fact label="Name" text={log.event} mono />
          <Fact label="Server" text={log.server} filter="server" />
          <Fact label="Span" text={log.spanId} mono />
        </Facts>
      </Section>
      <Attributes entries={Object.entries(log.attributes)} />
    </>
  );
}
