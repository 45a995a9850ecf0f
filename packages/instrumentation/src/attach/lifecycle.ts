import type { Attributes } from "@tooltrail/record/otlp-writer";
import { elapsedUs, monotonicMs } from "../clock.ts";
import { isObject, type JsonObject, listOf, objectOf, textOf } from "../json.ts";
import { describeProgram } from "../program.ts";
import type { Connection } from "../protocol/connection.ts";
import { safely } from "../warn.ts";
import { interceptCallback } from "./intercept.ts";
import type { SdkTransport } from "./sdk-shapes.ts";
import { WatchedChild } from "./watched-child.ts";

/** Records a connection's start and close, and for a stdio client the program behind it. */
export function watchLifecycle(transport: SdkTransport, connection: Connection): void {
  let child =
    transport._process && new WatchedChild(transport._process, objectOf(transport._serverParams).env, false);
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
    if (transport._process) child = new WatchedChild(transport._process, launch?.env, relaysStderr);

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
