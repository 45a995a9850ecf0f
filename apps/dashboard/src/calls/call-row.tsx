import type { Call } from "@tooltrail/record/api";
import Link from "next/link";
import { memo, type ReactNode, useEffect, useRef } from "react";
import { viewsOf } from "../chain/nodes.ts";
import { chainHref } from "../links.ts";
import { formatDay, wallClock, type Zone, zoneLabel } from "../text/format.ts";
import {
  callerOf,
  decidingView,
  durationOf,
  durationsOf,
  endsOf,
  outcomeView,
  subjectOf,
} from "../text/wording.ts";
import { AssuranceBadge, DecisionBadge, Dissent, OutcomeBadge, Tag } from "../ui/badges.tsx";
import { Name } from "../ui/recorded.tsx";
import styles from "./call-list.module.css";
import { TOOL_CALL } from "./filters.ts";

export function CallHeadings({ zone }: { zone: Zone }): ReactNode {
  return (
    <div className={styles.headings}>
      <span title={zoneLabel(new Date(), zone)}>Time ({zone === "utc" ? "UTC" : "local"})</span>
      <span>Outcome</span>
      <span>Call</span>
      <span>Server</span>
      <span>Caller</span>
      <span>Decision</span>
      <span className={styles.duration}>Duration</span>
    </div>
  );
}

interface CallRowProps {
  call: Call;
  zone: Zone;
  /** The keyboard is on this row. It takes the real focus, so that Enter follows the link. */
  current: boolean;
}

export const CallRow = memo(function CallRow({ call, zone, current }: CallRowProps): ReactNode {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (current) link.current?.focus({ preventScroll: true });
  }, [current]);

  const [day = "", clock = ""] = wallClock(new Date(call.startedAt), zone).split("T");
  const subject = subjectOf(call);
  const caller = callerOf(call);
  const { decision } = decidingView(call);
  return (
    <Link
      ref={link}
      href={chainHref(call.chainId, call.id)}
      prefetch={false}
      className={styles.row}
      data-current={current}
    >
      <time dateTime={call.startedAt} title={call.startedAt}>
        <span className="muted">{formatDay(day)}</span>
        <span>
          {clock.slice(0, 8)}
          <span className={styles.fraction}>{clock.slice(8)}</span>
        </span>
      </time>
      <span>
        <OutcomeBadge outcome={outcomeView(call).outcome} />
      </span>
      <span>
        {(call.method !== TOOL_CALL || !subject) && <Name text={call.method} className="muted" />}
        {subject && <Name text={subject} className={styles.subject} />}
        <Dissent call={call} />
        {call.possiblySampled && (
          <Tag title="From another SDK, which may have dropped other calls">Possibly sampled</Tag>
        )}
      </span>
      <span>
        <Name text={endsOf(call).to ?? "—"} />
      </span>
      <span>
        <span className={styles.assurance}>
          <AssuranceBadge assurance={call.identity.assurance} />
        </span>
        {caller && <Name text={caller} />}
      </span>
      <span>
        <DecisionBadge decision={decision} />
        {decision.rule && <Name text={decision.rule} className="muted" />}
      </span>
      <span className={styles.duration} title={durationsOf(call)}>
        {durationOf(viewsOf(call)[0])}
      </span>
    </Link>
  );
});
