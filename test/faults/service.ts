import { execFile } from "node:child_process";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Program } from "../support/program.ts";

export const run = promisify(execFile);

export interface Launch {
  /** One of the bundled programs. */
  program: "collector-process" | "embedded-process" | "front-process";
  /** Given the URL that it had before, if it has run. */
  options(formerUrl: string | undefined): object;
}

/** A process that is started again after each kill, as a supervisor would, with the same settings. */
export class Service {
  readonly name: string;
  /** The times that it ended without being killed. */
  readonly crashes: string[] = [];
  /** What it printed at its start. Empty while it is down, since its ports may then be another's. */
  urls: string[] = [];
  readonly #launch: Launch;
  readonly #logFile: string;
  #child: Program | undefined;
  #formerUrl: string | undefined;
  #isDoomed = false;
  #isRetired = false;

  constructor(name: string, logFolder: string, launch: Launch) {
    this.name = name;
    this.#launch = launch;
    this.#logFile = join(logFolder, `${name}.log`);
  }

  get child(): Program {
    if (!this.#child) throw new Error(`${this.name} has not been started.`);
    return this.#child;
  }

  get url(): string {
    if (!this.urls[0]) throw new Error(`${this.name} is down.`);
    return this.urls[0];
  }

  async start(): Promise<void> {
    if (this.#isRetired) throw new Error("The campaign is over.");
    const { program, options } = this.#launch;
    const settings = JSON.stringify(options(this.#formerUrl));
    const path = fileURLToPath(new URL(`${program}.mjs`, import.meta.url));
    const isFront = program === "front-process";
    const child = new Program([process.execPath, path, ...(isFront ? [settings] : [])], {
      env: { COLLECTOR_OPTIONS: settings },
    });
    this.#child = child;
    appendFileSync(this.#logFile, `${new Date().toISOString()} started\n`);
    child.process.stderr?.on("data", (text) => appendFileSync(this.#logFile, text));
    const count = program === "embedded-process" ? 2 : 1;
    this.urls = (await child.printed(new RegExp(`^(http:\\S+\\n){${count}}`, "m"))).trim().split("\n");
    this.#formerUrl = this.url;
    child.process.once("exit", (status, signal) => {
      if (this.urls.length > 0 && !(this.#isDoomed && signal === "SIGKILL"))
        this.crashes.push(`${this.name} ended by itself (${signal ?? status}): ${child.stderr.slice(-1500)}`);
      this.urls = [];
    });
  }

  /** `kill -9` */
  async kill(): Promise<void> {
    this.urls = [];
    await this.#child?.stop("SIGKILL");
  }

  /** For a `kill -9` from elsewhere, which `sent` reports. It serves until then. */
  async killedBy(sent: Promise<unknown>): Promise<void> {
    this.#isDoomed = true;
    await sent;
    await this.kill();
    this.#isDoomed = false;
  }

  async retire(): Promise<void> {
    this.#isRetired = true;
    await this.kill();
  }

  async residentMiB(): Promise<number> {
    return Number((await run("ps", ["-o", "rss=", "-p", String(this.child.process.pid)])).stdout) / 1024;
  }
}
