import type { ApiToken, IssuedApiToken } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { post } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { useSignedIn } from "../shell/session.ts";
import { ROLE_TERMS } from "../text/wording.ts";
import { Action } from "../ui/dialog.tsx";
import { Choices, typed } from "../ui/fields.tsx";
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

const PATH = "tokens";
const REVOKE = revokeColumn(PATH, "token", "Whatever uses it is refused at once.");

export function TokensPanel(): ReactNode {
  const query = useAnswer<{ tokens: ApiToken[] }>(PATH);
  // It would outlive the token that made it.
  const mayCreate = useSignedIn().method !== "api_token";
  return (
    <Panel
      title="API tokens"
      about="A token lets a script or the command line use this workspace, in one role. What it does is put on record as its maker's doing."
      actions={
        mayCreate && (
          <Action
            label="Create a token"
            icon="plus"
            look="primary"
            title="New API token"
            confirm="Create the token"
            onSubmit={(form) =>
              post<IssuedApiToken>(PATH, { ...credentialIn(form), role: typed(form, "role") })
            }
            result={({ secret }) => (
              <Secret settings={{ TOOLTRAIL_TOKEN: secret }}>
                Set these for the <code>tooltrail</code> command, or send the token to the API as{" "}
                <code>Authorization: Bearer …</code>
              </Secret>
            )}
          >
            <CredentialFields hint="Such as the job that will use it." />
            <Choices legend="Role" name="role" choices={ROLE_TERMS} first="viewer" />
          </Action>
        )
      }
    >
      <Loaded query={query} what="the tokens">
        {({ tokens }) => (
          <Table<ApiToken>
            label="API tokens"
            rows={tokens}
            keyOf={({ id }) => id}
            empty="This workspace has no API token."
            columns={[
              NAME,
              { heading: "Role", widthPx: 110, cell: ({ role }) => ROLE_TERMS[role].label },
              CREATED,
              VALIDITY,
              REVOKE,
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
