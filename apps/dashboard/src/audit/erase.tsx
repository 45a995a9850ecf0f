import type { Erasure, ErasurePreview, ErasureSubject, NewErasure } from "@tooltrail/record/api";
import { type ReactNode, useState } from "react";
import { post } from "../api/client.ts";
import { useChange } from "../api/use-answer.ts";
import { formatCount } from "../text/format.ts";
import { Action } from "../ui/dialog.tsx";
import { Choices, Form, InputField, typed } from "../ui/fields.tsx";
import { Name, Recorded } from "../ui/recorded.tsx";
import { Buttons, Conclusion, Panel } from "../ui/sections.tsx";
import { Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { Timestamp } from "../ui/time.tsx";
import { useErasures } from "./erasures.tsx";

const KINDS = {
  user: { label: "A person's records", meaning: "Those made on behalf of this user id." },
  value: { label: "Records that hold a value", meaning: "Such as an e-mail address, found by its token." },
};

export function ErasePanel(): ReactNode {
  const [orderedId, setOrderedId] = useState<string>();
  const ordered = useErasures().data?.erasures.find(({ id }) => id === orderedId);
  const preview = useChange(async (subject: ErasureSubject) => ({
    subject,
    found: await post<ErasurePreview>("audit/erasure-previews", subject),
  }));
  return (
    <Panel
      title="Erase records"
      about="Removes records from this workspace for good. The erasure is put on record without naming whom it concerned, and all other records still verify. Backups, exported files and Kafka keep their own copies."
    >
      <Form
        key={orderedId}
        busy={preview.isPending}
        error={preview.error}
        onChange={preview.reset}
        onSubmit={(form) =>
          preview.mutate({ kind: typed(form, "kind") as ErasureSubject["kind"], text: typed(form, "text") })
        }
        buttons={
          <button type="submit" className={preview.data ? "control" : "control primary"}>
            Preview
          </button>
        }
      >
        <Choices legend="What to erase" name="kind" choices={KINDS} first="user" />
        <InputField
          label="User id or value"
          name="text"
          required
          maxLength={1024}
          hint="It is not stored. A preview removes nothing."
        />
      </Form>
      {preview.data && (
        <Preview
          {...preview.data}
          onOrdered={(erasure) => {
            setOrderedId(erasure.id);
            preview.reset();
          }}
        />
      )}
      {ordered && ordered.state !== "withdrawn" && preview.isIdle && (
        <Notice tone={ordered.state === "erased" ? "good" : "info"} role="status">
          {ordered.state === "awaiting_consent" &&
            "Requested. Nothing is erased until another administrator consents, below."}
          {ordered.state === "erasing" && "The erasure is on record, and under way."}
          {ordered.state === "erased" && `Erased ${formatCount(ordered.records, "record")}.`}
        </Notice>
      )}
    </Panel>
  );
}

interface PreviewProps {
  subject: ErasureSubject;
  found: ErasurePreview;
  onOrdered: (erasure: Erasure) => void;
}

function Preview({ subject, found, onOrdered }: PreviewProps): ReactNode {
  const { records, held, firstAt, lastAt, groups, needsConsent, previewId, unsearchedMaskKeyIds } = found;
  const count = formatCount(records, "record");
  return (
    <>
      <Conclusion
        tone={records > 0 ? "warn" : "plain"}
        icon={records > 0 ? "alert" : "minus"}
        title={records > 0 ? `${count} would be erased` : "Nothing would be erased"}
      >
        {firstAt && lastAt && (
          <p>
            From <Timestamp iso={firstAt} to="minute" /> to <Timestamp iso={lastAt} to="minute" />.
          </p>
        )}
        {held > 0 && <p>A legal hold keeps {formatCount(held, "matching record")} from being erased.</p>}
        {found.citedPolicies > 0 && (
          <p>
            Kept as the text of a policy that stored calls cite: {formatCount(found.citedPolicies, "record")}.
          </p>
        )}
        {records + held + found.citedPolicies === 0 && <p>No record of this workspace matches.</p>}
      </Conclusion>
      {unsearchedMaskKeyIds.length > 0 && (
        <Notice tone="warn">
          Some records were masked under another key (<Recorded text={unsearchedMaskKeyIds.join(", ")} />
          ), so a masked value cannot be found in them.
        </Notice>
      )}
      <Table
        label="Records to erase"
        rows={groups}
        keyOf={({ service, kind }) => `${kind} ${service}`}
        columns={[
          { heading: "Service", cell: ({ service }) => <Name text={service || "—"} /> },
          { heading: "Kind", widthPx: 120, cell: ({ kind }) => kind },
          { heading: "Records", kind: "number", widthPx: 120, cell: (group) => formatCount(group.records) },
        ]}
      />
      {records > 0 && (
        <Buttons>
          <Action
            label={needsConsent ? "Request the erasure" : "Erase these records"}
            look="danger"
            title={`Erase ${count}?`}
            confirm={needsConsent ? "Ask for consent" : `Erase ${count}`}
            destructive
            onSubmit={(form) =>
              post<Erasure, NewErasure>("audit/erasures", {
                subject,
                previewId,
                reference: typed(form, "reference"),
              }).then(onOrdered)
            }
          >
            <p>
              The previewed records {subject.kind === "user" ? "of" : "that hold"}{" "}
              <b>
                <Recorded text={subject.text} linkMasks={false} />
              </b>{" "}
              are erased{needsConsent && " once another administrator consents"}. This cannot be undone.
            </p>
            <InputField
              label="Reference (optional)"
              name="reference"
              maxLength={200}
              hint={`Such as a ticket number. It is kept for ever, so it must not name the person.${needsConsent ? " It is all that tells the other administrator what this is about." : ""}`}
            />
          </Action>
          {needsConsent && <span className="muted">A second administrator must consent.</span>}
        </Buttons>
      )}
    </>
  );
}
