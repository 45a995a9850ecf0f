import type { UseQueryResult } from "@tanstack/react-query";
import type { Erasure } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { post, remove } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { useHasRole } from "../shell/session.ts";
import { formatCount } from "../text/format.ts";
import type { Tone } from "../text/wording.ts";
import { Tag } from "../ui/badges.tsx";
import { Action } from "../ui/dialog.tsx";
import { Name, Recorded } from "../ui/recorded.tsx";
import { Panel } from "../ui/sections.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { CellTime } from "../ui/time.tsx";

const PATH = "audit/erasures";
const REFRESH_MS = 3000;

const STATES: Record<Erasure["state"], { label: string; tone: Tone }> = {
  awaiting_consent: { label: "Awaits consent", tone: "warn" },
  withdrawn: { label: "Withdrawn", tone: "plain" },
  erasing: { label: "Erasing", tone: "info" },
  erased: { label: "Erased", tone: "good" },
};

const COLUMNS: Column<Erasure>[] = [
  {
    heading: "Requested",
    kind: "time",
    widthPx: 146,
    cell: ({ requestedAt, requestedBy }) => (
      <>
        <CellTime iso={requestedAt} /> <Name text={`by ${requestedBy}`} className="muted" />
      </>
    ),
  },
  { heading: "Reference", cell: ({ reference }) => <Recorded text={reference ?? "—"} /> },
  { heading: "Records", kind: "number", widthPx: 80, cell: ({ records }) => formatCount(records) },
  {
    heading: "State",
    widthPx: 140,
    cell: ({ state, consentedBy }) => (
      <>
        <Tag tone={STATES[state].tone}>{STATES[state].label}</Tag>
        {consentedBy && <Name text={`consent: ${consentedBy}`} className="muted" />}
      </>
    ),
  },
];

const awaitsConsent = ({ state }: Erasure): boolean => state === "awaiting_consent";

const DECIDE: Column<Erasure> = {
  heading: "Decide",
  kind: "actions",
  widthPx: 184,
  cell: (erasure) => awaitsConsent(erasure) && <Decide erasure={erasure} />,
};

export function useErasures(): UseQueryResult<{ erasures: Erasure[] }> {
  return useAnswer<{ erasures: Erasure[] }>(
    PATH,
    ({ erasures }) => erasures.some((each) => awaitsConsent(each) || each.state === "erasing") && REFRESH_MS,
  );
}

export function ErasuresPanel(): ReactNode {
  const administers = useHasRole("administrator");
  const query = useErasures();
  return (
    <Panel
      title="Erasures"
      about="Where a workspace has two administrators, one requests an erasure and the other consents."
    >
      <Loaded query={query} what="the erasures">
        {({ erasures }) => (
          <Table
            label="Erasures"
            rows={erasures}
            keyOf={({ id }) => id}
            empty="No erasure has been requested."
            columns={administers && erasures.some(awaitsConsent) ? [...COLUMNS, DECIDE] : COLUMNS}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Decide({ erasure: { id, records, reference, requestedBy } }: { erasure: Erasure }): ReactNode {
  const count = formatCount(records, "record");
  const request = (
    <p>
      Requested by{" "}
      <Recorded
        text={`${requestedBy}, ${reference ? `with the reference ${reference}` : "without a reference"}`}
      />
      .
    </p>
  );
  return (
    <>
      <Action
        label="Withdraw"
        title="Withdraw this request?"
        confirm="Withdraw the request"
        onSubmit={() => remove(PATH, id)}
      >
        {request}
        <p>Nothing is erased. The request stays on record.</p>
      </Action>
      <Action
        label="Consent"
        title={`Consent to erasing ${count}?`}
        confirm={`Erase ${count}`}
        destructive
        onSubmit={() => post(`${PATH}/${encodeURIComponent(id)}/consent`, {})}
      >
        {request}
        <p>
          The request does not say whose records they are, so ask if you do not know. They are erased at once,
          and this cannot be undone. Nobody can consent to their own request.
        </p>
      </Action>
    </>
  );
}
