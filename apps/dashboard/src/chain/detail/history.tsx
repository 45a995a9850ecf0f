/** What came before a call: its earlier steps, the write that it repeats, the skills that were read. */
import type { Call, CallView } from "@tooltrail/record/api";
import Link from "next/link";
import type { ReactNode } from "react";
import { chainHref } from "../../links.ts";
import { formatDuration } from "../../text/format.ts";
import { parseIfJson } from "../../text/json.ts";
import { DecisionBadge, OutcomeBadge, Tag } from "../../ui/badges.tsx";
import { JsonView } from "../../ui/code.tsx";
import { Name, Recorded } from "../../ui/recorded.tsx";
import { Timestamp } from "../../ui/time.tsx";
import { detailOf } from "../nodes.ts";
import { type ChainTree, findNode } from "../tree.ts";
import styles from "./detail.module.css";
import { Explanation, Fact, Facts, Section } from "./parts.tsx";
import { PayloadView } from "./payload.tsx";
import { useCall } from "./use-call.ts";

interface DetailsProps {
  call: Call;
  attributes: Record<string, unknown>;
}

export function Steps({ view }: { view: CallView }): ReactNode {
  if (!view.steps?.length) return null;
  return (
    <Section title="Steps" aside={<span className="muted">As the {view.side} saw them</span>}>
      <ol className={styles.stack}>
        {[...view.steps, { ...view, result: null }].map(
          ({ outcome, durationMs, decision, result, attributes }, index) => {
            const round = detailOf(attributes, "round");
            const input = parseIfJson(detailOf(attributes, "roundInput"));
            return (
              // biome-ignore lint/suspicious/noArrayIndexKey: a step is its place in the order
              <li key={index} className={styles.card}>
                <p>
                  <b>{index + 1}</b> <OutcomeBadge outcome={outcome} />
                  {round !== undefined && <Name text={`round ${round}`} className="muted" />}
                  {decision.effect !== "none" && <DecisionBadge decision={decision} />}
                  <span className={styles.end}>after {formatDuration(durationMs)}</span>
                </p>
                {input !== undefined && (
                  <details>
                    <summary>Input given</summary>
                    <JsonView value={input} what="the input" />
                  </details>
                )}
                {result && (
                  <details>
                    <summary>Answer</summary>
                    <PayloadView payload={result} what="the answer" />
                  </details>
                )}
              </li>
            );
          },
        )}
      </ol>
    </Section>
  );
}

const REPEAT_REASONS: Record<string, string> = {
  same_key: ", with the same idempotency key",
  same_arguments: ", with the same arguments after a timeout",
};

export function Repeats({ call, attributes, tree }: DetailsProps & { tree: ChainTree }): ReactNode {
  const earlierId = detailOf(attributes, "repeatOf");
  const ownIds: unknown[] = [call, ...call.otherViews].map((view) => view.id);
  const later = tree.rows
    .flatMap((node) => (node.kind === "call" ? [node.call] : []))
    .filter((other) =>
      [other, ...other.otherViews].some((view) => ownIds.includes(detailOf(view.attributes, "repeatOf"))),
    );
  if (typeof earlierId !== "string" && later.length === 0) return null;
  return (
    <Section title="Repeated write" aside={<Tag tone="warn">May have taken effect twice</Tag>}>
      {typeof earlierId === "string" && (
        <>
          <Explanation>
            It repeats an earlier call{REPEAT_REASONS[String(detailOf(attributes, "repeatReason"))]}:
          </Explanation>
          <EarlierCall id={earlierId} tree={tree} />
        </>
      )}
      {later.length > 0 && <Explanation>It was repeated later in this chain:</Explanation>}
      {later.map((other) => (
        <CallLink key={other.id} call={other} />
      ))}
    </Section>
  );
}

/** A retry often starts a chain of its own, so the earlier call may have to be fetched. */
function EarlierCall({ id, tree }: { id: string; tree: ChainTree }): ReactNode {
  const node = findNode(tree.rows, id);
  const fetched = useCall(id, !node);
  const call = node?.kind === "call" ? node.call : fetched.data;
  return call ? (
    <CallLink call={call} />
  ) : (
    <Recorded text={`${id}${fetched.error ? `: ${fetched.error.message}` : ""}`} />
  );
}

function CallLink({ call }: { call: Call }): ReactNode {
  return (
    <p className={styles.row}>
      <Link href={chainHref(call.chainId, call.id)} prefetch={false}>
        <Timestamp iso={call.startedAt} />
      </Link>
      <OutcomeBadge outcome={call.outcome} />
    </p>
  );
}

export function Skills({ call, attributes }: DetailsProps): ReactNode {
  const loaded = [parseIfJson(detailOf(attributes, "skillsLoaded")) ?? []].flat();
  const fileCheck = detailOf(attributes, "skillFileCheck");
  return (
    <>
      {call.skill && (
        <Section
          title="Skill"
          aside={fileCheck === "mismatch" && <Tag tone="bad">Differs from its manifest</Tag>}
        >
          <Facts>
            <Fact label="Name" text={call.skill} filter="skill" />
            <Fact label="Version" text={detailOf(attributes, "skillVersion")} />
            <Fact label="Declared owner" text={detailOf(attributes, "skillOwner")} />
            <Fact label="URI" text={detailOf(attributes, "skillUri")} mono />
            <Fact label="File check" text={fileCheck} />
            <Fact label="File digest" text={detailOf(attributes, "skillFileDigest")} mono />
            <Fact label="Manifest digest" text={detailOf(attributes, "skillManifestDigest")} mono />
          </Facts>
        </Section>
      )}
      {loaded.length > 0 && (
        <Section title="Skills loaded before" aside={<Tag>Inferred</Tag>}>
          <code>
            <Recorded text={loaded.join(", ")} />
          </code>
          <Explanation>
            This caller read them earlier. That does not show that they led to the call.
          </Explanation>
        </Section>
      )}
    </>
  );
}
