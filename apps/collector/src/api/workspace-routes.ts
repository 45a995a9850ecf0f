import { randomBytes } from "node:crypto";
import {
  EVERY_WORKSPACE,
  groupRoleListSchema,
  groupRoleSchema,
  newGroupRoleSchema,
  newWorkspaceSchema,
  type Workspace,
  workspaceListSchema,
  workspaceSchema,
} from "@tooltrail/record/api";
import { z } from "zod";
import type { Access } from "../access/access.ts";
import { madeBy } from "../access/principal.ts";
import { Problem } from "./problem.ts";
import { type Route, route } from "./route.ts";

const WORKSPACES = "/api/v1/workspaces";
const GROUP_ROLES = "/api/v1/group-roles";
const guard = { role: "administrator", everyWorkspace: true, withoutTrail: true } as const;

/** Workspaces, and the roles that groups have in them. The record of each change is the change itself. */
export function workspaceRoutes({ directory, changes }: Access): Route[] {
  function present(name: string): Workspace {
    const tenant = directory.workspaces.get(name);
    if (!tenant) throw new Problem(404, "No workspace has this name.");
    const { masker, created } = tenant;
    return {
      name,
      maskKeyId: masker.keyId,
      createdBy: created?.byName ?? null,
      createdAt: created?.at ?? null,
    };
  }

  return [
    route(
      {
        method: "GET",
        path: WORKSPACES,
        summary: "The caller's workspaces",
        role: "viewer",
        withoutTrail: true,
        response: workspaceListSchema,
      },
      async ({ principal }) => ({ workspaces: principal.workspaces.map(present) }),
    ),
    route(
      {
        method: "POST",
        path: WORKSPACES,
        summary: "Creates a workspace, with a mask key of its own",
        ...guard,
        body: newWorkspaceSchema,
        response: workspaceSchema,
      },
      async ({ principal, body: { name } }) => {
        if (directory.workspaces.has(name)) throw new Problem(409, "A workspace has this name already.");
        await changes.commit({ type: "workspace_created", ...madeBy(principal, name) });
        return present(name);
      },
    ),
    route(
      {
        method: "GET",
        path: GROUP_ROLES,
        summary: "The roles of the OIDC provider's groups",
        ...guard,
        response: groupRoleListSchema,
      },
      async () => ({ groupRoles: directory.groupRoles() }),
    ),
    route(
      {
        method: "POST",
        path: GROUP_ROLES,
        summary: "Gives a group a role",
        ...guard,
        body: newGroupRoleSchema,
        response: groupRoleSchema,
      },
      async ({ principal, body: { group, role, workspace } }) => {
        if (workspace !== EVERY_WORKSPACE) present(workspace);
        if (directory.grantsOf([group]).some((grant) => grant.role === role && grant.workspace === workspace))
          throw new Problem(409, "This group has this role already.");
        const id = randomBytes(6).toString("hex");
        await changes.commit({ type: "group_role_added", id, group, role, ...madeBy(principal, workspace) });
        return { id, group, role, workspace, configured: false };
      },
    ),
    route(
      {
        method: "DELETE",
        path: `${GROUP_ROLES}/{id}`,
        summary: "Takes a role from a group, also in open sessions",
        ...guard,
        params: z.object({ id: z.string() }),
      },
      async ({ principal, params: { id } }) => {
        const found = directory.groupRoles().find((each) => each.id === id);
        if (!found) throw new Problem(404, "No group role has this id.");
        if (found.configured)
          throw new Problem(409, "This role comes from the setting oidc.groupRoles. Remove it there.");
        await changes.commit({ type: "revoked", id, ...madeBy(principal, found.workspace) });
      },
    ),
  ];
}
