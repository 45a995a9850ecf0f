import { type Session, sessionSchema } from "@tooltrail/record/api";
import { z } from "zod";
import type { Access } from "../access/access.ts";
import { Problem } from "./problem.ts";
import { openRoute, type Route, route } from "./route.ts";

const path = "/api/v1/session";
const COOKIE = { path: "/api/", httpOnly: true, sameSite: "strict" } as const;

export function sessionRoutes(access: Access, session: Session): Route[] {
  return [
    openRoute(
      {
        method: "POST",
        path,
        summary: "Signs in, and sets the session cookie",
        body: z.strictObject({ code: z.string().describe("From the sign-in link, or the admin token") }),
        response: sessionSchema,
      },
      async ({ body, request, reply }) => {
        const id = access.signIn(body.code.trim());
        if (!id)
          throw new Problem(
            401,
            "This code is wrong or from an earlier run. Use the latest sign-in link, or the admin token.",
          );
        // TLS ends at a proxy, so only the browser knows that it is in use.
        const secure = request.headers.origin?.startsWith("https:") ?? false;
        reply.setCookie(access.cookieName, id, { ...COOKIE, secure, maxAge: access.sessionSeconds });
        return session;
      },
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
      async () => session,
    ),
    openRoute({ method: "DELETE", path, summary: "Signs out" }, async ({ request, reply }) => {
      access.signOut(request.cookies[access.cookieName]);
      reply.clearCookie(access.cookieName, COOKIE);
    }),
  ];
}
