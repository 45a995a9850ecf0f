import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import type { CookieSerializeOptions } from "@fastify/cookie";
import { EVERY_WORKSPACE } from "@tooltrail/record/api";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import type { Access } from "../access/access.ts";
import { derive, digestOf } from "../access/changes.ts";
import { madeBy, type Principal, principalOf } from "../access/principal.ts";
import type { Recorder } from "../access/recorder.ts";
import { type Holder, SignedCookie, sessionCookieSchema } from "../access/sessions.ts";
import type { CollectorOptions } from "../options.ts";
import { Problem } from "./problem.ts";
import type { Caller, Guard, Trail } from "./route.ts";

const LOCAL_SESSION_SECONDS = 30 * 24 * 3600;
/** Short, because a provider's word on someone's groups is believed until it ends. */
const SHARED_SESSION_SECONDS = 12 * 3600;
const DAY_MS = 24 * 3600_000;
/** Browsers drop a cookie of over 4,096 bytes without a word. */
const MAX_COOKIE_CHARS = 3900;

interface GateParts {
  options: CollectorOptions;
  access: Access;
  recorder: Recorder;
  /** With `fresh`, the scopes see at least all that is stored by now. */
  scopesOf(workspace: string, fresh: boolean): Promise<Trail["scope"]>;
}

/** Decides who a request is from and whether it may use a route, and opens and ends browser sessions. */
export class Gate {
  readonly session: SignedCookie<z.infer<typeof sessionCookieSchema>>;
  readonly #parts: GateParts;
  readonly #isHttps: boolean;

  constructor(parts: GateParts) {
    this.#parts = parts;
    const { publicUrl, oidc, tls } = parts.options;
    this.#isHttps = publicUrl ? publicUrl.startsWith("https:") : tls !== undefined;
    const lifetime = publicUrl || oidc ? SHARED_SESSION_SECONDS : LOCAL_SESSION_SECONDS;
    this.session = this.cookie("session", lifetime, sessionCookieSchema);
  }

  /** A new admin token or access key ends them all. */
  cookie<Value>(purpose: string, lifetimeSeconds: number, schema: z.ZodType<Value>): SignedCookie<Value> {
    const { publicUrl, dataDir, adminToken, accessKey } = this.#parts.options;
    // Browsers share cookies between ports, so each collector on a machine names its own.
    const owner = digestOf(publicUrl ?? resolve(dataDir)).slice(0, 8);
    const name = `${this.#isHttps ? "__Host-" : ""}tooltrail_${purpose}_${owner}`;
    const key = derive(`${accessKey?.trim()} ${adminToken?.trim()}`, purpose);
    return new SignedCookie(name, lifetimeSeconds, key, schema);
  }

  cookieOptions({ headers }: FastifyRequest): CookieSerializeOptions {
    // Where TLS ends at a proxy that no setting names, only the browser knows that it is in use.
    const secure = this.#isHttps || (headers.origin?.startsWith("https:") ?? false);
    return { path: this.#isHttps ? "/" : "/api/", httpOnly: true, sameSite: "strict", secure };
  }

  /** Rejects with a `Problem` unless the request may use the route. */
  async admit(request: FastifyRequest, { role, everyWorkspace, withoutTrail }: Guard): Promise<Caller> {
    const { access, recorder, scopesOf } = this.#parts;
    const holder = await this.#holderOf(request);
    const { workspace } = request.query as { workspace?: unknown };
    if (workspace !== undefined && typeof workspace !== "string")
      throw new Problem(400, "Invalid workspace: expected one name.");
    // The admin token reads the default workspace's trail without waiting for Kafka.
    if (workspace !== undefined || withoutTrail) await access.changes.current();
    const principal = this.#principalOf(holder, workspace);
    const tenant = access.directory.workspaces.get(principal.workspace);
    if (!tenant || principal.roles.length === 0)
      throw new Problem(403, "This workspace does not exist, or you have no role in it.");
    if (!(everyWorkspace ? principal.rolesEverywhere : principal.roles).includes(role))
      throw new Problem(
        403,
        `This needs the role ${role} in ${everyWorkspace ? "every" : "this"} workspace.`,
      );
    return {
      principal,
      trail: { masker: tenant.masker, scope: await scopesOf(principal.workspace, !withoutTrail) },
      audit: (action, details) => recorder.record(principal, action, details),
      auditOnce: (action, details) => recorder.recordOnce(principal, action, details),
      async hasSecondAdministrator() {
        await access.changes.current();
        return access.directory.hasAdministratorBesides(principal.id, principal.workspace);
      },
    };
  }

  async signIn(holder: Holder, request: FastifyRequest, reply: FastifyReply): Promise<Principal> {
    const { access, recorder } = this.#parts;
    const principal = this.#principalOf(holder);
    const cookie = this.session.sign({ id: randomBytes(16).toString("hex"), holder });
    if (cookie.length > MAX_COOKIE_CHARS)
      throw new Problem(
        403,
        "You are in too many groups that have roles. Ask an administrator to map fewer.",
      );
    if (holder.method === "oidc") {
      await recorder.record(principal, "signed_in", {});
      const { groups } = holder;
      const seen = access.directory.administrators.get(principal.id);
      const administers = access.directory.grantsOf(groups).some(({ role }) => role === "administrator");
      const isNews = seen
        ? String(seen.groups) !== String(groups) || Date.now() - Date.parse(seen.at) > DAY_MS
        : administers;
      if (isNews)
        await access.changes.commit({
          type: "administrator_seen",
          groups,
          ...madeBy(principal, EVERY_WORKSPACE),
        });
    }
    reply.setCookie(this.session.name, cookie, {
      ...this.cookieOptions(request),
      maxAge: this.session.lifetimeSeconds,
    });
    return principal;
  }

  async signOut(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { directory, changes } = this.#parts.access;
    reply.clearCookie(this.session.name, this.cookieOptions(request));
    const session = this.session.read(request.cookies);
    if (!session || directory.ended.has(session.id)) return;
    await changes.current();
    const principal = principalOf(session.holder, directory);
    if (principal)
      await changes.commit({ type: "signed_out", id: session.id, ...madeBy(principal, principal.workspace) });
  }

  async #holderOf({ headers, cookies, ip }: FastifyRequest): Promise<Holder> {
    const { access } = this.#parts;
    if (headers.authorization !== undefined) return access.holderOfHeader(headers.authorization, ip);
    if (cookies[this.session.name] === undefined)
      throw new Problem(401, "Sign in, or send a token as `Authorization: Bearer TOKEN`.");
    // A link or image on another port or subdomain brings the cookie and no `Origin`.
    if (/^(same|cross)-site$/.test(headers["sec-fetch-site"] ?? ""))
      throw new Problem(403, "Requests from pages of another origin are refused.");
    const session = this.session.read(cookies);
    if (session) await access.changes.current();
    if (!session || access.directory.ended.has(session.id))
      throw new Problem(401, "The session has ended. Sign in again.");
    return session.holder;
  }

  #principalOf(holder: Holder, workspace?: string): Principal {
    const principal = principalOf(holder, this.#parts.access.directory, workspace);
    if (principal) return principal;
    throw new Problem(
      401,
      holder.method === "oidc"
        ? "None of your groups has a role here. Ask an administrator."
        : "The token is revoked or has expired.",
    );
  }
}
