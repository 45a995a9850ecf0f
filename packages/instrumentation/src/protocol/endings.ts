import type { Outcome } from "@tooltrail/record";
import { isObject, type JsonObject, listOf, objectOf, parseJson, textOf } from "../json.ts";
import type { RecordedDecision } from "../records.ts";
import { errorCode } from "../warn.ts";
import { refusal } from "./gate.ts";

/** How an operation, or one round of it, came to an end. Nothing in it is masked yet. */
export interface Ending {
  outcome: Outcome;
  errorType: string;
  errorText: string;
  result: unknown;
}

export function failure(outcome: Outcome, errorType: string, errorText: string, result?: unknown): Ending {
  return { outcome, errorType, errorText, result };
}

export function success(outcome: Outcome, result: unknown): Ending {
  return { outcome, errorType: "", errorText: "", result };
}

export const STREAM_CANCELLED = failure("cancelled", "cancelled", "The caller closed the request's stream.");

const MAX_ERROR_BLOCKS = 16;

export function endingOfError(error: unknown): Ending {
  const { code, message, data } = objectOf(error);
  return failure(
    "error",
    textOf(code) || "_OTHER",
    textOf(message),
    data === undefined ? undefined : { data },
  );
}

export function taskIdOf(result: unknown): string {
  const { resultType, taskId, task, content } = objectOf(result);
  if (resultType === "task") return textOf(taskId);
  return isObject(task) && listOf(content).length === 0 ? textOf(task.taskId) : "";
}

export function endingOfResult(result: unknown): Ending {
  const { isError, content, resultType } = objectOf(result);
  if (isError === true) {
    const blocks = listOf(content).slice(0, MAX_ERROR_BLOCKS);
    const text = blocks.map((block) => textOf(objectOf(block).text)).filter(Boolean);
    return failure("tool_error", "tool_error", text.join("\n"), result);
  }
  if (resultType === "input_required") return success("input_required", result);
  return success(taskIdOf(result) === "" ? "ok" : "task", result);
}

export function endingOfResponse(response: JsonObject): Ending {
  return response.error == null ? endingOfResult(response.result) : endingOfError(response.error);
}

/** The protocol has no word for a timeout, but every SDK gives it as the reason. */
export function endingOfCancellation(reason: string): Ending {
  const outcome = /time[ds]?[ -]?out/i.test(reason) ? "timeout" : "cancelled";
  return failure(outcome, outcome, reason);
}

/** What an HTTP status and its challenge say about authorization, if anything. */
export function decisionOfStatus(status: number, challenge: string): RecordedDecision | undefined {
  if (status === 401) return refusal("invalid_token", "The access token was missing or invalid.", "oauth");
  if (status === 429) {
    return {
      ...refusal("http_429", "The caller sent too many requests.", "application"),
      effect: "rate_limited",
    };
  }
  if (status !== 403) return undefined;
  if (!/insufficient[_ ]scope|upscoping/i.test(challenge)) {
    return refusal("http_403", "The request was refused with no OAuth challenge.", "application");
  }
  const scope = /(?:\bscope=|required )"([^"]{1,500})"/.exec(challenge)?.[1];
  return refusal(
    "insufficient_scope",
    scope ? `The token lacks the scope ${scope}.` : "The token lacks a scope.",
    "oauth",
  );
}

const STATUS_OF_ERROR_CLASS: Record<string, number> = { UnauthorizedError: 401, InsufficientScopeError: 403 };

/** Each SDK's errors hold the HTTP status in a place of their own. */
export function endingOfSendFailure(error: unknown): {
  ending: Ending;
  decision: RecordedDecision | undefined;
} {
  const { status, code, data, message, cause } = objectOf(error);
  const text = textOf(message);
  const httpStatus = [
    status,
    code,
    objectOf(data).status,
    error instanceof Error
      ? (STATUS_OF_ERROR_CLASS[error.name] ?? STATUS_OF_ERROR_CLASS[error.constructor.name])
      : undefined,
    Number(/\(HTTP (\d{3})\)/.exec(text)?.[1]),
  ].find((value): value is number => typeof value === "number" && value >= 400 && value < 600);
  const decision = httpStatus ? decisionOfStatus(httpStatus, text) : undefined;
  // Modern servers give some JSON-RPC errors an HTTP status too, and the SDK then throws.
  const answered = objectOf(parseJson(textOf(objectOf(data).text))).error;
  if (isObject(answered)) return { ending: endingOfError(answered), decision };
  return {
    ending: failure(
      "error",
      httpStatus ? String(httpStatus) : errorCode(cause instanceof Error ? cause : error),
      text,
    ),
    decision,
  };
}
