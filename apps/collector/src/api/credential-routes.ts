import { randomBytes } from "node:crypto";
import { formatIngestKey } from "@tooltrail/record";
import {
  type ApiToken,
  apiTokenListSchema,
  apiTokenSchema,
  type IngestKey,
  ingestKeyListSchema,
  ingestKeySchema,
  issuedApiTokenSchema,
  issuedIngestKeySchema,
  type NewIngestKey,
  newApiTokenSchema,
  newIngestKeySchema,
} from "@tooltrail/record/api";
import { z } from "zod";
import { type Access, API_TOKEN_PREFIX } from "../access/access.ts";
import { type ChangeOf, digestOf } from "../access/changes.ts";
import type { Credential } from "../access/directory.ts";
import { madeBy, type Principal } from "../access/principal.ts";
import { Problem } from "./problem.ts";
import { type Route, route } from "./route.ts";

const DAY_MS = 24 * 3600_000;
const KEYS = "/api/v1/ingest-keys";
const TOKENS = "/api/v1/tokens";
const guard = { role: "administrator", withoutTrail: true } as const;
const params = z.object({ id: z.string() });

const newSecret = (): string => randomBytes(32).toString("base64url");

function newCredential(
  principal: Principal,
  secret: string,
  { name, lifetimeDays }: NewIngestKey,
): Omit<ChangeOf<"ingest_key_issued">, "type"> {
  return {
    ...madeBy(principal, principal.workspace),
    id: randomBytes(6).toString("hex"),
    name,
    digest: digestOf(secret),
    expiresAt: lifetimeDays ? new Date(Date.now() + lifetimeDays * DAY_MS).toISOString() : null,
  };
}

/** Ingest keys and API tokens. The record of each change is the change itself. */
export function credentialRoutes({ directory, changes }: Access): Route[] {
  const present = ({ id, name, workspace, byName, at, expiresAt }: Credential): Omit<ApiToken, "role"> => ({
    id,
    name,
    workspace,
    createdBy: byName ?? null,
    createdAt: at ?? null,
    expiresAt,
    revokedAt: directory.ended.get(id) ?? null,
  });
  const presentKey = (key: Credential): IngestKey => ({ ...present(key), configured: key.at === undefined });
  const presentToken = (token: ChangeOf<"token_issued">): ApiToken => ({
    ...present(token),
    role: token.role,
  });

  function list<Kind extends Credential>(all: Map<string, Kind>, { workspace }: Principal): Kind[] {
    const own = [...all.values()].filter((each) => each.workspace === workspace);
    return own.sort((a, b) => (b.at ?? "").localeCompare(a.at ?? ""));
  }

  async function revoke<Kind extends Credential>(
    all: Map<string, Kind>,
    principal: Principal,
    id: string,
  ): Promise<Kind> {
    const found = list(all, principal).find((each) => each.id === id);
    if (!found) throw new Problem(404, "No key or token in this workspace has this id.");
    if (!directory.ended.has(id))
      await changes.commit({ type: "revoked", id, ...madeBy(principal, found.workspace) });
    return found;
  }

  return [
    route(
      { method: "GET", path: KEYS, summary: "The ingest keys", ...guard, response: ingestKeyListSchema },
      async ({ principal }) => ({ ingestKeys: list(directory.ingestKeys, principal).map(presentKey) }),
    ),
    route(
      {
        method: "POST",
        path: KEYS,
        summary: "Issues an ingest key, with the workspace's mask key",
        ...guard,
        body: newIngestKeySchema,
        response: issuedIngestKeySchema,
      },
      async ({ principal, body }) => {
        const tenant = directory.workspaces.get(principal.workspace);
        if (!tenant) throw new Problem(404, "No workspace has this name.");
        const secret = formatIngestKey(principal.workspace, newSecret());
        const key = newCredential(principal, secret, body);
        await changes.commit({ type: "ingest_key_issued", ...key });
        return { ...presentKey(key), secret, maskKey: tenant.maskKey };
      },
    ),
    route(
      {
        method: "DELETE",
        path: `${KEYS}/{id}`,
        summary: "Revokes an ingest key",
        ...guard,
        params,
        response: ingestKeySchema,
      },
      async ({ principal, params: { id } }) => presentKey(await revoke(directory.ingestKeys, principal, id)),
    ),
    route(
      { method: "GET", path: TOKENS, summary: "The API tokens", ...guard, response: apiTokenListSchema },
      async ({ principal }) => ({ tokens: list(directory.tokens, principal).map(presentToken) }),
    ),
    route(
      {
        method: "POST",
        path: TOKENS,
        summary: "Issues an API token",
        ...guard,
        body: newApiTokenSchema,
        response: issuedApiTokenSchema,
      },
      async ({ principal, body }) => {
        if (principal.tokenId)
          throw new Problem(
            409,
            "An API token cannot make another, which would outlive it. Sign in, or use the admin token.",
          );
        const secret = API_TOKEN_PREFIX + newSecret();
        const token = {
          type: "token_issued" as const,
          ...newCredential(principal, secret, body),
          role: body.role,
        };
        await changes.commit(token);
        return { ...presentToken(token), secret };
      },
    ),
    route(
      {
        method: "DELETE",
        path: `${TOKENS}/{id}`,
        summary: "Revokes an API token, and ends its sessions",
        ...guard,
        params,
        response: apiTokenSchema,
      },
      async ({ principal, params: { id } }) => presentToken(await revoke(directory.tokens, principal, id)),
    ),
  ];
}
