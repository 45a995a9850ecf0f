import type { Chain } from "@tooltrail/record/api";
import Link from "next/link";
import type { ReactNode } from "react";
import { callsHref } from "../links.ts";
import { useHasRole } from "../shell/session.ts";
import { formatCount, formatDuration } from "../text/format.ts";
import { callerOf } from "../text/wording.ts";
import { AssuranceBadge } from "../ui/badges.tsx";
import { CopyButton } from "../ui/code.tsx";
import { Icon } from "../ui/icon.tsx";
import { Name } from "../ui/recorded.tsx";
import { Notice } from "../ui/states.tsx";
import { Timestamp } from "../ui/time.tsx";
import styles from "./chain.module.css";
import { titleOf } from "./describe.ts";
import type { ChainNode } from "./nodes.ts";
import type { ChainTree } from "./tree.ts";

interface ChainHeaderProps {
  chain: Chain;
  tree: ChainTree;
  onSelect: (node: ChainNode) => void;
  children: ReactNode;
}

export function ChainHeader({ chain, tree, onSelect, children }: ChainHeaderProps): ReactNode {
  const { rows, firstFailure } = tree;
  const readsPayloads = useHasRole("auditor");
  const calls = rows.filter((node) => node.kind === "call");
  const outermost = calls.filter(({ call, depth }) => call.tool && depth === calls[0]?.depth);
  const lead =
    outermost.find(({ call }) => call.identity.assurance === "verified") ?? outermost[0] ?? calls[0];
  const otherCallers =
    new Set(calls.map(({ call }) => `${callerOf(call)} ${call.identity.assurance}`)).size - 1;
  // An agent's own span above all the calls names the task.
  const roots = rows.filter((node) => node.depth === 0 && node.kind !== "log");
  const named = roots.length === 1 ? roots[0] : (lead ?? roots[0]);
  const caller = lead && callerOf(lead.call);
  const traces = chain.inferred ? new Set(chain.calls.map((call) => call.traceId)).size : 1;
  const counts = Object.entries({ call: chain.calls, span: chain.spans, log: chain.logs })
    .filter(([, items]) => items.length > 0)
    .map(([noun, items]) => formatCount(items.length, noun));

  return (
    <div className={styles.header}>
      <div className={styles.title}>
        <h1>
          <span className="muted">Chain</span> {named && <Name text={titleOf(named)} />}
        </h1>
        {lead && caller && (
          <p>
            <Name text={`by ${caller}`} /> <AssuranceBadge assurance={lead.call.identity.assurance} />
            {otherCallers > 0 && (
              <span className={styles.others}>+{formatCount(otherCallers, "other caller")}</span>
            )}
          </p>
        )}
        {firstFailure && (
          <button
            type="button"
            className={`control ${styles.failure}`}
            onClick={() => onSelect(firstFailure)}
          >
            <Icon name="alert" /> First failure: <Name text={titleOf(firstFailure)} />
          </button>
        )}
      </div>
      <div className={styles.summary}>
        <Timestamp iso={new Date(tree.startMs).toISOString()} />
        <span>{formatDuration(tree.endMs - tree.startMs)}</span>
        <span>{counts.join(", ")}</span>
        <Link href={callsHref("chainId", chain.chainId)} prefetch={false}>
          List its calls
        </Link>
        <span className={styles.id}>
          <code title={chain.chainId}>{chain.chainId.slice(0, 12)}…</code>
          <CopyButton text={chain.chainId} what="the chain id" />
        </span>
      </div>
      {chain.inferred && (
        <Notice tone="info">
          <b>Inferred chain.</b> The caller sent no trace context, so{" "}
          {traces > 1 ? `these ${formatCount(traces)} traces are` : "calls are"} grouped by host, identity and
          idle gap. They may not belong to one task.
        </Notice>
      )}
      {!readsPayloads && (
        <Notice>
          Your role shows who called what, and how it ended. Payloads and messages are left out, and a span
          has only the first word of its name.
        </Notice>
      )}
      {chain.truncated && (
        <Notice tone="warn">
          <b>Shown in part.</b> This chain is larger than one answer holds, so rows may be missing, and the
          first failure with them.
        </Notice>
      )}
      {children}
    </div>
  );
}
