import { type Session, type SignInOptions, sessionSchema, signInOptionsSchema } from "@tooltrail/record/api";
import { z } from "zod";
import type { Access } from "../access/access.ts";
import type { Principal } from "../access/principal.ts";
import type { CollectorOptions } from "../options.ts";
import type { Gate } from "./gate.ts";
import { OIDC_START_PATH } from "./oidc-routes.ts";
import { openRoute, type Route, route } from "./route.ts";

const path = "/api/v1/session";

export function sessionRoutes(
  gate: Gate,
  access: Access,
  { oidc, publicUrl = "", demo = false }: CollectorOptions,
): Route[] {
  const ways: SignInOptions = {
    oidc: oidc ? { startUrl: publicUrl.replace(/\/$/, "") + OIDC_START_PATH } : null,
  };
  const sessionOf = ({
    id,
    name,
    method,
    workspace,
    roles,
    administersAll,
    workspaces,
  }: Principal): Session => ({
    ...ways,
    workspace,
    demo,
    user: { id, name },
    method,
    roles: [...roles],
    administersAll,
    workspaces: [...workspaces],
  });
  return [
    openRoute(
      {
        method: "GET",
        path: "/api/v1/sign-in",
        summary: "The ways to sign in",
        response: signInOptionsSchema,
      },
      async () => ways,
    ),
    openRoute(
      {
        method: "POST",
        path,
        summary: "Signs in, and sets the session cookie",
        body: z.strictObject({
          code: z.string().describe("From the sign-in link, or the admin token or an API token"),
        }),
        response: sessionSchema,
      },
      async ({ body, request, reply }) =>
        sessionOf(await gate.signIn(await access.holderOfCode(body.code.trim(), request.ip), request, reply)),
    ),
    route(
      {
        method: "GET",
        path,
        summary: "Who is signed in",
        role: "viewer",
        withoutTrail: true,
        response: sessionSchema,
      },
      async ({ principal }) => sessionOf(principal),
    ),
    openRoute({ method: "DELETE", path, summary: "Signs out" }, ({ request, reply }) =>
      gate.signOut(request, reply),
    ),
  ];
}
