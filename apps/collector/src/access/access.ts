import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { join, resolve } from "node:path";
import type { BaseLogger } from "pino";
import { Sessions } from "./sessions.ts";

/** Compares digests, so that the time taken reveals neither the secret nor its length. */
function recogniser(secret: string | undefined): (given: string) => boolean {
  if (!secret) return () => false;
  const expected = hash("sha256", secret, "buffer");
  return (given) => timingSafeEqual(hash("sha256", given, "buffer"), expected);
}

const bearerToken = (authorization: string): string | undefined => /^Bearer +(.+)$/i.exec(authorization)?.[1];

const LOCAL_SESSION_SECONDS = 30 * 24 * 3600;
/** Short, because only the replica that saw a sign-out knows of it. */
const PUBLISHED_SESSION_SECONDS = 12 * 3600;

/** A secret that a role does not hold is left out, and then nothing matches it. */
interface AccessOptions {
  dataDir: string;
  adminToken?: string | undefined;
  ingestKey?: string | undefined;
  metricsToken?: string | undefined;
  publicUrl?: string | undefined;
  logger: Pick<BaseLogger, "warn">;
}

/**
 * Who may do what: the ingest key only sends, the admin token and its sessions only read, and the
 * metrics token reads only `/metrics`.
 */
export class Access {
  readonly signInCode = randomBytes(24).toString("base64url");
  /** Browsers share cookies between ports, so each collector on a machine names its own. */
  readonly cookieName: string;
  readonly sessionSeconds: number;
  /** Names the ingest key in the rows that it sent, without revealing it. */
  readonly ingestKeyId: string;
  readonly isIngestKey: (given: string) => boolean;
  readonly #isAdminToken: (given: string) => boolean;
  readonly #isMetricsToken: (given: string) => boolean;
  readonly #isSignInCode = recogniser(this.signInCode);
  readonly #sessions: Sessions | undefined;

  constructor({ dataDir, adminToken, ingestKey, metricsToken, publicUrl, logger }: AccessOptions) {
    this.cookieName = `tooltrail_${hash("sha256", publicUrl ?? resolve(dataDir)).slice(0, 8)}`;
    this.sessionSeconds = publicUrl === undefined ? LOCAL_SESSION_SECONDS : PUBLISHED_SESSION_SECONDS;
    this.ingestKeyId = hash("sha256", `ingest key id ${ingestKey}`).slice(0, 12);
    this.isIngestKey = recogniser(ingestKey);
    this.#isAdminToken = recogniser(adminToken);
    this.#isMetricsToken = recogniser(metricsToken);
    if (adminToken) this.#sessions = new Sessions(join(dataDir, "sessions.json"), adminToken, logger);
  }

  /** Why a request may not read, or undefined if it may. */
  refuseReader(authorization: string | undefined, sessionId: string | undefined): string | undefined {
    if (authorization === undefined) {
      if (sessionId === undefined)
        return "Sign in, or send the admin token as `Authorization: Bearer TOKEN`.";
      return this.#sessions?.has(sessionId) ? undefined : "The session has ended. Sign in again.";
    }
    const token = bearerToken(authorization);
    if (token === undefined) return "The Authorization header must be `Bearer TOKEN`.";
    if (this.#isAdminToken(token)) return undefined;
    if (this.#isMetricsToken(token)) return "The metrics token reads only /metrics. Use the admin token.";
    return this.isIngestKey(token)
      ? "An ingest key cannot read. Use the admin token."
      : "The token is wrong.";
  }

  /** Why a request may not read `/metrics`, or undefined if it may. */
  refuseScraper(authorization: string | undefined): string | undefined {
    const token = bearerToken(authorization ?? "") ?? "";
    return this.#isMetricsToken(token) || this.#isAdminToken(token)
      ? undefined
      : "Send the metrics token as `Authorization: Bearer TOKEN`.";
  }

  /** A new session's id, or undefined for a wrong code. */
  signIn(code: string): string | undefined {
    const isRight = this.#isSignInCode(code) || this.#isAdminToken(code);
    return isRight ? this.#sessions?.open(this.sessionSeconds) : undefined;
  }

  signOut(sessionId: string | undefined): void {
    if (sessionId !== undefined) this.#sessions?.end(sessionId);
  }
}
