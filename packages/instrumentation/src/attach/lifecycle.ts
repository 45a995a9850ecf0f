import type { ChildProcess } from "node:child_process";
import { StringDecoder } from "node:string_decoder";
import type { Attributes } from "@tooltrail/record/otlp-writer";
import { elapsedUs, monotonicMs } from "../clock.ts";
import { isObject, type JsonObject, listOf, objectOf, textOf } from "../json.ts";
import { describeProgram } from "../program.ts";
import type { Closing, Connection } from "../protocol/connection.ts";
import { safely, writeStderr } from "../warn.ts";
import { interceptCallback } from "./intercept.ts";
import type { SdkTransport } from "./sdk-shapes.ts";

const STDERR_TAIL_CHARS = 16 * 1024;
const STDERR_TAIL_LINES = 20;

/** Records a connection's start and close, and for a stdio client the program behind it. */
export function watchLifecycle(transport: SdkTransport, connection: Connection): void {
  let child: WatchedChild | undefined;
  interceptCallback<() => unknown>(transport, "onclose", (handler) => {
    safely(() => connection.close(child?.closing(connection)));
    return handler();
  });
  if (connection.link.side !== "client") return;

  const start = transport.start.bind(transport);
  transport.start = (...parameters) => {
    const startedMs = monotonicMs();
    const launch = isObject(transport._serverParams) ? transport._serverParams : undefined;
    // A server's last words are the best clue to its crash, so stderr passes through us.
    const relaysStderr = launch !== undefined && (launch.stderr ?? "inherit") === "inherit";
    if (relaysStderr) transport._serverParams = { ...launch, stderr: "pipe" };
    let starting: Promise<void>;
    try {
      starting = start(...parameters);
    } finally {
      if (relaysStderr) transport._serverParams = launch;
    }
    if (transport._process) child = new WatchedChild(transport._process, relaysStderr);

    const report = (error?: unknown): void =>
      safely(() =>
        connection.started({
          failed: error !== undefined,
          text:
            error === undefined
              ? undefined
              : `The connection did not start: ${textOf(objectOf(error).message)}`,
          details: {
            "tooltrail.duration_us": elapsedUs(startedMs),
            ...describeServer(connection, launch, child),
          },
        }),
      );
    starting.then(() => report(), report);
    return starting;
  };
}

function describeServer(
  connection: Connection,
  launch: JsonObject | undefined,
  child: WatchedChild | undefined,
): Attributes {
  const { recorder, link } = connection;
  if (!launch) return link.serverUrl ? { "url.full": recorder.masker.uri(link.serverUrl.href).text } : {};
  const program = describeProgram(recorder.masker, {
    command: textOf(launch.command),
    args: listOf(launch.args).map(textOf),
    cwd: textOf(launch.cwd) || process.cwd(),
    searchPath: textOf(objectOf(launch.env).PATH ?? process.env.PATH),
  });
  return { ...program, ...child?.details };
}

class WatchedChild {
  readonly #child: ChildProcess;
  #stderrTail = "";

  constructor(child: ChildProcess, relaysStderr: boolean) {
    this.#child = child;
    const decoder = new StringDecoder();
    child.stderr?.on("data", (chunk: Buffer) => {
      if (relaysStderr) writeStderr(chunk);
      const text = this.#stderrTail + decoder.write(chunk);
      // Whole lines only: the detectors would not know the second half of a secret.
      const lineEnd =
        text.length > STDERR_TAIL_CHARS ? text.indexOf("\n", text.length - STDERR_TAIL_CHARS) : -1;
      this.#stderrTail = lineEnd >= 0 ? text.slice(lineEnd + 1) : text.slice(0, STDERR_TAIL_CHARS);
    });
  }

  get details(): Attributes {
    return this.#child.pid === undefined ? {} : { "process.pid": this.#child.pid };
  }

  closing(connection: Connection): Closing {
    const { exitCode, signalCode, killed } = this.#child;
    const how = signalCode ? `was ended by ${signalCode}` : `exited with code ${exitCode}`;
    const failed = !killed && (exitCode !== 0 || [...connection.open.sent].length > 0);
    const stderr = failed ? connection.maskText(this.#stderrTail.trimEnd(), STDERR_TAIL_CHARS * 2).text : "";
    return {
      failed,
      text: `The server ${how}.`,
      details: {
        ...this.details,
        ...(signalCode ? { "tooltrail.exit.signal": signalCode } : { "process.exit.code": exitCode ?? 0 }),
        ...(stderr !== "" && { "tooltrail.stderr": stderr.split("\n").slice(-STDERR_TAIL_LINES).join("\n") }),
      },
    };
  }
}
