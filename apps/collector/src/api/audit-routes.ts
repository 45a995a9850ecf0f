import {
  completenessSchema,
  diskUseSchema,
  type Erasure,
  erasureListSchema,
  erasurePreviewSchema,
  erasureSchema,
  erasureSubjectSchema,
  holdListSchema,
  holdSchema,
  ledgerStateSchema,
  newErasureSchema,
  newHoldSchema,
  newVerificationSchema,
  retentionChangeSchema,
  retentionSchema,
  verificationSchema,
} from "@tooltrail/record/api";
import { z } from "zod";
import type { Audit } from "../ledger/audit.ts";
import { reportCompleteness } from "../ledger/completeness.ts";
import type { Eraser } from "../ledger/erasures.ts";
import { eventsQuery } from "./parameters.ts";
import { type Caller, type Route, route } from "./route.ts";

/** A year of hourly checkpoints of a few shards. */
const MAX_NOTES_BYTES = 16 * 1024 ** 2;
const MAX_TEXTS_BYTES = 32 * 1024;

const periodQuery = z
  .strictObject({ from: eventsQuery.shape.from, to: eventsQuery.shape.to })
  .refine(({ from = 0, to = from }) => from <= to, { path: ["from"], error: "expected a time before `to`" });

const byId = z.object({ id: z.string() });

/** Changes need no entry in the access log: each is itself a record, with its maker's name. */
export function auditRoutes(audit: Audit): Route[] {
  return [
    route(
      {
        method: "GET",
        path: "/api/v1/audit/ledger",
        role: "auditor",
        summary: "The public key, and each shard's latest checkpoint",
        response: ledgerStateSchema,
      },
      () => audit.state(),
    ),
    route(
      {
        method: "POST",
        path: "/api/v1/audit/key-rotations",
        role: "administrator",
        everyWorkspace: true,
        summary: "Makes a new signing key, which the old one introduces",
        response: ledgerStateSchema,
      },
      async (caller) => {
        await caller.audit("key_rotation", {});
        return audit.rotateKey();
      },
    ),
    route(
      {
        method: "POST",
        path: "/api/v1/audit/verification",
        role: "auditor",
        summary: "Starts to check every record against the checkpoints",
        body: newVerificationSchema,
        maxBodyBytes: MAX_NOTES_BYTES,
        response: verificationSchema,
      },
      async ({ body }) => audit.verifications.start(body),
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/audit/verification",
        role: "auditor",
        summary: "The progress and the verdict of a verification",
        query: z.strictObject({ id: z.string().optional() }),
        response: verificationSchema,
      },
      async ({ query }) => audit.verifications.get(query.id),
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/audit/completeness",
        role: "auditor",
        summary: "Each producer's records expected, stored and missing",
        query: periodQuery,
        response: completenessSchema,
      },
      ({ trail, query }) => reportCompleteness(trail.scope(), query),
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/audit/disk",
        role: "auditor",
        summary: "Disk use and its trend",
        response: diskUseSchema,
      },
      () => audit.diskUse(),
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/audit/retention",
        role: "auditor",
        summary: "How long records are kept",
        response: retentionSchema,
      },
      ({ principal }) => audit.retention.get(principal.workspace),
    ),
    route(
      {
        method: "POST",
        path: "/api/v1/audit/retention",
        role: "administrator",
        summary: "Sets how long records are kept, and drops those that are older",
        body: retentionChangeSchema,
        response: retentionSchema,
      },
      async ({ principal, body }) => {
        await audit.change(() => audit.retention.set(principal, body.days));
        await audit.keepUp();
        return audit.retention.get(principal.workspace);
      },
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/audit/holds",
        role: "auditor",
        summary: "The legal holds in force",
        response: holdListSchema,
      },
      async ({ principal }) => ({ holds: await audit.holds.list(principal.workspace) }),
    ),
    route(
      {
        method: "POST",
        path: "/api/v1/audit/holds",
        role: "administrator",
        summary: "Keeps records from retention and erasure",
        body: newHoldSchema,
        maxBodyBytes: MAX_TEXTS_BYTES,
        response: holdSchema,
      },
      ({ principal, body }) => audit.change(() => audit.holds.place(principal, body)),
    ),
    route(
      {
        method: "DELETE",
        path: "/api/v1/audit/holds/{id}",
        role: "administrator",
        summary: "Releases a legal hold",
        params: byId,
      },
      ({ principal, params }) => audit.change(() => audit.holds.release(principal, params.id)),
    ),
    ...erasureRoutes(audit),
  ];
}

async function eraserOf({ principal, trail, hasSecondAdministrator }: Caller): Promise<Eraser> {
  return {
    ...principal,
    hasPeer: await hasSecondAdministrator(),
    masker: trail.masker,
    scope: trail.scope(),
  };
}

function erasureRoutes(audit: Audit): Route[] {
  const { erasures } = audit;

  async function step(
    { principal: { workspace } }: Pick<Caller, "principal">,
    take: () => Promise<string>,
  ): Promise<Erasure> {
    const id = await audit.change(take);
    if ((await erasures.get(workspace, id)).state === "erasing") await audit.keepUp();
    return erasures.get(workspace, id);
  }

  return [
    route(
      {
        method: "POST",
        path: "/api/v1/audit/erasure-previews",
        role: "administrator",
        summary: "Which records an erasure would remove",
        body: erasureSubjectSchema,
        maxBodyBytes: MAX_TEXTS_BYTES,
        response: erasurePreviewSchema,
      },
      async (caller) => {
        // Not even a token of the subject, which would outlast its erasure.
        await caller.audit("erasure_preview", { kind: caller.body.kind });
        return erasures.preview(await eraserOf(caller), caller.body);
      },
    ),
    route(
      {
        method: "GET",
        path: "/api/v1/audit/erasures",
        role: "auditor",
        summary: "Erasures, newest first",
        response: erasureListSchema,
      },
      async ({ principal }) => ({ erasures: await audit.listErasures(principal.workspace) }),
    ),
    route(
      {
        method: "POST",
        path: "/api/v1/audit/erasures",
        role: "administrator",
        summary: "Erases what was previewed, or asks a second administrator to",
        body: newErasureSchema,
        maxBodyBytes: MAX_TEXTS_BYTES,
        response: erasureSchema,
      },
      (caller) => step(caller, async () => erasures.request(await eraserOf(caller), caller.body)),
    ),
    route(
      {
        method: "POST",
        path: "/api/v1/audit/erasures/{id}/consent",
        role: "administrator",
        summary: "Agrees to another administrator's erasure",
        params: byId,
        response: erasureSchema,
      },
      ({ principal, params: { id } }) =>
        step({ principal }, () => erasures.consent(principal, id).then(() => id)),
    ),
    route(
      {
        method: "DELETE",
        path: "/api/v1/audit/erasures/{id}",
        role: "administrator",
        summary: "Withdraws an erasure that awaits consent",
        params: byId,
        response: erasureSchema,
      },
      ({ principal, params: { id } }) =>
        step({ principal }, () => erasures.withdraw(principal, id).then(() => id)),
    ),
  ];
}
