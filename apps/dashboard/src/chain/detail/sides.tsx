import type { Call } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { formatDuration } from "../../text/format.ts";
import { callerOf, durationOf } from "../../text/wording.ts";
import { AssuranceBadge, DecisionBadge, OutcomeBadge, Tag } from "../../ui/badges.tsx";
import { Name } from "../../ui/recorded.tsx";
import { timeBetweenMs, viewsOf } from "../nodes.ts";
import styles from "./detail.module.css";
import { Explanation, Message, Section } from "./parts.tsx";

export function Sides({ call }: { call: Call }): ReactNode {
  const views = viewsOf(call);
  if (views.length === 1) {
    return (
      <Section title="Sides" aside={<span className="muted">Seen by the {call.side} only</span>}>
        <Explanation>The other side is not instrumented, or its record has not arrived.</Explanation>
      </Section>
    );
  }
  const verdict =
    call.disagreements.length > 0 ? (
      <Tag tone="warn">Disagree on {call.disagreements.join(", ")}</Tag>
    ) : (
      <span className="muted">No disagreement found</span>
    );
  return (
    <Section title="Sides" aside={verdict}>
      <ol className={styles.stack}>
        {views.map((view, index) => {
          const caller = callerOf(view);
          const next = views[index + 1];
          const betweenMs = next && timeBetweenMs(view, next);
          return (
            <li key={view.id} className={styles.stack}>
              <div className={styles.card}>
                <p>
                  <b>{view.side}</b> <Name text={view.service ?? ""} />
                  <span className={styles.end}>{durationOf(view)}</span>
                  <OutcomeBadge outcome={view.outcome} />
                </p>
                <p className="muted">
                  {caller && <Name text={caller} />} <AssuranceBadge assurance={view.identity.assurance} />
                  <span className={styles.end} />
                  <DecisionBadge decision={view.decision} />
                </p>
                {view.error?.message && view.error.message !== call.error?.message && (
                  <Message text={view.error.message} failed />
                )}
              </div>
              {betweenMs !== undefined && (
                <Explanation>↕ {formatDuration(betweenMs)} between them, there and back</Explanation>
              )}
            </li>
          );
        })}
      </ol>
    </Section>
  );
}
