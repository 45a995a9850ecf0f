import type { z } from "zod";
import { BUNDLE_FILE, digestOf } from "./format.ts";

/** The files of a bundle, by their paths inside it. Nothing about them has been checked. */
export interface BundleSource {
  names: readonly string[];
  /** Rejects with a `BundleFault` if the file is damaged. */
  read(name: string): Promise<Buffer>;
}

/** The bundle is not as it was exported. The message says how. */
export class BundleFault extends Error {
  override readonly name = "BundleFault";
}

export function parseJson<Value>(name: string, text: string, schema: z.ZodType<Value>): Value {
  try {
    return schema.parse(JSON.parse(text));
  } catch (cause) {
    throw new BundleFault(`${name} cannot be read.`, { cause });
  }
}

/** Reads files, and notes each that is missing, added or not as `SHA256SUMS` lists it. */
export class CheckedFiles {
  readonly #source: BundleSource;
  readonly #problems: string[];
  readonly #present: Set<string>;
  readonly #unread: Set<string>;
  #digests = new Map<string, string>();

  constructor(source: BundleSource, problems: string[]) {
    this.#source = source;
    this.#problems = problems;
    this.#present = new Set();
    for (const name of source.names) {
      if (this.#present.has(name)) problems.push(`${JSON.stringify(name)} is there twice.`);
      this.#present.add(name);
    }
    this.#unread = new Set(this.#present);
  }

  async trustDigests(expectedDigest: string): Promise<void> {
    const list = await this.read(BUNDLE_FILE.digests);
    if (digestOf(list) !== expectedDigest)
      throw new BundleFault(
        `The manifest is not that of these files: ${BUNDLE_FILE.digests} was changed, or the manifest is another export's.`,
      );
    const lines = list.toString().matchAll(/^(\w{64}) {2}(.+)$/gm);
    this.#digests = new Map(Array.from(lines, ([, digest = "", name = ""]) => [name, digest]));
  }

  async read(name: string): Promise<Buffer> {
    this.#unread.delete(name);
    const digest = this.#digests.get(name);
    this.#digests.delete(name);
    if (!this.#present.has(name)) throw new BundleFault(`${name} is missing.`);
    const bytes = await this.#source.read(name);
    if (digest !== undefined && digest !== digestOf(bytes)) this.#problems.push(`${name} was changed.`);
    return bytes;
  }

  async expect(name: string, expected: Uint8Array, original: string): Promise<void> {
    if (!(await this.read(name)).equals(expected))
      this.#problems.push(`${name} does not say what ${original} says.`);
  }

  /** The listed files that have not been read yet. */
  get stillListed(): string[] {
    return [...this.#digests.keys()];
  }

  /** After every listed file has been read. */
  noteAdded(): void {
    for (const name of this.#unread) this.#problems.push(`${JSON.stringify(name)} was added.`);
  }
}
