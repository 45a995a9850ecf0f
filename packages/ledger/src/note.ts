import { createPrivateKey, createPublicKey, hash, hkdfSync, type KeyObject, sign, verify } from "node:crypto";

/** Signed notes with Ed25519, as c2sp.org/signed-note defines them. */

/** Text that is not the key or the note that it should be. The message says what is wrong with it. */
export class LedgerFormatError extends Error {
  override readonly name = "LedgerFormatError";
}

const KEY_NAME = "tooltrail";
const ED25519 = 1;
const KEY_ID_BYTES = 4;
const MAX_NOTE_CHARS = 128 * 1024;
/** What PKCS #8 puts before an Ed25519 seed. */
const PKCS8_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

export const MIN_SECRET_CHARS = 32;

/** Undefined unless the text is the one standard encoding of its bytes. */
export function decodeBase64(text: string): Buffer | undefined {
  const bytes = Buffer.from(text, "base64");
  return bytes.toString("base64") === text ? bytes : undefined;
}

export class VerifierKey {
  /** `NAME+ID+KEY` */
  readonly text: string;
  readonly name: string;
  readonly id: string;
  readonly #key: KeyObject;

  constructor(name: string, publicKey: Buffer) {
    const typed = Buffer.concat([Buffer.of(ED25519), publicKey]);
    this.name = name;
    this.id = hash("sha256", Buffer.concat([Buffer.from(`${name}\n`), typed])).slice(0, 2 * KEY_ID_BYTES);
    this.text = `${name}+${this.id}+${typed.toString("base64")}`;
    const jwk = { kty: "OKP", crv: "Ed25519", x: publicKey.toString("base64url") };
    this.#key = createPublicKey({ key: jwk, format: "jwk" });
  }

  static parse(text: string): VerifierKey {
    const [, name, id, encoded = ""] = /^([^\s+]+)\+([0-9a-f]{8})\+(\S+)$/.exec(text.trim()) ?? [];
    const typed = decodeBase64(encoded);
    if (!name || typed?.length !== 33 || typed[0] !== ED25519)
      throw new LedgerFormatError("It is not an Ed25519 verifier key, which has the form NAME+ID+KEY.");
    const key = new VerifierKey(name, typed.subarray(1));
    if (key.id !== id) throw new LedgerFormatError("The key does not match its id, so it was miscopied.");
    return key;
  }

  /** A note that bears a wrong signature under this key's id is not signed by it, whatever else it bears. */
  hasSigned({ text, signatures }: Note): boolean {
    const own = signatures.filter(({ name, keyId }) => name === this.name && keyId === this.id);
    return own.length > 0 && own.every(({ bytes }) => verify(null, Buffer.from(text), this.#key, bytes));
  }
}

export class SigningKey {
  readonly verifier: VerifierKey;
  readonly #key: KeyObject;

  /** Any random text will do as the secret, so that a secret store can generate it. */
  constructor(secret: string) {
    if (secret.length < MIN_SECRET_CHARS)
      throw new LedgerFormatError(`A signing key must be ${MIN_SECRET_CHARS} or more random characters.`);
    const seed = Buffer.from(hkdfSync("sha256", secret, "", "tooltrail ledger signing key", 32));
    this.#key = createPrivateKey({ key: Buffer.concat([PKCS8_PREFIX, seed]), format: "der", type: "pkcs8" });
    const { x = "" } = this.#key.export({ format: "jwk" });
    this.verifier = new VerifierKey(KEY_NAME, Buffer.from(x, "base64url"));
  }

  signatureLine(text: string): string {
    const { name, id } = this.verifier;
    const signature = Buffer.concat([Buffer.from(id, "hex"), sign(null, Buffer.from(text), this.#key)]);
    return `— ${name} ${signature.toString("base64")}\n`;
  }
}

/** A note whose signatures have not been checked. */
export interface Note {
  /** Ends in a newline. */
  text: string;
  signatures: { name: string; keyId: string; bytes: Buffer }[];
}

export function signNote(lines: readonly string[], ...keys: SigningKey[]): string {
  const text = `${lines.join("\n")}\n`;
  return `${text}\n${keys.map((key) => key.signatureLine(text)).join("")}`;
}

export function parseNote(note: string): Note {
  const split = note.lastIndexOf("\n\n");
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the format forbids them
  if (split < 0 || !note.endsWith("\n") || note.length > MAX_NOTE_CHARS || /[\0-\t\v-\x1f]/.test(note))
    throw new LedgerFormatError("It is not a signed note: some text, an empty line and then signatures.");
  const signatures = note
    .slice(split + 2, -1)
    .split("\n")
    .map((line) => {
      const [, name, encoded = ""] = /^— ([^\s+]+) (\S+)$/.exec(line) ?? [];
      const bytes = decodeBase64(encoded);
      if (!name || !bytes || bytes.length <= KEY_ID_BYTES)
        throw new LedgerFormatError("A signature line is not of the form `— NAME BASE64`.");
      return { name, keyId: bytes.toString("hex", 0, KEY_ID_BYTES), bytes: bytes.subarray(KEY_ID_BYTES) };
    });
  return { text: note.slice(0, split + 1), signatures };
}

/** The notes of a file that holds one or more, with the line ends and blanks of mail and editors undone. */
export function splitNotes(file: string): string[] {
  const lines = file.split(/\r\n?|\n/).map((line) => line.trim());
  const notes: { text: string[]; signatures: string[] }[] = [];
  for (const line of lines.filter((each) => each !== "")) {
    const isSignature = line.startsWith("— ");
    const last = notes.at(-1);
    if (last && isSignature) last.signatures.push(line);
    else if (last?.signatures.length === 0) last.text.push(line);
    else notes.push({ text: [line], signatures: [] });
  }
  return notes.map(({ text, signatures }) => `${text.join("\n")}\n\n${signatures.join("\n")}\n`);
}
