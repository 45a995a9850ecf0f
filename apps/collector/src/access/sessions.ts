import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { BaseLogger } from "pino";
import { z } from "zod";

const SESSION_ID = /^(([\w-]{22})\.(\d{1,15}))\.([\w-]{43})$/;

const savedSchema = z.array(z.tuple([z.string(), z.number()]));

/**
 * Browser sessions. Each is signed with the admin token, so it survives a restart, every replica
 * accepts it, and a new token signs everybody out. A file names those that were ended early.
 */
export class Sessions {
  readonly #file: string;
  readonly #key: string;
  readonly #logger: Pick<BaseLogger, "warn">;
  /** When each would have expired, by its nonce. */
  #ended: Map<string, number>;

  constructor(file: string, key: string, logger: Pick<BaseLogger, "warn">) {
    this.#file = file;
    this.#key = key;
    this.#logger = logger;
    try {
      this.#ended = new Map(savedSchema.parse(JSON.parse(readFileSync(file, "utf8"))));
    } catch {
      // Missing until someone signs out.
      this.#ended = new Map();
    }
  }

  open(lifetimeSeconds: number): string {
    const claim = `${randomBytes(16).toString("base64url")}.${Date.now() + lifetimeSeconds * 1000}`;
    return `${claim}.${this.#sign(claim)}`;
  }

  has(id: string): boolean {
    return this.#current(id) !== undefined;
  }

  end(id: string): void {
    const session = this.#current(id);
    if (!session) return;
    this.#ended.set(session.nonce, session.expiresAtMs);
    this.#save();
  }

  #current(id: string): { nonce: string; expiresAtMs: number } | undefined {
    const [, claim, nonce, expiry, signature] = SESSION_ID.exec(id) ?? [];
    if (!claim || !nonce || !signature) return undefined;
    if (!timingSafeEqual(Buffer.from(signature), Buffer.from(this.#sign(claim)))) return undefined;
    const expiresAtMs = Number(expiry);
    return expiresAtMs > Date.now() && !this.#ended.has(nonce) ? { nonce, expiresAtMs } : undefined;
  }

  #sign(claim: string): string {
    return createHmac("sha256", this.#key).update(`session ${claim}`).digest("base64url");
  }

  #save(): void {
    const current = [...this.#ended].filter(([, expiry]) => expiry > Date.now());
    this.#ended = new Map(current);
    try {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      writeFileSync(`${this.#file}.new`, JSON.stringify(current), { mode: 0o600 });
      renameSync(`${this.#file}.new`, this.#file);
    } catch (error) {
      this.#logger.warn({ cause: String(error) }, "A sign-out could not be saved; it lasts until a restart.");
    }
  }
}
