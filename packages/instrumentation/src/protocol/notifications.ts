import { type JsonObject, textOf } from "../json.ts";
import type { Connection } from "./connection.ts";
import { endingOfCancellation } from "./endings.ts";
import { type Direction, type Envelope, opposite } from "./link.ts";
import { noteLogMessage } from "./log-messages.ts";

/** True for a notification that belongs to another record, and so is not a call of its own. */
export function absorbNotification(
  connection: Connection,
  direction: Direction,
  method: string,
  params: Readonly<JsonObject>,
  envelope: Envelope,
): boolean {
  const { open, recorder } = connection;
  switch (method) {
    case "notifications/progress": {
      const operation = open[opposite(direction)].findByProgressToken(params.progressToken);
      if (operation) operation.progressCount++;
      return operation !== undefined;
    }
    case "notifications/cancelled": {
      const operation = open[direction].findLatest(params.requestId);
      if (operation) connection.end(operation, endingOfCancellation(textOf(params.reason)));
      // A timeout has ended the call already.
      return open[direction].wasAbandoned(params.requestId);
    }
    case "notifications/message":
      noteLogMessage(connection, direction, params, envelope);
      return true;
    case "notifications/tasks":
    case "notifications/tasks/status":
      recorder.tasks.learnStatus(connection, opposite(direction), params);
      return false;
    default:
      return false;
  }
}
