import { z } from "zod";
import { ACCESS_ROLES, EVERY_WORKSPACE } from "../vocabulary.ts";

export { ACCESS_ROLES, type AccessRole, EVERY_WORKSPACE } from "../vocabulary.ts";

const time = z.iso.datetime();
const role = z.enum(ACCESS_ROLES);
const label = z
  .string()
  .trim()
  .min(1)
  .max(100)
  .refine((text) => !/\p{Cc}/u.test(text), "expected one line of text");
const workspaceName = z
  .string()
  .regex(/^[a-z0-9-]{1,40}$/, "expected up to 40 lowercase letters, digits and hyphens");

/** `GET /api/v1/sign-in`, which needs no credentials */
export const signInOptionsSchema = z.object({
  oidc: z
    .object({ startUrl: z.string().describe("Send the browser here; add `?next=/PATH` to return to a page") })
    .nullable(),
});

/** `GET /api/v1/session`, and the answer to `POST /api/v1/session` */
export const sessionSchema = signInOptionsSchema.extend({
  workspace: z.string().describe("The one that `?workspace=` named, or else the default"),
  demo: z.boolean(),
  user: z.object({ id: z.string(), name: z.string() }),
  method: z.enum(["link", "admin_token", "api_token", "oidc"]).describe("How they signed in"),
  roles: z.array(role).describe("In this workspace, with those that they include"),
  administersAll: z.boolean().describe("May manage workspaces, group roles and what all workspaces share"),
  workspaces: z.array(z.string()).describe("All in which they have a role"),
});

const credentialSchema = z.object({
  id: z.string(),
  name: z.string(),
  workspace: z.string(),
  createdBy: z.string().nullable(),
  createdAt: time.nullable(),
  expiresAt: time.nullable(),
  revokedAt: time.nullable(),
});

const lifetimeDays = z.number().int().min(1).max(3650).optional().describe("For ever by default");

/** The answer to `DELETE /api/v1/ingest-keys/{id}`, which revokes one. Records name it as `ingestKeyId`. */
export const ingestKeySchema = credentialSchema.extend({
  configured: z.boolean().describe("Comes from the collector's settings, so it has no maker or date"),
});

/** `GET /api/v1/ingest-keys`: newest first, with those revoked */
export const ingestKeyListSchema = z.object({ ingestKeys: z.array(ingestKeySchema) });

/** The body of `POST /api/v1/ingest-keys` */
export const newIngestKeySchema = z.strictObject({ name: label, lifetimeDays });

/** The answer to `POST /api/v1/ingest-keys`. Its secrets are not shown again. */
export const issuedIngestKeySchema = ingestKeySchema.extend({
  secret: z.string().describe("For `TOOLTRAIL_INGEST_KEY`"),
  maskKey: z.string().describe("The workspace's, for `TOOLTRAIL_MASK_KEY`"),
});

/** The answer to `DELETE /api/v1/tokens/{id}`, which revokes one */
export const apiTokenSchema = credentialSchema.extend({ role });

/** `GET /api/v1/tokens`: newest first, with those revoked */
export const apiTokenListSchema = z.object({ tokens: z.array(apiTokenSchema) });

/** The body of `POST /api/v1/tokens` */
export const newApiTokenSchema = z.strictObject({ name: label, role, lifetimeDays });

/** The answer to `POST /api/v1/tokens`. Its secret is not shown again. */
export const issuedApiTokenSchema = apiTokenSchema.extend({
  secret: z.string().describe("For `TOOLTRAIL_TOKEN`"),
});

/** The body of `POST /api/v1/workspaces` */
export const newWorkspaceSchema = z.strictObject({ name: workspaceName });

/** The answer to `POST /api/v1/workspaces` */
export const workspaceSchema = z.object({
  name: z.string(),
  maskKeyId: z.string(),
  createdBy: z.string().nullable().describe("Null for the one in the collector's settings"),
  createdAt: time.nullable(),
});

/** `GET /api/v1/workspaces`: those in which the caller has a role */
export const workspaceListSchema = z.object({ workspaces: z.array(workspaceSchema) });

/** The body of `POST /api/v1/group-roles` */
export const newGroupRoleSchema = z.strictObject({
  group: z.string().trim().min(1).max(256).describe("As the OIDC provider names it"),
  role,
  workspace: z.union([workspaceName, z.literal(EVERY_WORKSPACE)]).describe("A name, or `*` for all"),
});

/** The answer to `POST /api/v1/group-roles`. `DELETE /api/v1/group-roles/{id}` removes one. */
export const groupRoleSchema = z.object({
  id: z.string(),
  group: z.string(),
  role,
  workspace: z.string(),
  configured: z.boolean().describe("Comes from the collector's settings, and can be removed only there"),
});

/** `GET /api/v1/group-roles`. Like the other two, it needs `administersAll`. */
export const groupRoleListSchema = z.object({ groupRoles: z.array(groupRoleSchema) });

export type SignInOptions = z.infer<typeof signInOptionsSchema>;
export type Session = z.infer<typeof sessionSchema>;
export type IngestKey = z.infer<typeof ingestKeySchema>;
export type NewIngestKey = z.infer<typeof newIngestKeySchema>;
export type IssuedIngestKey = z.infer<typeof issuedIngestKeySchema>;
export type ApiToken = z.infer<typeof apiTokenSchema>;
export type NewApiToken = z.infer<typeof newApiTokenSchema>;
export type IssuedApiToken = z.infer<typeof issuedApiTokenSchema>;
export type Workspace = z.infer<typeof workspaceSchema>;
export type NewGroupRole = z.infer<typeof newGroupRoleSchema>;
export type GroupRole = z.infer<typeof groupRoleSchema>;
