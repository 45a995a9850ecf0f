import { createMasker, type Masker } from "@tooltrail/masking";
import { workspaceOfIngestKey } from "@tooltrail/record";
import { EVERY_WORKSPACE, type GroupRole, type NewGroupRole } from "@tooltrail/record/api";
import { type Change, type ChangeOf, derive, digestOf } from "./changes.ts";

/** Someone who has not signed in for this long may have left, and is not waited for. */
const ADMINISTRATOR_REMEMBERED_MS = 90 * 24 * 3600_000;

interface DirectorySettings {
  accessKey?: string | undefined;
  ingestKey?: string | undefined;
  maskKey?: string | undefined;
  workspace?: string | undefined;
  groupRoles?: readonly NewGroupRole[] | undefined;
}

interface Tenant {
  maskKey: string;
  masker: Masker;
  /** Absent for a workspace that comes from the settings. */
  created?: ChangeOf<"workspace_created">;
}

export interface Credential {
  id: string;
  name: string;
  workspace: string;
  expiresAt: string | null;
  /** Absent for the ingest key in the settings. */
  byName?: string;
  at?: string;
}

/** The workspaces, keys, tokens and group roles: those in the settings, and the sum of all changes. */
export class Directory {
  readonly workspaces = new Map<string, Tenant>();
  /** Both by the digest of the secret. */
  readonly ingestKeys = new Map<string, Credential>();
  readonly tokens = new Map<string, ChangeOf<"token_issued">>();
  /** When each key, token, group role or session was ended, by its id. */
  readonly ended = new Map<string, string>();
  /** How each last signed in, by their id. */
  readonly administrators = new Map<string, ChangeOf<"administrator_seen">>();
  readonly #groupRoles = new Map<string, GroupRole>();
  readonly #accessKey: string | undefined;

  constructor({ accessKey, ingestKey, maskKey, workspace, groupRoles = [] }: DirectorySettings) {
    this.#accessKey = accessKey;
    const keyWorkspace = workspaceOfIngestKey(ingestKey ?? "");
    for (const name of [workspace, keyWorkspace])
      if (name && maskKey) this.workspaces.set(name, { maskKey, masker: createMasker({ key: maskKey }) });
    if (ingestKey && keyWorkspace) {
      const id = Buffer.from(digestOf(`ingest key id ${ingestKey}`), "base64url").toString("hex", 0, 6);
      const key = { id, name: "From the settings", workspace: keyWorkspace, expiresAt: null };
      this.ingestKeys.set(digestOf(ingestKey), key);
    }
    for (const [place, groupRole] of groupRoles.entries())
      this.#groupRoles.set(`setting-${place}`, { ...groupRole, id: `setting-${place}`, configured: true });
  }

  apply(change: Change): void {
    switch (change.type) {
      case "workspace_created": {
        if (!this.#accessKey || this.workspaces.has(change.workspace)) return;
        // Derived, so that it is stored nowhere.
        const maskKey = derive(this.#accessKey, `mask key ${change.workspace}`);
        const masker = createMasker({ key: maskKey });
        return void this.workspaces.set(change.workspace, { maskKey, masker, created: change });
      }
      case "ingest_key_issued":
        return void this.ingestKeys.set(change.digest, change);
      case "token_issued":
        return void this.tokens.set(change.digest, change);
      case "group_role_added": {
        const { id, group, role, workspace } = change;
        return void this.#groupRoles.set(id, { id, group, role, workspace, configured: false });
      }
      case "administrator_seen":
        if (change.at > (this.administrators.get(change.by)?.at ?? ""))
          this.administrators.set(change.by, change);
        return;
      default:
        this.ended.set(change.id, change.at);
    }
  }

  isInForce({ id, expiresAt }: Credential): boolean {
    return !this.ended.has(id) && (expiresAt === null || Date.parse(expiresAt) > Date.now());
  }

  groupRoles(): GroupRole[] {
    return [...this.#groupRoles.values()].filter(({ id }) => !this.ended.has(id));
  }

  grantsOf(groups: readonly string[]): GroupRole[] {
    return this.groupRoles().filter(({ group }) => groups.includes(group));
  }

  hasAdministratorBesides(personId: string, workspace: string): boolean {
    return [...this.administrators.values()].some(
      ({ by, at, groups }) =>
        by !== personId &&
        Date.now() - Date.parse(at) < ADMINISTRATOR_REMEMBERED_MS &&
        this.grantsOf(groups).some(
          (grant) => grant.role === "administrator" && [workspace, EVERY_WORKSPACE].includes(grant.workspace),
        ),
    );
  }
}
