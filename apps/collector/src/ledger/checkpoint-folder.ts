import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { type Checkpoint, type Handover, splitNotes } from "@tooltrail/ledger";
import { orIfAbsent, replaceFile } from "./files.ts";

const SUFFIX = ".note";
const READABLE_BY_ALL = 0o644;

export interface KeptNote {
  text: string;
  source: string;
}

/** Copies of the signed notes outside the database: for each shard, the last checkpoint of each hour. */
export class CheckpointFolder {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  keepCheckpoint({ shard, signedAtMs, text }: Checkpoint): Promise<void> {
    const hour = new Date(signedAtMs).toISOString().slice(0, 13);
    return replaceFile(join(this.#path, `shard-${shard}`, hour + SUFFIX), text, READABLE_BY_ALL);
  }

  keepHandover({ from, to, text }: Handover): Promise<void> {
    return replaceFile(join(this.#path, "keys", `${from.id}-${to.id}${SUFFIX}`), text, READABLE_BY_ALL);
  }

  async latest(shard: number): Promise<KeptNote[]> {
    return this.#read((await this.#files(`shard-${shard}`)).slice(-1));
  }

  async handovers(): Promise<KeptNote[]> {
    return this.#read(await this.#files("keys"));
  }

  async all(): Promise<KeptNote[]> {
    return this.#read(await this.#files(""));
  }

  async #files(below: string): Promise<string[]> {
    const folder = join(this.#path, below);
    const names = await readdir(folder, { recursive: true }).catch(orIfAbsent([]));
    return names
      .filter((name) => name.endsWith(SUFFIX))
      .sort()
      .map((name) => join(folder, name));
  }

  async #read(files: readonly string[]): Promise<KeptNote[]> {
    const notes: KeptNote[] = [];
    for (const file of files) {
      for (const text of splitNotes(await readFile(file, "utf8"))) notes.push({ text, source: this.#path });
    }
    return notes;
  }
}
