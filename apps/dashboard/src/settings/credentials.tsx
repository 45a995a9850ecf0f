/** What ingest keys and API tokens have in common. */
import type { ApiToken, NewIngestKey } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { remove } from "../api/client.ts";
import { Tag } from "../ui/badges.tsx";
import { CodeBlock } from "../ui/code.tsx";
import { Action } from "../ui/dialog.tsx";
import { FieldPair, InputField, SelectField, typed } from "../ui/fields.tsx";
import { Name, Recorded } from "../ui/recorded.tsx";
import { Notice } from "../ui/states.tsx";
import type { Column } from "../ui/table.tsx";
import { CellTime } from "../ui/time.tsx";
import { exportLines } from "./export-lines.ts";

type Credential = Omit<ApiToken, "role">;

const hasExpired = ({ expiresAt }: Credential): boolean =>
  expiresAt !== null && Date.parse(expiresAt) <= Date.now();

export const NAME: Column<Credential> = {
  heading: "Name",
  cell: ({ name, id }) => (
    <>
      <Name text={name} /> <Name text={id} className="muted mono" />
    </>
  ),
};

export const CREATED: Column<Pick<Credential, "createdAt" | "createdBy">> = {
  heading: "Created",
  kind: "time",
  widthPx: 160,
  cell: ({ createdAt, createdBy }) =>
    createdAt ? (
      <>
        <CellTime iso={createdAt} /> <Name text={`by ${createdBy}`} className="muted" />
      </>
    ) : (
      <span className="muted">In the collector's settings</span>
    ),
};

export const VALIDITY: Column<Credential> = {
  heading: "Valid until",
  kind: "time",
  widthPx: 160,
  cell(credential) {
    const { revokedAt, expiresAt } = credential;
    const ended = revokedAt ? "Revoked" : hasExpired(credential) && "Expired";
    const endsAt = revokedAt ?? expiresAt;
    return (
      <>
        {endsAt ? <CellTime iso={endsAt} /> : "No end"}
        {ended && <Tag tone="warn">{ended}</Tag>}
      </>
    );
  },
};

export function revokeColumn(path: string, noun: string, consequence: string): Column<Credential> {
  return {
    heading: "Revoke",
    kind: "actions",
    widthPx: 92,
    cell: (credential) =>
      !credential.revokedAt &&
      !hasExpired(credential) && (
        <Action
          label="Revoke"
          of={credential.name}
          title={`Revoke this ${noun}?`}
          confirm={`Revoke the ${noun}`}
          destructive
          onSubmit={() => remove(path, credential.id)}
        >
          <b>
            <Recorded text={credential.name} linkMasks={false} />
          </b>
          <p>{consequence} This cannot be undone.</p>
        </Action>
      ),
  };
}

export function CredentialFields({ hint }: { hint: string }): ReactNode {
  return (
    <FieldPair>
      <InputField label="Name" name="name" required maxLength={100} hint={hint} />
      <SelectField label="Expires" name="lifetimeDays">
        <option value="">Never</option>
        <option value="7">In 7 days</option>
        <option value="30">In 30 days</option>
        <option value="90">In 90 days</option>
        <option value="365">In a year</option>
      </SelectField>
    </FieldPair>
  );
}

export function credentialIn(form: FormData): NewIngestKey {
  return { name: typed(form, "name"), lifetimeDays: Number(typed(form, "lifetimeDays")) || undefined };
}

export function Secret({
  settings,
  children,
}: {
  settings: Record<string, string>;
  children: ReactNode;
}): ReactNode {
  return (
    <>
      <Notice tone="warn" role="status">
        <b>Copy it now.</b> It is shown only this once.
      </Notice>
      <p>{children}</p>
      <CodeBlock text={exportLines({ TOOLTRAIL_URL: location.origin, ...settings })} what="the lines" />
    </>
  );
}
