import { type ChildProcess, spawn } from "node:child_process";

const STOP_TIMEOUT_MS = 30_000;

export interface Ending {
  status: number | null;
  stdout: string;
  stderr: string;
}

export interface ProgramOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
}

/** This process's environment, less what would point a child at the developer's own collectors. */
function cleanEnvironment(settings: ProgramOptions["env"] = {}): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(TOOLTRAIL|OTEL)_/.test(name));
  const all = Object.entries({ ...Object.fromEntries(inherited), ...settings });
  return Object.fromEntries(all.filter((entry): entry is [string, string] => entry[1] !== undefined));
}

/** A child process whose output is kept. */
export class Program {
  readonly process: ChildProcess;
  /** Settles once it has ended, and so has every descendant that shares its output. */
  readonly ended: Promise<Ending>;
  stdout = "";
  stderr = "";

  constructor([command = "", ...args]: readonly string[], { env, cwd }: ProgramOptions = {}) {
    this.process = spawn(command, args, {
      cwd,
      env: cleanEnvironment(env),
      stdio: ["ignore", "pipe", "pipe"],
    });
    for (const stream of ["stdout", "stderr"] as const) {
      this.process[stream]?.setEncoding("utf8").on("data", (text: string) => {
        this[stream] += text;
      });
    }
    this.ended = new Promise((resolve, reject) => {
      this.process.once("error", reject);
      this.process.once("close", (status) => resolve({ status, stdout: this.stdout, stderr: this.stderr }));
    });
  }

  /** The first match in its standard output. Rejects if it ends without one. */
  printed(pattern: RegExp): Promise<string> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        const match = pattern.exec(this.stdout);
        if (match) resolve(match[0]);
      };
      look();
      this.process.stdout?.on("data", look);
      this.ended.then(({ status, stderr }) => {
        reject(new Error(`It ended with status ${status} and never printed ${pattern}:\n${stderr}`));
      }, reject);
    });
  }

  stop(signal: NodeJS.Signals = "SIGTERM"): Promise<Ending> {
    this.process.kill(signal);
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.process.kill("SIGKILL");
        reject(new Error(`${this.process.spawnargs.join(" ")}, or a descendant, outlived ${signal}.`));
      }, STOP_TIMEOUT_MS);
      this.ended.then(resolve, reject).finally(() => clearTimeout(timer));
    });
  }
}
