import type { NewVerification, Verdict, Verification } from "@tooltrail/record/api";
import { type ReactNode, useState } from "react";
import { post } from "../api/client.ts";
import { useAnswer, useChange } from "../api/use-answer.ts";
import { formatCount } from "../text/format.ts";
import { Tag } from "../ui/badges.tsx";
import { Action } from "../ui/dialog.tsx";
import { InputField } from "../ui/fields.tsx";
import { Recorded } from "../ui/recorded.tsx";
import { Conclusion, Figures, Limits, Panel } from "../ui/sections.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Timestamp } from "../ui/time.tsx";
import { caveatsOf, formatRange, namesRecords, PROBLEM_LABELS, placeOf, totalOf } from "./verdict.ts";

const PATH = "audit/verification";
const PROGRESS_MS = 500;

async function textOf(file: File): Promise<string> {
  const bytes = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Check that it is the right file, and save it as UTF-8.`);
  }
}

async function heldIn(form: FormData): Promise<NewVerification> {
  const notes = (form.getAll("notes") as File[]).filter(({ name }) => name);
  return {
    key: (await textOf(form.get("key") as File)).trim(),
    notes: await Promise.all(notes.map(async (file) => ({ text: await textOf(file), source: file.name }))),
  };
}

export function VerificationPanel(): ReactNode {
  // One that used the auditor's own files is found only by its id.
  const [ownId, setOwnId] = useState<string | null>(null);
  const query = useAnswer<Verification>(
    ownId ? `${PATH}?${new URLSearchParams({ id: ownId })}` : PATH,
    ({ state }) => state === "running" && PROGRESS_MS,
  );
  const start = useChange(() => post(PATH, {}).then(() => setOwnId(null)));
  const running = start.isPending || query.data?.state === "running";
  return (
    <Panel
      title="Verification"
      about="Hashes every stored record again, in all workspaces, and compares the result with the signed checkpoints."
      actions={
        <>
          <Action
            label="Verify with my copies"
            title="Verify with your own copies"
            confirm="Verify"
            onSubmit={async (form) => setOwnId((await post<Verification>(PATH, await heldIn(form))).id)}
          >
            <p className="muted">
              Files that you downloaded earlier and kept elsewhere also catch a trail that was rebuilt under
              another key, or rolled back together with its checkpoints.
            </p>
            <InputField label="Public key" name="key" type="file" required />
            <InputField
              label="Checkpoints"
              name="notes"
              type="file"
              multiple
              hint="Optional; one or several."
            />
          </Action>
          <button type="button" className="control primary" disabled={running} onClick={() => start.mutate()}>
            Verify now
          </button>
        </>
      }
    >
      {start.error && (
        <Notice tone="bad" role="alert">
          The verification did not start. {start.error.message}
        </Notice>
      )}
      <Loaded query={query} what="the verification">
        {(verification) => <Result verification={verification} own={ownId !== null} />}
      </Loaded>
      <Limits
        of="an intact trail"
        shows={[
          "No signed record was changed, added or reordered since it was signed.",
          "None was removed, except by an erasure or retention that is itself on record.",
        ]}
        cannot={[
          "That every call was recorded, or that a producer told the truth. Completeness shows what never arrived.",
          "That the signing key was not stolen.",
          "That this collector is honest, since it checks itself. For that, export a bundle and verify it elsewhere.",
        ]}
      />
    </Panel>
  );
}

function Result({ verification, own }: { verification: Verification; own: boolean }): ReactNode {
  const { state, checked, total, verdict, error, endedAt } = verification;
  if (state === "running") {
    return (
      <Conclusion tone="info" icon="clock" title="Verifying…">
        <progress aria-label="Records checked" value={total > 0 ? checked : undefined} max={total || 1} />
        <p aria-live="off">
          {formatCount(checked)} of {formatCount(total, "record")} checked.
          {!own && " It goes on if you leave this page."}
        </p>
      </Conclusion>
    );
  }
  if (state === "failed") {
    return (
      <Conclusion tone="warn" icon="alert" title="No verdict: the verification could not finish">
        <Recorded text={error ?? ""} />
      </Conclusion>
    );
  }
  if (!verdict) {
    return (
      <Conclusion tone="plain" icon="question" title="Not verified yet">
        No verification has run since this collector started.
      </Conclusion>
    );
  }
  const basis = (
    <p className="muted">
      Checked {endedAt && <Timestamp iso={endedAt} to="second" />} against{" "}
      {own ? "your" : "the collector's own"} key, <code>{verdict.key.split("+", 2).join("+")}</code>
    </p>
  );
  return verdict.intact ? (
    <Intact verdict={verdict} basis={basis} />
  ) : (
    <Broken verdict={verdict} basis={basis} />
  );
}

interface VerdictProps {
  verdict: Verdict;
  basis: ReactNode;
}

function Intact({ verdict, basis }: VerdictProps): ReactNode {
  const caveats = caveatsOf(verdict);
  return (
    <>
      {totalOf(verdict, "signed") > 0 ? (
        <Conclusion tone="good" icon="shield" title="The trail is intact">
          <p>Every signed record that is stored matches the checkpoints.</p>
          {basis}
        </Conclusion>
      ) : (
        <Conclusion tone="plain" icon="question" title="Nothing to verify">
          <p>No record has been signed yet.</p>
          {basis}
        </Conclusion>
      )}
      <Figures
        figures={{
          "Records hashed": formatCount(totalOf(verdict, "records")),
          "Checkpoints compared": formatCount(totalOf(verdict, "checkpoints")),
          Erased: formatCount(totalOf(verdict, "erased")),
          Expired: formatCount(totalOf(verdict, "expired")),
        }}
      />
      {caveats.length > 0 && <Notice>{caveats.join(" ")}</Notice>}
    </>
  );
}

function Broken({ verdict: { findings }, basis }: VerdictProps): ReactNode {
  const first = findings.find(namesRecords) ?? findings[0];
  return (
    <>
      <Conclusion tone="bad" icon="alert" title="The trail does not verify">
        {first && (
          <p>
            {namesRecords(first) && (
              <>
                The first bad range is <b>{placeOf(first)}</b>.{" "}
              </>
            )}
            <Recorded text={first.message} />
          </p>
        )}
        {basis}
      </Conclusion>
      <Table
        label="Findings"
        rows={findings.map((finding, position) => ({ ...finding, position }))}
        keyOf={({ position }) => position}
        columns={[
          {
            heading: "Problem",
            widthPx: 180,
            cell: ({ problem }) => <Tag tone="bad">{PROBLEM_LABELS[problem]}</Tag>,
          },
          { heading: "Shard", widthPx: 60, cell: ({ shard }) => shard },
          {
            heading: "Records",
            widthPx: 180,
            cell: (finding) => (namesRecords(finding) ? formatRange(finding) : "—"),
          },
          { heading: "Details", cell: ({ message }) => <Recorded text={message} /> },
        ]}
      />
    </>
  );
}
