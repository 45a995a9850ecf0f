import type { IngestKey, IssuedIngestKey } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { post } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { Action } from "../ui/dialog.tsx";
import { Panel } from "../ui/sections.tsx";
import { Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import {
  CREATED,
  CredentialFields,
  credentialIn,
  NAME,
  revokeColumn,
  Secret,
  VALIDITY,
} from "./credentials.tsx";

const PATH = "ingest-keys";
const REVOKE = revokeColumn(
  PATH,
  "key",
  "Producers that send with it are refused at once. The records that it has sent stay.",
);

export function IngestKeysPanel(): ReactNode {
  const query = useAnswer<{ ingestKeys: IngestKey[] }>(PATH);
  return (
    <Panel
      title="Ingest keys"
      about="A producer sends records to this workspace with an ingest key. The key reads nothing, and each record names the key that sent it."
      actions={
        <Action
          label="Create a key"
          icon="plus"
          look="primary"
          title="New ingest key"
          confirm="Create the key"
          onSubmit={(form) => post<IssuedIngestKey>(PATH, credentialIn(form))}
          result={({ secret, maskKey }) => (
            <Secret settings={{ TOOLTRAIL_INGEST_KEY: secret, TOOLTRAIL_MASK_KEY: maskKey }}>
              Set these where the instrumented server or client runs:
            </Secret>
          )}
        >
          <CredentialFields hint="Such as the service that will use it." />
        </Action>
      }
    >
      <Loaded query={query} what="the keys">
        {({ ingestKeys }) => (
          <Table
            label="Ingest keys"
            rows={ingestKeys}
            keyOf={({ id }) => id}
            empty="This workspace has no ingest key, so nothing can send to it."
            columns={[NAME, CREATED, VALIDITY, REVOKE]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
