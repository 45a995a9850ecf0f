import { randomBytes } from "node:crypto";
import { join } from "node:path";
import {
  type Handover,
  type Keyring,
  LedgerFormatError,
  SigningKey,
  signHandover,
  VerifierKey,
} from "@tooltrail/ledger";
import type { LedgerOptions } from "../options.ts";
import { StartupError } from "../startup-error.ts";
import { readIfThere, replaceFile } from "./files.ts";

const newSecret = (): string => randomBytes(32).toString("base64url");

function explained<Key>(what: string, make: () => Key): Key {
  try {
    return make();
  } catch (cause) {
    if (!(cause instanceof LedgerFormatError)) throw cause;
    throw new StartupError(`${what} cannot be used. ${cause.message}`, { cause });
  }
}

/** The keys in the ledger's folder. A signing key that is given in the settings is never written there. */
export class KeyFiles {
  readonly #secretsPath: string;
  readonly #publicPath: string;
  readonly #given: string[];
  readonly #givenPublic: string | undefined;

  constructor(folder: string, { signingKey, previousSigningKey, publicKey }: LedgerOptions) {
    this.#givenPublic = publicKey;
    this.#secretsPath = join(folder, "signing-key");
    this.#publicPath = join(folder, "public-key");
    this.#given = signingKey === undefined ? [] : [signingKey, previousSigningKey ?? ""];
  }

  get isGiven(): boolean {
    return this.#given.length > 0;
  }

  /** The key to sign with, which is made if there is none, and its introduction by the key before it. */
  async signingKey(): Promise<{ key: SigningKey; handover: Handover | undefined }> {
    let stored = await this.#storedSecrets();
    if (!this.isGiven && stored.length === 0) stored = await this.#storeSecrets([newSecret()]);
    // A key that was made here hands over to one that is given later.
    const secrets = new Set([...this.#given.map((secret) => secret.trim()), ...stored].filter(Boolean));
    const [key, previous] = [...secrets].map((secret) =>
      explained("The signing key", () => new SigningKey(secret)),
    );
    if (!key) throw new StartupError("The signing key is blank.");
    return { key, handover: previous && signHandover(previous, key, Date.now()) };
  }

  /** The old key stays in the file until `settle`, so a crash cannot lose the handover. */
  async beginRotation(): Promise<void> {
    const stored = await this.#storedSecrets();
    if (stored.length === 1) await this.#storeSecrets([newSecret(), ...stored]);
  }

  /** Once the handover is stored: forgets the old key, and pins the new one unless a stranger is pinned. */
  async settle({ current, handovers }: Keyring): Promise<void> {
    const stored = await this.#storedSecrets();
    const kept = stored.slice(0, this.isGiven ? 0 : 1);
    if (kept.length < stored.length) await this.#storeSecrets(kept);
    const pinned = await this.#pinned();
    if (!pinned || handovers.some(({ from }) => from.text === pinned.text)) await this.pin(current);
  }

  /** The key that this machine trusts. */
  async trusted(): Promise<VerifierKey | undefined> {
    const [[given], publicKey] = [this.#given, this.#givenPublic];
    if (publicKey !== undefined) return explained("The public key", () => VerifierKey.parse(publicKey));
    return given ? explained("The signing key", () => new SigningKey(given.trim())).verifier : this.#pinned();
  }

  async #pinned(): Promise<VerifierKey | undefined> {
    const text = await readIfThere(this.#publicPath);
    return text === undefined ? undefined : explained(this.#publicPath, () => VerifierKey.parse(text));
  }

  pin(key: VerifierKey): Promise<void> {
    return replaceFile(this.#publicPath, `${key.text}\n`, 0o644);
  }

  /** The newest first. */
  async #storedSecrets(): Promise<string[]> {
    return ((await readIfThere(this.#secretsPath)) ?? "")
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
  }

  async #storeSecrets(secrets: string[]): Promise<string[]> {
    await replaceFile(this.#secretsPath, secrets.map((secret) => `${secret}\n`).join(""), 0o600);
    return secrets;
  }
}
