import { hash, randomBytes, timingSafeEqual } from "node:crypto";
import { join, resolve } from "node:path";
import type { BaseLogger } from "pino";
import { Sessions } from "./sessions.ts";

/** Compares digests, so that the time taken reveals neither the secret nor its length. */
function recogniser(secret: string): (given: string) => boolean {
  const expected = hash("sha256", secret, "buffer");
  return (given) => timingSafeEqual(hash("sha256", given, "buffer"), expected);
}

interface AccessOptions {
  dataDir: string;
  adminToken: string;
  ingestKey: string;
  logger: Pick<BaseLogger, "warn">;
}

/** Who may do what: the ingest key only sends, and the admin token and its sessions only read. */
export class Access {
  readonly signInCode = randomBytes(24).toString("base64url");
  /** Browsers share cookies between ports, so each collector on a machine names its own. */
  readonly cookieName: string;
  /** Names the ingest key in the rows that it sent, without revealing it. */
  readonly ingestKeyId: string;
  readonly isIngestKey: (given: string) => boolean;
  readonly #isAdminToken: (given: string) => boolean;
  readonly #isSignInCode = recogniser(this.signInCode);
  readonly #sessions: Sessions;

  constructor({ dataDir, adminToken, ingestKey, logger }: AccessOptions) {
    this.cookieName = `tooltrail_${hash("sha256", resolve(dataDir)).slice(0, 8)}`;
    this.ingestKeyId = hash("sha256", `ingest key id ${ingestKey}`).slice(0, 12);
    this.isIngestKey = recogniser(ingestKey);
    this.#isAdminToken = recogniser(adminToken);
    this.#sessions = new Sessions(join(dataDir, "sessions.json"), adminToken, logger);
  }

  /** Why a request may not read, or undefined if it may. */
  refuseReader(authorization: string | undefined, sessionId: string | undefined): string | undefined {
    if (authorization === undefined) {
      if (sessionId === undefined)
        return "Sign in, or send the admin token as `Authorization: Bearer TOKEN`.";
      return this.#sessions.has(sessionId) ? undefined : "The session has ended. Sign in again.";
    }
    const token = /^Bearer +(.+)$/i.exec(authorization)?.[1];
    if (token === undefined) return "The Authorization header must be `Bearer TOKEN`.";
    if (this.#isAdminToken(token)) return undefined;
    return this.isIngestKey(token)
      ? "An ingest key cannot read. Use the admin token."
      : "The token is wrong.";
  }

  /** A new session's id, or undefined for a wrong code. */
  signIn(code: string): string | undefined {
    return this.#isSignInCode(code) || this.#isAdminToken(code) ? this.#sessions.open() : undefined;
  }

  signOut(sessionId: string | undefined): void {
    if (sessionId !== undefined) this.#sessions.end(sessionId);
  }
}
