import type { Hold, NewHold } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { post, remove } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { useHasRole } from "../shell/session.ts";
import { parseWallClock } from "../text/format.ts";
import { Action } from "../ui/dialog.tsx";
import { FieldPair, InputField, typed } from "../ui/fields.tsx";
import { Name, Recorded } from "../ui/recorded.tsx";
import { Panel } from "../ui/sections.tsx";
import { Loaded } from "../ui/states.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { CellTime, Timestamp, useZone } from "../ui/time.tsx";

const PATH = "audit/holds";

const COLUMNS: Column<Hold>[] = [
  { heading: "Reason", cell: ({ reason }) => <Recorded text={reason} /> },
  { heading: "Covers", cell: (hold) => <Conditions hold={hold} /> },
  {
    heading: "Placed",
    kind: "time",
    widthPx: 160,
    cell: ({ placedAt, placedBy }) => (
      <>
        <CellTime iso={placedAt} /> <Name text={`by ${placedBy}`} className="muted" />
      </>
    ),
  },
];

const RELEASE: Column<Hold> = {
  heading: "Release",
  kind: "actions",
  widthPx: 96,
  cell: ({ id, reason }) => (
    <Action
      label="Release"
      of={reason}
      title="Release this hold?"
      confirm="Release the hold"
      destructive
      onSubmit={() => remove(PATH, id)}
    >
      <b>
        <Recorded text={reason} linkMasks={false} />
      </b>
      <p>
        Its records can then be erased. Those past the retention period are deleted for good, unless another
        hold covers them.
      </p>
    </Action>
  ),
};

export function HoldsPanel(): ReactNode {
  const query = useAnswer<{ holds: Hold[] }>(PATH);
  const administers = useHasRole("administrator");
  return (
    <Panel
      title="Legal holds"
      about="Neither retention nor erasure removes a record while a hold covers it. Placing and releasing a hold are put on record."
      actions={administers && <PlaceHold />}
    >
      <Loaded query={query} what="the holds">
        {({ holds }) => (
          <Table
            label="Legal holds"
            rows={holds}
            keyOf={({ id }) => id}
            empty="No hold is in force."
            columns={administers ? [...COLUMNS, RELEASE] : COLUMNS}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Conditions({ hold: { user, service, from, to } }: { hold: Hold }): ReactNode {
  if (!(user || service || from || to)) return "Every record of this workspace";
  return Object.entries({
    User: user && <Recorded text={user} />,
    Service: service && <Recorded text={service} />,
    From: from && <Timestamp iso={from} to="minute" />,
    To: to && <Timestamp iso={to} to="minute" />,
  }).map(
    ([label, value]) =>
      value && (
        <span key={label}>
          <span className="muted">{label}</span> {value}
        </span>
      ),
  );
}

function PlaceHold(): ReactNode {
  const zone = useZone();
  function holdIn(form: FormData): NewHold {
    const time = (name: string): string | undefined =>
      typed(form, name) ? parseWallClock(typed(form, name), zone).toISOString() : undefined;
    return {
      reason: typed(form, "reason"),
      user: typed(form, "user") || undefined,
      service: typed(form, "service") || undefined,
      from: time("from"),
      to: time("to"),
    };
  }
  const inZone = zone === "utc" ? "(UTC)" : "(local time)";
  return (
    <Action
      label="Place a hold"
      icon="plus"
      look="primary"
      title="Place a legal hold"
      confirm="Place the hold"
      onSubmit={(form) => post(PATH, holdIn(form))}
    >
      <InputField
        label="Reason"
        name="reason"
        required
        maxLength={500}
        hint="Such as a case number. It stays on record."
      />
      <p className="muted">
        It covers the records that meet all the conditions that you fill in. With none, it covers the whole
        workspace.
      </p>
      <FieldPair>
        <InputField label="User id" name="user" maxLength={1024} />
        <InputField label="Service" name="service" maxLength={1024} />
        <InputField label={`From ${inZone}`} name="from" type="datetime-local" max="9999-12-31T00:00" />
        <InputField label={`To ${inZone}`} name="to" type="datetime-local" max="9999-12-31T00:00" />
      </FieldPair>
    </Action>
  );
}
