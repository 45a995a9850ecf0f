import { PROVISIONAL_OUTCOMES, type Row } from "@tooltrail/record";
import type { Call } from "@tooltrail/record/api";
import type { Hop, View } from "./views.ts";

const OPEN_OUTCOMES: readonly string[] = [...PROVISIONAL_OUTCOMES, "unknown", ""];

const isFinal = ({ outcome }: Row): boolean => !OPEN_OUTCOMES.includes(outcome);

/** Where an observer and the next one towards the receiver tell different stories. */
export function disagreementsOf(hop: Hop): Call["disagreements"] {
  const differ = (test: (sender: View, receiver: View) => boolean): boolean =>
    hop.some((receiver, position) => {
      const sender = hop[position - 1];
      return sender !== undefined && test(sender, receiver);
    });
  const found: Call["disagreements"] = [];
  if (differ((sender, receiver) => outcomesDiffer(sender.last, receiver.last))) found.push("outcome");
  if (differ((sender, receiver) => payloadsDiffer(sender.first, receiver.first, "arguments")))
    found.push("arguments");
  if (differ((sender, receiver) => resultsDiffer(sender.last, receiver.last))) found.push("result");
  return found;
}

function outcomesDiffer(sender: Row, receiver: Row): boolean {
  // The call's later rounds, or its task's end, went to another process of the receiver.
  if (isFinal(sender) && (receiver.outcome === "input_required" || receiver.outcome === "task")) return true;
  // An observer that has not finished, or whose last word is still on its way, contradicts nobody.
  if (!isFinal(sender) || !isFinal(receiver)) return false;
  const refusalArrived =
    receiver.outcome === "denied" && (sender.outcome === "tool_error" || sender.outcome === "error");
  return sender.outcome !== receiver.outcome && !refusalArrived;
}

function resultsDiffer(sender: Row, receiver: Row): boolean {
  return isFinal(sender) && sender.outcome === receiver.outcome && payloadsDiffer(sender, receiver, "result");
}

/** Sizes and tokens do not depend on the capture level, but compare only when whole and under one key. */
function payloadsDiffer(a: Row, b: Row, part: "arguments" | "result"): boolean {
  const whole = (row: Row): boolean => row.producer !== "" && row[`${part}Bytes`] > 0 && !row[`${part}Cut`];
  if (!whole(a) || !whole(b) || a.maskKeyId === "" || a.maskKeyId !== b.maskKeyId) return false;
  const summary = (row: Row): string => [row[`${part}Bytes`], ...row[`${part}Found`].toSorted()].join();
  return summary(a) !== summary(b);
}
