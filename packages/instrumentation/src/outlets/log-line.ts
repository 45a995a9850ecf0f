import type { Operation } from "../protocol/operation.ts";
import type { Logger } from "../types.ts";
import { errorCode, warnOnce } from "../warn.ts";
import { queueStderr } from "./stderr.ts";

export type LogLine = (operation: Operation) => void;

const MAX_WAITING_BYTES = 16 * 1024 * 1024;

function stderrLevel(level: string): Logger["info"] {
  return (fields, msg) => {
    // Some hosts never read a server's stderr. The journal still has every call.
    if (process.stderr.writableLength > MAX_WAITING_BYTES) return;
    queueStderr(`${JSON.stringify({ level, time: new Date().toISOString(), ...fields, msg })}\n`);
  };
}

function complain(error: unknown): void {
  warnOnce(
    "logger",
    `the logger threw (${errorCode(error)}), so its lines are missing. Calls and their records are not affected; fix the logger.`,
  );
}

/** One masked line for each call, with no payload in it. */
export function createLogLine(option: Logger | "stderr"): LogLine {
  const logger = option === "stderr" ? { info: stderrLevel("info"), warn: stderrLevel("warn") } : option;
  return ({ record, callId }) => {
    const { identity, decision, outcome } = record;
    const fields = {
      callId,
      side: record.side,
      server: record.server || undefined,
      method: record.method,
      tool: record.tool || undefined,
      user: identity.user || undefined,
      agent: identity.agent || undefined,
      tenant: identity.tenant || undefined,
      assurance: identity.assurance,
      effect: decision.effect,
      rule: decision.rule || undefined,
      outcome,
      error: record.message || undefined,
      durationMs: record.durationUs / 1000,
      resultBytes: record.result.bytes,
      traceId: record.traceId,
      spanId: record.spanId,
    };
    try {
      const write =
        (record.errorType !== "" || outcome === "denied") && logger.warn ? logger.warn : logger.info;
      const returned: unknown = write.call(logger, fields, `${record.name}: ${outcome}`);
      if (returned instanceof Promise) returned.catch(complain);
    } catch (error) {
      complain(error);
    }
  };
}
