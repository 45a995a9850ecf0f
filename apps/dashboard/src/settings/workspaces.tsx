import type { Workspace } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { post } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { useSignedIn } from "../shell/session.ts";
import { Tag } from "../ui/badges.tsx";
import { Action } from "../ui/dialog.tsx";
import { InputField, typed } from "../ui/fields.tsx";
import { Name } from "../ui/recorded.tsx";
import { Panel } from "../ui/sections.tsx";
import { Loaded } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";
import { CREATED } from "./credentials.tsx";

const PATH = "workspaces";
const NAME_RULE = "Up to 40 lowercase letters, digits and hyphens.";

export function WorkspacesPanel(): ReactNode {
  const { workspace: current, administersAll } = useSignedIn();
  const query = useAnswer<{ workspaces: Workspace[] }>(PATH);
  return (
    <Panel
      title="Workspaces"
      about="Each workspace has its own records, keys, tokens and mask key, so a masked value cannot be matched from one to another."
      actions={
        administersAll && (
          <Action
            label="Create a workspace"
            icon="plus"
            look="primary"
            title="New workspace"
            confirm="Create the workspace"
            onSubmit={(form) => post(PATH, { name: typed(form, "name") })}
          >
            <InputField
              label="Name"
              name="name"
              required
              pattern="\s*[a-z0-9\-]{1,40}\s*"
              title={NAME_RULE}
              hint={`${NAME_RULE} A workspace cannot be renamed or deleted.`}
            />
          </Action>
        )
      }
    >
      <Loaded query={query} what="the workspaces">
        {({ workspaces }) => (
          <Table<Workspace>
            label="Workspaces"
            rows={workspaces}
            keyOf={({ name }) => name}
            columns={[
              { heading: "Name", cell: ({ name }) => <Name text={name} /> },
              { heading: "Mask key id", widthPx: 160, cell: ({ maskKeyId }) => <code>{maskKeyId}</code> },
              CREATED,
              {
                heading: "Open",
                kind: "actions",
                widthPx: 92,
                cell: ({ name }) =>
                  name === current ? (
                    <Tag tone="info">Current</Tag>
                  ) : (
                    <a
                      href={`/settings/?${new URLSearchParams({ workspace: name })}`}
                      className="control"
                      aria-label={`Open ${name}`}
                    >
                      Open
                    </a>
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}
