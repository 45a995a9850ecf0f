import { createHmac, randomBytes } from "node:crypto";
import { readFileSync, renameSync, writeFileSync } from "node:fs";
import type { BaseLogger } from "pino";
import { z } from "zod";

export const SESSION_LIFETIME_SECONDS = 30 * 24 * 3600;
const MAX_SESSIONS = 1000;

const savedSchema = z.array(z.tuple([z.string(), z.number()]));

/**
 * Browser sessions, kept in a file so that they survive a restart. It holds only digests keyed by
 * the admin token: reading it signs nobody in, and a new token signs everybody out.
 */
export class Sessions {
  readonly #file: string;
  readonly #key: string;
  readonly #logger: Pick<BaseLogger, "warn">;
  #expiries: Map<string, number>;

  constructor(file: string, key: string, logger: Pick<BaseLogger, "warn">) {
    this.#file = file;
    this.#key = key;
    this.#logger = logger;
    try {
      this.#expiries = new Map(savedSchema.parse(JSON.parse(readFileSync(file, "utf8"))));
    } catch {
      // Missing or damaged: people sign in again.
      this.#expiries = new Map();
    }
  }

  open(): string {
    const id = randomBytes(32).toString("base64url");
    this.#expiries.set(this.#digest(id), Date.now() + SESSION_LIFETIME_SECONDS * 1000);
    this.#save();
    return id;
  }

  has(id: string): boolean {
    return (this.#expiries.get(this.#digest(id)) ?? 0) > Date.now();
  }

  end(id: string): void {
    if (this.#expiries.delete(this.#digest(id))) this.#save();
  }

  #digest(id: string): string {
    return createHmac("sha256", this.#key).update(id).digest("base64url");
  }

  #save(): void {
    const current = [...this.#expiries].filter(([, expiry]) => expiry > Date.now()).slice(-MAX_SESSIONS);
    this.#expiries = new Map(current);
    try {
      writeFileSync(`${this.#file}.new`, JSON.stringify(current), { mode: 0o600 });
      renameSync(`${this.#file}.new`, this.#file);
    } catch (error) {
      // A full disk is when someone most needs to sign in.
      this.#logger.warn(
        { cause: String(error) },
        "Sessions could not be saved; this change lasts until a restart.",
      );
    }
  }
}
