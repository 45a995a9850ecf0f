import { ACCESS_ROLES, type AccessRole, EVERY_WORKSPACE, type Session } from "@tooltrail/record/api";
import type { Directory } from "./directory.ts";
import type { Holder } from "./sessions.ts";

/** Who makes a request, and what they may do in the workspace that it is for. */
export interface Principal {
  /** The person who answers for it. An API token has its maker's, so it is never a second person. */
  id: string;
  /** For people to read. */
  name: string;
  method: Session["method"];
  tokenId?: string;
  workspace: string;
  /** In that workspace, with those that they include. */
  roles: readonly AccessRole[];
  /** Those that they have in every workspace. */
  rolesEverywhere: readonly AccessRole[];
  /** An administrator of every workspace, and so of what they share. */
  administersAll: boolean;
  /** All in which they have a role, the default first. */
  workspaces: readonly string[];
}

type Grant = { role: AccessRole; workspace: string };
type Person = Pick<Principal, "id" | "name" | "tokenId"> & { grants: readonly Grant[] };

function personOf(holder: Holder, directory: Directory): Person | undefined {
  if (holder.method === "oidc")
    return { id: `oidc:${holder.subject}`, name: holder.name, grants: directory.grantsOf(holder.groups) };
  if (holder.method !== "api_token") {
    const grants: Grant[] = [{ role: "administrator", workspace: EVERY_WORKSPACE }];
    return { id: "admin-token", name: "Admin token", grants };
  }
  const token = directory.tokens.get(holder.digest);
  if (!token || !directory.isInForce(token)) return undefined;
  return {
    id: token.by,
    name: `Token "${token.name}" of ${token.byName}`,
    tokenId: token.id,
    grants: [token],
  };
}

function rolesIn(grants: readonly Grant[], workspace: string): AccessRole[] {
  const held = grants.filter((grant) => [workspace, EVERY_WORKSPACE].includes(grant.workspace));
  return ACCESS_ROLES.filter((role) =>
    held.some((grant) => role === "viewer" || grant.role === role || grant.role === "administrator"),
  );
}

/** Undefined for one who has no role anywhere. In a workspace that is not theirs they have no `roles`. */
export function principalOf(holder: Holder, directory: Directory, wanted?: string): Principal | undefined {
  const found = personOf(holder, directory);
  if (!found) return undefined;
  const { grants, ...person } = found;
  const workspaces = [...directory.workspaces.keys()].filter((name) => rolesIn(grants, name).length > 0);
  if (workspaces[0] === undefined) return undefined;
  const workspace = wanted ?? workspaces[0];
  const rolesEverywhere = rolesIn(grants, EVERY_WORKSPACE);
  return {
    ...person,
    method: holder.method,
    workspace,
    roles: workspaces.includes(workspace) ? rolesIn(grants, workspace) : [],
    rolesEverywhere,
    administersAll: rolesEverywhere.includes("administrator"),
    workspaces,
  };
}

/** The members that say who made a change, and when. */
export function madeBy(
  { id, name }: Principal,
  workspace: string,
): { workspace: string; by: string; byName: string; at: string } {
  return { workspace, by: id, byName: name, at: new Date().toISOString() };
}
