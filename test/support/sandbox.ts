import { mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Api } from "./api.ts";
import { type Ending, Program, type ProgramOptions } from "./program.ts";

/** The same from test/support and from a bundle in bench/dist. */
export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
const BUILT_COMMAND = [process.execPath, join(ROOT, "apps/cli/dist/tooltrail.js")];
const SIGN_IN_LINK = /http:\/\/[\d.:]+\/#code=[\w-]+(?=["\s])/;

export interface Tooltrail {
  program: Program;
  home: string;
  url: string;
  signInUrl: string;
  api: Api;
}

interface UpOptions extends ProgramOptions {
  /** Default: a new folder. */
  home?: string;
  /** Follow `--port 0`, which they may override. */
  args?: string[];
  /** Default: `tooltrail up` as built in this checkout. */
  command?: string[];
}

/** Temporary folders and processes of the built product, all gone after `close`. */
export class Sandbox {
  readonly #folders: string[] = [];
  readonly #programs: Program[] = [];

  folder(): string {
    const folder = realpathSync(mkdtempSync(join(tmpdir(), "tooltrail-test-")));
    this.#folders.push(folder);
    return folder;
  }

  start(command: readonly string[], options?: ProgramOptions): Program {
    const program = new Program(command, options);
    this.#programs.push(program);
    return program;
  }

  /** Starts `tooltrail` with these arguments, and never in the developer's own state folder. */
  tooltrail(args: readonly string[], home = this.folder()): Program {
    return this.start([...BUILT_COMMAND, ...args], { env: { TOOLTRAIL_HOME: home } });
  }

  /** Runs `tooltrail` to its end. */
  run(args: readonly string[], home?: string): Promise<Ending> {
    return this.tooltrail(args, home).ended;
  }

  /** Starts `tooltrail up` on a free port, and waits for its sign-in link. */
  async up(options: UpOptions = {}): Promise<Tooltrail> {
    const { home = this.folder(), args = [], command = [...BUILT_COMMAND, "up"], env, cwd } = options;
    const program = this.start([...command, "--port", "0", ...args], {
      cwd,
      env: { TOOLTRAIL_HOME: home, ...env },
    });
    const signInUrl = await program.printed(SIGN_IN_LINK);
    const url = new URL(signInUrl).origin;
    const token = readFileSync(join(home, "admin-token"), "utf8").trim();
    return { program, home, url, signInUrl, api: new Api(url, token) };
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#programs.splice(0).map((program) => program.stop()));
    for (const folder of this.#folders.splice(0))
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
