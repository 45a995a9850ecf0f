import { randomBytes } from "node:crypto";
import { Problem } from "../api/problem.ts";
import type { IngestGrant } from "../ingest/contract.ts";
import { Attempts } from "./attempts.ts";
import type { ChangeLog } from "./change-log.ts";
import { digestOf, isSame } from "./changes.ts";
import type { Directory } from "./directory.ts";
import type { Holder } from "./sessions.ts";

/** A secret of this length is taken to be beyond guessing, as all that Tooltrail makes are. */
const UNGUESSABLE_CHARS = 32;

export const API_TOKEN_PREFIX = "tta_";

const bearerToken = (authorization: string): string | undefined => /^Bearer +(.+)$/i.exec(authorization)?.[1];

/** A secret that a role does not hold is left out, and then nothing matches it. */
interface Secrets {
  adminToken?: string | undefined;
  metricsToken?: string | undefined;
}

/** Recognises secrets: an ingest key only sends, a token only uses the API, and the metrics token only scrapes. */
export class Access {
  readonly signInCode = randomBytes(24).toString("base64url");
  readonly directory: Directory;
  readonly changes: ChangeLog;
  readonly #secrets: Secrets;
  readonly #attempts = new Attempts();

  constructor(secrets: Secrets, directory: Directory, changes: ChangeLog) {
    this.#secrets = secrets;
    this.directory = directory;
    this.changes = changes;
  }

  async grantOf(ingestKey: string): Promise<IngestGrant | undefined> {
    await this.changes.current();
    const key = this.directory.ingestKeys.get(digestOf(ingestKey));
    const tenant = key && this.directory.isInForce(key) && this.directory.workspaces.get(key.workspace);
    return tenant ? { workspace: key.workspace, keyId: key.id, masker: tenant.masker } : undefined;
  }

  /** Rejects with a `Problem` unless the header holds a token for the API. */
  async holderOfHeader(authorization: string, address: string): Promise<Holder> {
    const token = bearerToken(authorization);
    if (token === undefined) throw new Problem(401, "The Authorization header must be `Bearer TOKEN`.");
    const holder = await this.#holderOf(token, address);
    if (holder) return holder;
    if (this.#matches(token, this.#secrets.metricsToken, address))
      throw new Problem(401, "The metrics token reads only /metrics. Use an API token or the admin token.");
    if (token.startsWith("tti_"))
      throw new Problem(401, "An ingest key cannot read. Use an API token or the admin token.");
    throw this.#failure(address, "The token is wrong.");
  }

  /** Rejects with a `Problem` unless the code is the link's, or a token. */
  async holderOfCode(code: string, address: string): Promise<Holder> {
    const holder = isSame(code, this.signInCode)
      ? { method: "link" as const }
      : await this.#holderOf(code, address);
    if (holder) return holder;
    throw this.#failure(
      address,
      "This code is wrong or from an earlier run. Use the latest sign-in link, or a token.",
    );
  }

  /** Why a request may not read `/metrics`, or undefined if it may. */
  refuseScraper(authorization: string | undefined, address: string): string | undefined {
    const token = bearerToken(authorization ?? "") ?? "";
    const { metricsToken, adminToken } = this.#secrets;
    if (this.#matches(token, metricsToken, address) || this.#matches(token, adminToken, address))
      return undefined;
    if (token) this.#attempts.failed(address);
    return "Send the metrics token as `Authorization: Bearer TOKEN`.";
  }

  async #holderOf(token: string, address: string): Promise<Holder | undefined> {
    if (this.#matches(token, this.#secrets.adminToken, address)) return { method: "admin_token" };
    if (!token.startsWith(API_TOKEN_PREFIX)) return undefined;
    await this.changes.current();
    const digest = digestOf(token);
    return this.directory.tokens.has(digest) ? { method: "api_token", digest } : undefined;
  }

  /** Behind a proxy all share one address, so a block must never stop a secret that nobody can guess. */
  #matches(given: string, secret: string | undefined, address: string): boolean {
    return isSame(given, secret) && (given.length >= UNGUESSABLE_CHARS || !this.#attempts.isBlocked(address));
  }

  #failure(address: string, message: string): Problem {
    if (this.#attempts.isBlocked(address))
      return new Problem(429, "Too many wrong codes or tokens came from this address. Wait a minute.");
    this.#attempts.failed(address);
    return new Problem(401, message);
  }
}
