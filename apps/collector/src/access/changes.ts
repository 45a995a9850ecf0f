import { createHmac, hash, timingSafeEqual } from "node:crypto";
import { ACCESS_ROLES } from "@tooltrail/record/api";
import { z } from "zod";

const id = z.string();
const role = z.enum(ACCESS_ROLES);
const made = { workspace: z.string(), by: z.string(), byName: z.string(), at: z.string() };
const credential = { ...made, id, name: z.string(), digest: z.string(), expiresAt: z.string().nullable() };

/** Nothing undoes a change or depends on an earlier one, so they may arrive in any order, and twice. */
const changeSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("workspace_created"), ...made }),
  z.object({ type: z.literal("ingest_key_issued"), ...credential }),
  z.object({ type: z.literal("token_issued"), ...credential, role }),
  z.object({ type: z.literal("group_role_added"), ...made, id, group: z.string(), role }),
  z.object({ type: z.literal("administrator_seen"), ...made, groups: z.array(z.string()) }),
  z.object({ type: z.enum(["revoked", "signed_out"]), ...made, id }),
]);

export type Change = z.infer<typeof changeSchema>;
export type ChangeOf<Type extends Change["type"]> = Extract<Change, { type: Type }>;

const sealedSchema = z.object({ change: changeSchema, seal: z.string() });

/** Issued secrets have 256 random bits, so a slow hash would add nothing. */
export const digestOf = (secret: string): string => hash("sha256", secret, "base64url");

/** A key for one purpose, which reveals neither the secret nor its other keys. */
export const derive = (secret: string, purpose: string): string =>
  createHmac("sha256", secret).update(purpose).digest("base64url");

/** Compares digests, so that the time taken reveals neither the secret nor its length. */
export const isSame = (given: string, secret: string | undefined): boolean =>
  !!secret && timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", secret, "buffer"));

/** What only takes access away counts under any key, or a new access key would undo revocations. */
export const grantsAccess = ({ type }: Change): boolean => type !== "revoked" && type !== "signed_out";

const sealOf = (change: Change, accessKey: string): string =>
  derive(accessKey, `change ${JSON.stringify(changeSchema.parse(change))}`);

/** Sealed, so that write access to the database or to Kafka is not enough to make a token. */
export function formatChange(change: Change, accessKey: string | undefined): string {
  return JSON.stringify({ change, seal: accessKey ? sealOf(change, accessKey) : "" });
}

/** Undefined for text that is no change, or that grants access without this key's seal. */
export function parseChange(text: string, accessKey: string | undefined): Change | undefined {
  try {
    const { change, seal } = sealedSchema.parse(JSON.parse(text));
    return !grantsAccess(change) || isSame(seal, accessKey && sealOf(change, accessKey)) ? change : undefined;
  } catch {
    return undefined;
  }
}
