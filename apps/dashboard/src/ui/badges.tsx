import type { Assurance, Outcome } from "@tooltrail/record";
import type { Call, Decision } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import {
  ASSURANCE_TERMS,
  decisionTerm,
  dissentingView,
  OUTCOME_TERMS,
  type Term,
  type Tone,
} from "../text/wording.ts";
import { Icon, type IconName } from "./icon.tsx";
import styles from "./ui.module.css";

export function Tag({
  tone = "plain",
  title,
  children,
}: {
  tone?: Tone;
  title?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <span className={styles.tag} data-tone={tone} title={title}>
      {children}
    </span>
  );
}

function Badge({ term, icon }: { term: Term; icon?: IconName | undefined }): ReactNode {
  return (
    <span className={styles.badge} data-tone={term.tone} title={term.meaning}>
      {icon && <Icon name={icon} />}
      {term.label}
    </span>
  );
}

const OUTCOME_ICONS: Record<Outcome, IconName> = {
  ok: "check",
  tool_error: "cross",
  error: "cross",
  denied: "ban",
  cancelled: "minus",
  timeout: "clock",
  interrupted: "event",
  running: "clock",
  input_required: "question",
  task: "clock",
  unknown: "question",
};

export function OutcomeBadge({ outcome }: { outcome: Outcome }): ReactNode {
  return <Badge term={OUTCOME_TERMS[outcome]} icon={OUTCOME_ICONS[outcome]} />;
}

export function DecisionBadge({ decision }: { decision: Decision }): ReactNode {
  return <Badge term={decisionTerm(decision)} />;
}

export function AssuranceBadge({ assurance }: { assurance: Assurance }): ReactNode {
  return <Badge term={ASSURANCE_TERMS[assurance]} icon={assurance === "verified" ? "shield" : undefined} />;
}

/** The other side's word, so that a success at the server does not hide a timeout at the caller. */
export function Dissent({ call }: { call: Call }): ReactNode {
  const other = dissentingView(call);
  if (!other) return null;
  const text = `${other.side}: ${OUTCOME_TERMS[other.outcome].label}`;
  return (
    <span
      className={styles.dissent}
      data-tone={OUTCOME_TERMS[other.outcome].tone}
      title={`The sides disagree. The ${text}`}
    >
      {text}
    </span>
  );
}
