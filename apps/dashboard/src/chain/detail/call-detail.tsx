import { DETAILS } from "@tooltrail/record";
import type { Call, CallView } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { useHasRole } from "../../shell/session.ts";
import { parseIfJson } from "../../text/json.ts";
import {
  ASSURANCE_TERMS,
  decidingView,
  decisionTerm,
  dissentingView,
  durationsOf,
  OUTCOME_TERMS,
  outcomeView,
} from "../../text/wording.ts";
import { AssuranceBadge, DecisionBadge, OutcomeBadge } from "../../ui/badges.tsx";
import { JsonView } from "../../ui/code.tsx";
import { Failure, Loading, Notice } from "../../ui/states.tsx";
import { Timestamp } from "../../ui/time.tsx";
import { detailOf, viewsOf } from "../nodes.ts";
import type { ChainTree } from "../tree.ts";
import { Repeats, Skills, Steps } from "./history.tsx";
import { Attributes, Explanation, Fact, Facts, Message, Section, Withheld } from "./parts.tsx";
import { PayloadSection } from "./payload.tsx";
import { Sides } from "./sides.tsx";
import { useCall } from "./use-call.ts";

const DETAIL_ATTRIBUTES = new Set<string>(Object.values(DETAILS).map(({ attribute }) => attribute));

export function CallDetail({ listed, tree }: { listed: Call; tree: ChainTree }): ReactNode {
  const readsPayloads = useHasRole("auditor");
  // A very large chain comes without payloads, and so does all that a viewer is sent.
  const whole = listed.arguments !== undefined || !readsPayloads;
  const fetched = useCall(listed.id, !whole);
  const call = whole ? listed : fetched.data;
  if (!call)
    return fetched.error ? (
      <Failure title="The call could not be loaded" error={fetched.error} onRetry={fetched.refetch} />
    ) : (
      <Loading what="the call" />
    );

  const views = viewsOf(call);
  // Either side may have noted a detail; the receiver's word comes last and stands.
  const attributes: Record<string, unknown> = Object.assign({}, ...views.map((view) => view.attributes));
  return (
    <>
      <OutcomeSection call={call} />
      <DecisionSection call={decidingView(call)} />
      <IdentitySection call={call} />
      <Repeats call={call} attributes={attributes} tree={tree} />
      {readsPayloads ? (
        <>
          <PayloadSection call={call} part="arguments" />
          <PayloadSection call={call} part="result" />
        </>
      ) : (
        <Withheld title="Arguments and result" />
      )}
      <Steps view={views.findLast((view) => view.steps?.length) ?? call} />
      <Skills call={call} attributes={attributes} />
      <Sides call={call} />
      <RecordSection call={call} attributes={attributes} />
      <Attributes entries={Object.entries(attributes).filter(([name]) => !DETAIL_ATTRIBUTES.has(name))} />
    </>
  );
}

function OutcomeSection({ call }: { call: Call }): ReactNode {
  const { outcome } = outcomeView(call);
  const dissent = dissentingView(call);
  const witness = [call, ...call.otherViews].find((view) => view.error?.message);
  return (
    <Section title="Outcome" aside={<OutcomeBadge outcome={outcome} />}>
      {witness?.error && (
        <Message
          text={`${witness === call ? "" : `At the ${witness.side}: `}${witness.error.message}`}
          failed
        />
      )}
      {!["ok", "error", "tool_error", "denied"].includes(outcome) && (
        <Explanation>{OUTCOME_TERMS[outcome].meaning}</Explanation>
      )}
      {dissent && (
        <Notice tone="warn">
          The sides disagree. For the {dissent.side}, the outcome was{" "}
          <b>{OUTCOME_TERMS[dissent.outcome].label}</b>.
        </Notice>
      )}
      <Facts>
        <Fact label="Error type" text={call.errorType} mono />
        <Fact label="HTTP status" text={detailOf(call.attributes, "httpStatus")} mono />
        <Fact label="Started">
          <Timestamp iso={call.startedAt} />
        </Fact>
        <Fact label="Duration" text={durationsOf(call)} />
      </Facts>
    </Section>
  );
}

function DecisionSection({ call }: { call: CallView }): ReactNode {
  const { decision } = call;
  const others = parseIfJson(detailOf(call.attributes, "earlierDecisions"));
  return (
    <Section title="Decision" aside={<DecisionBadge decision={decision} />}>
      {(decision.effect === "none" || (!decision.enforced && decision.effect !== "allow")) && (
        <Explanation>{decisionTerm(decision).meaning}</Explanation>
      )}
      <Facts>
        <Fact label="Rule" text={decision.rule} filter="rule" />
        <Fact label="Reason" text={decision.reason} />
        <Fact label="Source" text={decision.source && `${decision.source}, at the ${call.side}`} />
        <Fact label="Policy" text={decision.policy} filter="policy" />
        <Fact label="Policy digest" text={decision.policyDigest} mono />
      </Facts>
      {others !== undefined && (
        <details>
          <summary>Other decisions on this call</summary>
          <JsonView value={others} what="the other decisions" />
        </details>
      )}
    </Section>
  );
}

function IdentitySection({ call: { identity } }: { call: CallView }): ReactNode {
  return (
    <Section title="Identity" aside={<AssuranceBadge assurance={identity.assurance} />}>
      <Explanation>{ASSURANCE_TERMS[identity.assurance].meaning}</Explanation>
      <Facts>
        <Fact label="Agent" text={identity.agent} filter="agent" />
        <Fact label="User" text={identity.user} filter="user" />
        <Fact label="Tenant" text={identity.tenant} filter="tenant" />
        <Fact label="OAuth client" text={identity.clientId} filter="clientId" />
        <Fact label="Scopes" text={identity.scopes.join(", ")} mono />
      </Facts>
    </Section>
  );
}

const withVersion = (name: string | null, version: string | null): string =>
  [name, version].filter(Boolean).join(" ");

function RecordSection({
  call,
  attributes,
}: {
  call: CallView;
  attributes: Record<string, unknown>;
}): ReactNode {
  return (
    <Section title="Record">
      <Facts>
        <Fact label="Tool" text={call.tool} filter="tool" />
        <Fact label="Tool digest" text={call.toolDigest} mono />
        <Fact label="Resource" text={call.resourceUri} mono />
        <Fact label="Prompt" text={call.prompt} filter="prompt" />
        <Fact label="Server" text={withVersion(call.server, call.serverVersion)} />
        <Fact label="Client" text={withVersion(call.client, call.clientVersion)} />
        <Fact label="Service" text={withVersion(call.service, call.serviceVersion)} />
        <Fact label="Environment" text={call.environment} filter="environment" />
        <Fact label="Host" text={call.host} filter="host" />
        <Fact label="Transport" text={call.transport} />
        <Fact label="MCP revision" text={call.protocolVersion} />
        <Fact label="Progress notes" text={detailOf(attributes, "progressCount")} />
        <Fact label="Link" text={detailOf(attributes, "linkInferred") ? "Inferred, not propagated" : null} />
        <Fact label="Received">
          <Timestamp iso={call.receivedAt} />
        </Fact>
        <Fact label="Call id" text={call.id} mono />
        <Fact label="Request id" text={call.requestId} mono />
        <Fact label="Session" text={call.session} mono />
        <Fact label="Task" text={detailOf(attributes, "task")} mono />
        <Fact label="Idempotency key" text={detailOf(attributes, "idempotencyKey")} mono />
        <Fact label="Trace" text={call.traceId} filter="traceId" mono />
        <Fact label="Span" text={call.spanId} mono />
        <Fact label="Ingest key" text={call.ingestKeyId} mono />
        <Fact label="Mask key" text={call.maskKeyId} mono />
      </Facts>
    </Section>
  );
}
