import { isObject, type JsonObject, textOf } from "../json.ts";
import type { RecordedDecision } from "../records.ts";
import { refusal } from "./gate.ts";
import { isModern } from "./link.ts";
import type { Operation } from "./operation.ts";

const COLLECTOR_TIMEOUT_MS = 5_000;
const REFUSED_CODE = 403;

/** A refusal is an error result, which the model behind the caller gets to read. */
export function refusalResponse(
  id: unknown,
  params: Readonly<JsonObject>,
  { effect, rule, reason }: RecordedDecision,
  protocolVersion: string,
): JsonObject {
  const text = `Tool call refused (${effect}, rule ${rule}). ${reason}`.trim();
  // A caller that asked for a task accepts no other result.
  if (isObject(params.task)) return { jsonrpc: "2.0", id, error: { code: REFUSED_CODE, message: text } };
  const result = {
    content: [{ type: "text", text }],
    isError: true,
    ...(isModern(protocolVersion) && { resultType: "complete" }),
  };
  return { jsonrpc: "2.0", id, result };
}

function refuse(operation: Operation): void {
  const { decision, protocolVersion } = operation.record;
  operation.refusal = refusalResponse(operation.id, operation.params, decision, protocolVersion);
}

function refuseUnrecorded(operation: Operation): void {
  operation.decide(refusal("strict", "The call could not be put on record."));
  refuse(operation);
}

/** Decides a tool call and puts its start on record, both before it may be dispatched. */
export function admit(operation: Operation): void {
  const { recorder, link } = operation.connection;
  const { record, params } = operation;
  if (recorder.gate && link.governed) {
    operation.decide(recorder.gate.decide(textOf(params.name), record.identity, params.arguments));
  }
  const onDisk = operation.begin();
  if (operation.isRefused) refuse(operation);
  else if (recorder.strict === true && !onDisk) refuseUnrecorded(operation);
  else if (recorder.strict === "collector") {
    operation.reportRunning();
    operation.cleared = recorder.store.flush(COLLECTOR_TIMEOUT_MS).then((stored) => {
      if (!stored && !operation.ended) refuseUnrecorded(operation);
    });
  }
}
