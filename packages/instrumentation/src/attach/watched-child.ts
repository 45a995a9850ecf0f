import type { ChildProcess } from "node:child_process";
import type { Socket } from "node:net";
import type { Readable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { createWithheld } from "@tooltrail/masking";
import type { Attributes } from "@tooltrail/record/otlp-writer";
import { objectOf, textOf } from "../json.ts";
import { queueStderr } from "../outlets/stderr.ts";
import type { Closing, Connection } from "../protocol/connection.ts";
import { setTimeout } from "../timers.ts";

const STDERR_TAIL_CHARS = 16 * 1024;
const STDERR_TAIL_LINES = 20;
const MAX_WAITING_BYTES = 1024 * 1024;
const LAST_WORDS_WAIT_MS = 250;
const MIN_SECRET_CHARS = 8;
const ORDINARY_VARIABLE = /^(PATH|HOME|PWD|SHELL|TERM|LANG|LC_\w+|NODE_(ENV|OPTIONS)|npm_(?!config_)\w+)$/i;

/** A stdio server's process: how it ended, and what it last wrote to stderr. */
export class WatchedChild {
  readonly #child: ChildProcess;
  readonly #environment: unknown;
  #stderrTail = "";

  /** With `relaysStderr`, the host meant it to write to the host's own stderr, and we gave it a pipe. */
  constructor(child: ChildProcess, environment: unknown, relaysStderr: boolean) {
    this.#child = child;
    this.#environment = environment;
    const { stderr } = child;
    if (!stderr) return;
    const decoder = new StringDecoder();
    stderr.on("data", (chunk: Buffer) => this.#keep(decoder.write(chunk)));
    if (!relaysStderr) return;
    child.stderr = null;
    relay(child, stderr);
    closeWithoutStderr(child, stderr);
  }

  get details(): Attributes {
    return this.#child.pid === undefined ? {} : { "process.pid": this.#child.pid };
  }

  closing(connection: Connection): Closing {
    const { exitCode, signalCode, killed, stdin } = this.#child;
    const how = signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode}`;
    const walkedOut = !stdin?.writableEnded && !connection.open.sent.isEmpty;
    const failed = !killed && (exitCode !== 0 || walkedOut);
    const stderr = failed ? this.#lastWords(connection) : "";
    return {
      failed,
      text: `The server ${how}.`,
      details: {
        ...this.details,
        ...(signalCode ? { "tooltrail.exit.signal": signalCode } : { "process.exit.code": exitCode ?? 0 }),
        ...(stderr !== "" && { "tooltrail.stderr": stderr }),
      },
    };
  }

  /** They may quote a call, or a secret that the server was started with. */
  #lastWords(connection: Connection): string {
    const { masker } = connection.recorder;
    const withheld = createWithheld();
    // No rule can tell every credential by its name or form, so all that could be one is withheld.
    for (const [name, value] of Object.entries(objectOf(this.#environment))) {
      if (ORDINARY_VARIABLE.test(name)) continue;
      if (textOf(value).length >= MIN_SECRET_CHARS && !textOf(value).startsWith("/")) withheld.add(value);
      else masker.value({ [name]: value }, { level: "content", withheld });
    }
    const { spawnargs } = this.#child;
    const masked = masker.commandLine(spawnargs);
    withheld.add(
      spawnargs.filter((arg, at) => arg !== masked[at]).map((arg) => arg.replace(/^-[\w-]+=/, "")),
    );
    const maxChars = STDERR_TAIL_CHARS * 4;
    const { text } = masker.text(this.#stderrTail.trimEnd(), { withheld, maxChars });
    return connection.maskText(text, maxChars).text.split("\n").slice(-STDERR_TAIL_LINES).join("\n");
  }

  /** Keeps lines from their start only: the detectors would not know the second half of a secret. */
  #keep(more: string): void {
    const text = this.#stderrTail + more;
    if (text.length <= STDERR_TAIL_CHARS) {
      this.#stderrTail = text;
      return;
    }
    const lastLine = text.lastIndexOf("\n", text.length - 2) + 1;
    const firstWhole = text.indexOf("\n", text.length - STDERR_TAIL_CHARS) + 1 || lastLine;
    const tail = text.slice(Math.min(firstWhole, lastLine));
    this.#stderrTail =
      tail.length <= STDERR_TAIL_CHARS
        ? tail
        : tail.slice(0, STDERR_TAIL_CHARS - 1) + (tail.endsWith("\n") ? "\n" : " ");
  }
}

/** A slow reader holds the server up, as it would have without us, but not its last words. */
function relay(child: ChildProcess, stderr: Readable): void {
  let limitBytes = MAX_WAITING_BYTES;
  let unwritten = 0;
  const written = (): void => {
    if (--unwritten === 0) stderr.resume();
  };
  stderr.on("error", () => {});
  stderr.on("data", (chunk: Buffer) => {
    unwritten++;
    if (queueStderr(chunk, written) > limitBytes) stderr.pause();
  });
  child.once("exit", () => {
    limitBytes *= 4;
    stderr.resume();
  });
}

/**
 * The SDK learns of a server's end from `close`, which waits for every pipe. A process that the
 * server left behind may hold ours open, and must not keep the client waiting.
 */
function closeWithoutStderr(child: ChildProcess, stderr: Readable): void {
  let awaited = 2;
  const close = (): void => {
    if (stderr.closed) return;
    (stderr as Socket).unref();
    child.emit("close", child.exitCode, child.signalCode);
    child.removeAllListeners("close");
  };
  const arrived = (): void => {
    if (--awaited === 0) setTimeout(() => setImmediate(close), LAST_WORDS_WAIT_MS).unref();
  };
  child.once("exit", arrived);
  child.stdout?.once("close", arrived);
}
