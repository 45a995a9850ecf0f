import { mkdir } from "node:fs/promises";
import type { Random } from "../../bench/support/random.ts";
import { Disk } from "./disk.ts";
import { type Load, secrets } from "./load.ts";
import { type Launch, Service } from "./service.ts";

/** Bounds a stall, not a speed. */
export const PATIENCE_MS = 90_000;

/** Where a rig's processes and disks come from, so that all of them end with the campaign. */
export class Site {
  readonly folder: string;
  readonly #hasDisks: boolean;
  readonly #closers: (() => Promise<unknown>)[] = [];

  constructor(folder: string, hasDisks: boolean) {
    this.folder = folder;
    this.#hasDisks = hasDisks;
  }

  onClose(closer: () => Promise<unknown>): void {
    this.#closers.push(closer);
  }

  service(name: string, launch: Launch): Service {
    const service = new Service(name, this.folder, launch);
    this.onClose(() => service.retire());
    return service;
  }

  /** Without disks it is only a folder, and no fault that needs more is planned. */
  async disk(name: string): Promise<Disk> {
    const disk = new Disk(`${this.folder}/${name}`);
    this.onClose(() => disk.unmount());
    await (this.#hasDisks ? disk.create() : mkdir(disk.path));
    return disk;
  }

  async close(): Promise<void> {
    for (const closer of this.#closers.splice(0).reverse()) await closer().catch(console.error);
  }
}

/** One deployment under test. */
export interface Rig {
  ingests: Service[];
  api: Service;
  /** The process that holds the engine, and its disk. */
  store: Service;
  disk: Disk;
  services: Service[];
  /** Those whose memory must stay flat. */
  watched: Service[];
  /** Whether a record is in the store by the time that it is acknowledged. */
  storesAtOnce: boolean;
}

/** What a fault may use. */
export interface Round<Target extends Rig = Rig> {
  rig: Target;
  load: Load;
  random: Random;
  /** Resolves once all that was made by now is stored. */
  caughtUp(): Promise<unknown>;
}

export interface Fault<Target extends Rig = Rig> {
  name: string;
  needsDisk?: boolean;
  /** Brings the fault about and ends it. It may return a remark on what it hit, and these are counted. */
  strike(round: Round<Target>): Promise<string | undefined> | Promise<void>;
}

/** Asks the engine directly, past the collector's own code. */
export async function query<Cells extends unknown[]>({ store }: Rig, text: string): Promise<Cells[]> {
  const settings = "database=tooltrail&default_format=JSONCompact&output_format_json_quote_64bit_integers=0";
  const front = store.urls.at(-1) ?? store.url;
  const response = await fetch(`${front}/?${settings}`, { method: "POST", body: text });
  const answer = await response.text();
  if (!response.ok) throw new Error(`${text}\nfailed: ${answer}`);
  return answer === "" ? [] : JSON.parse(answer).data;
}

export async function askApi({ api }: Rig, path: string, body?: object): Promise<unknown> {
  const response = await fetch(`${api.url}/api/v1/${path}`, {
    headers: { authorization: `Bearer ${secrets.adminToken}`, "content-type": "application/json" },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });
  if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
  return response.json();
}

export async function isReady({ url }: Service): Promise<boolean> {
  const response = await fetch(`${url}/readyz`);
  await response.arrayBuffer();
  return response.ok;
}
