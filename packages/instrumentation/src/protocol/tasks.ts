import type { Masker } from "@tooltrail/masking";
import { BoundedMap } from "../bounded-map.ts";
import { type JsonObject, objectOf, textOf } from "../json.ts";
import { setTimeout } from "../timers.ts";
import { safely } from "../warn.ts";
import type { Connection } from "./connection.ts";
import { type Ending, endingOfError, endingOfResult, failure, success, taskIdOf } from "./endings.ts";
import { type Direction, META, opposite } from "./link.ts";
import type { Operation } from "./operation.ts";

const MAX_TASKS = 10_000;
const MIN_UNIQUE_ID_CHARS = 16;
/** In the 2025 revision a finished task's result comes in a further request, if at all. */
const RESULT_WAIT_MS = 5_000;

/** Tasks whose end is known and whose result is awaited, each with the way to write its row. */
const awaitingResult = new Map<Operation, () => void>();

export function settleFinishedTasks(): void {
  for (const settle of awaitingResult.values()) safely(settle);
}

function taskKey(connection: Connection, direction: Direction, taskId: string): string {
  // A short id may be a counter of its session. A long one may be polled after reconnecting.
  const conversation = taskId.length < MIN_UNIQUE_ID_CHARS ? connection.conversationKey : "";
  return `${connection.serverKey}\n${conversation}\n${direction}\n${taskId}`;
}

/** Gives a call that became a task its final outcome, once a poll or a notification tells it. */
export class Tasks {
  readonly #masker: Masker;
  readonly #open = new BoundedMap<string, Operation>(MAX_TASKS);

  constructor(masker: Masker) {
    this.#masker = masker;
  }

  /** The call behind the task that a message is about. */
  find(connection: Connection, direction: Direction, params: Readonly<JsonObject>): Operation | undefined {
    if (this.#open.size === 0) return undefined;
    const taskId = textOf(params.taskId ?? objectOf(objectOf(params._meta)[META.relatedTask]).taskId);
    return (
      this.#open.get(taskKey(connection, direction, taskId)) ??
      this.#open.get(taskKey(connection, opposite(direction), taskId))
    );
  }

  created(operation: Operation, result: unknown): void {
    const taskId = taskIdOf(result);
    operation.setDetail("task", this.#masker.token("task", taskId));
    this.#open.set(taskKey(operation.connection, operation.direction, taskId), operation);
  }

  /** After a task's first row is written. It may be over already. */
  learnFirstStatus(operation: Operation, result: unknown): void {
    this.learnStatus(operation.connection, operation.direction, objectOf(objectOf(result).task ?? result));
  }

  /** Reads the answer to `tasks/get`, `tasks/result` or `tasks/cancel`. */
  learn(poll: Operation, ending: Ending): void {
    const { connection, direction, params, record } = poll;
    const taskId = textOf(params.taskId);
    if (taskId === "") return;
    poll.setDetail("task", this.#masker.token("task", taskId));
    if (params.inputResponses !== undefined)
      this.find(connection, direction, params)?.withhold(params.inputResponses, record.arguments.bytes);
    if (record.method === "tasks/result") {
      // An error may be the poll's own, such as asking for another caller's task.
      const key = taskKey(connection, direction, taskId);
      const task = this.#open.get(key);
      const isTasks =
        ending.outcome === "ok" ||
        ending.outcome === "tool_error" ||
        (ending.outcome === "error" && task && awaitingResult.has(task));
      if (isTasks) this.#settle(key, ending);
    } else if (ending.outcome === "ok")
      this.learnStatus(connection, direction, { ...objectOf(ending.result), taskId });
  }

  learnStatus(connection: Connection, direction: Direction, state: Readonly<JsonObject>): void {
    const key = taskKey(connection, direction, textOf(state.taskId));
    const task = this.#open.get(key);
    const text = textOf(state.statusMessage);
    if (!task) return;
    if (state.status === "cancelled") this.#settle(key, failure("cancelled", "cancelled", text));
    else if (state.status !== "completed" && state.status !== "failed") return;
    else if (state.error !== undefined) this.#settle(key, endingOfError(state.error));
    else if (state.result !== undefined) this.#settle(key, endingOfResult(state.result));
    else if (!awaitingResult.has(task)) {
      const ending =
        state.status === "failed" ? failure("error", "task_failed", text) : success("ok", undefined);
      const endedAtUs = task.elapsedUs;
      const settle = (): void => {
        awaitingResult.delete(task);
        this.#settle(key, ending, endedAtUs);
      };
      awaitingResult.set(task, settle);
      setTimeout(() => awaitingResult.has(task) && safely(settle), RESULT_WAIT_MS).unref();
    }
  }

  #settle(key: string, ending: Ending, durationUs?: number): void {
    const task = this.#open.get(key);
    if (!task) return;
    this.#open.delete(key);
    awaitingResult.delete(task);
    task.record.step++;
    task.conclude(ending, durationUs);
  }
}
