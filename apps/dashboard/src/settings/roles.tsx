import { EVERY_WORKSPACE } from "@tooltrail/record";
import type { GroupRole } from "@tooltrail/record/api";
import type { ReactNode } from "react";
import { post, remove } from "../api/client.ts";
import { useAnswer } from "../api/use-answer.ts";
import { useSignedIn } from "../shell/session.ts";
import { ROLE_TERMS } from "../text/wording.ts";
import { Action } from "../ui/dialog.tsx";
import { Choices, FieldPair, InputField, SelectField, typed } from "../ui/fields.tsx";
import { Name, Recorded } from "../ui/recorded.tsx";
import { Panel } from "../ui/sections.tsx";
import { Loaded, Notice } from "../ui/states.tsx";
import { Table } from "../ui/table.tsx";

const PATH = "group-roles";

export function GroupRolesPanel(): ReactNode {
  const { workspace: current, workspaces, oidc } = useSignedIn();
  const query = useAnswer<{ groupRoles: GroupRole[] }>(PATH);
  return (
    <Panel
      title="Roles of groups"
      about="People who use single sign-on get their roles from their groups at the identity provider."
      actions={
        <Action
          label="Give a group a role"
          icon="plus"
          look="primary"
          title="Give a group a role"
          confirm="Give the role"
          onSubmit={(form) =>
            post(PATH, {
              group: typed(form, "group"),
              role: typed(form, "role"),
              workspace: typed(form, "workspace"),
            })
          }
        >
          <FieldPair>
            <InputField
              label="Group"
              name="group"
              required
              maxLength={256}
              hint="Exactly as the provider names it."
            />
            <SelectField label="In workspace" name="workspace" defaultValue={current}>
              {workspaces.map((name) => (
                <option key={name}>{name}</option>
              ))}
              <option value={EVERY_WORKSPACE}>Every workspace</option>
            </SelectField>
          </FieldPair>
          <Choices legend="Role" name="role" choices={ROLE_TERMS} first="viewer" />
        </Action>
      }
    >
      {!oidc && (
        <Notice tone="info">
          Single sign-on is not set up on this collector, so these roles reach nobody yet.
        </Notice>
      )}
      <Loaded query={query} what="the roles">
        {({ groupRoles }) => (
          <Table
            label="Roles of groups"
            rows={groupRoles}
            keyOf={({ id }) => id}
            empty="No group has a role."
            columns={[
              { heading: "Group", cell: ({ group }) => <Name text={group} /> },
              { heading: "Role", widthPx: 120, cell: ({ role }) => ROLE_TERMS[role].label },
              {
                heading: "Workspace",
                widthPx: 180,
                cell: (grant) => (
                  <Name text={grant.workspace === EVERY_WORKSPACE ? "Every workspace" : grant.workspace} />
                ),
              },
              {
                heading: "Remove",
                kind: "actions",
                widthPx: 170,
                cell: (grant) =>
                  grant.configured ? (
                    <span className="muted">In the collector's settings</span>
                  ) : (
                    <Remove grant={grant} />
                  ),
              },
            ]}
          />
        )}
      </Loaded>
    </Panel>
  );
}

function Remove({ grant: { id, group, role, workspace } }: { grant: GroupRole }): ReactNode {
  return (
    <Action
      label="Remove"
      of={`${role} from ${group}`}
      title="Remove this role?"
      confirm="Remove the role"
      destructive
      onSubmit={() => remove(PATH, id)}
    >
      <p>
        Members of{" "}
        <b>
          <Recorded text={group} linkMasks={false} />
        </b>{" "}
        lose the {role} role in {workspace === EVERY_WORKSPACE ? "every workspace" : workspace}, unless
        another group gives it to them. That includes you, if you are one.
      </p>
    </Action>
  );
}

export function RolesPanel(): ReactNode {
  return (
    <Panel
      title="What each role may do"
      about="The printed link and the admin token administer every workspace."
    >
      <Table
        label="Roles"
        rows={Object.values(ROLE_TERMS)}
        keyOf={({ label }) => label}
        columns={[
          { heading: "Role", widthPx: 140, cell: ({ label }) => label },
          { heading: "Rights", cell: ({ meaning }) => meaning },
        ]}
      />
    </Panel>
  );
}
