import { hash } from "node:crypto";
import { EVENT, type Row } from "@tooltrail/record";
import { blankRow } from "@tooltrail/record/rows";

const SEVERITY_ERROR = 17;

export interface Gap {
  reason: "offsets_expired" | "log_replaced";
  topic: string;
  partition: number;
  /** The first offset that was not read. */
  fromOffset: number;
  /** Where reading went on. */
  toOffset: number;
}

/** It has no workspace, since nobody knows whose records were lost, and so it shows in all of them. */
export function gapRow(gap: Gap, noticedAt: number): Row {
  const { reason, topic, partition, fromOffset, toOffset } = gap;
  const where = `partition ${partition} of ${topic}`;
  const attributes = JSON.stringify({
    "tooltrail.gap.reason": reason,
    "tooltrail.gap.topic": topic,
    "tooltrail.gap.partition": partition,
    "tooltrail.gap.from_offset": fromOffset,
    "tooltrail.gap.to_offset": toOffset,
  });
  return {
    ...blankRow(),
    kind: "event",
    name: EVENT.gap,
    service: "tooltrail",
    severity: SEVERITY_ERROR,
    startedAt: noticedAt,
    receivedAt: noticedAt,
    salt: hash("sha256", attributes + noticedAt).slice(0, 32),
    message:
      reason === "offsets_expired"
        ? `Kafka deleted ${toOffset - fromOffset} messages of ${where} before they were stored.`
        : `The ${where} is not the log that was read up to offset ${fromOffset}. Whatever was unread in that log is missing.`,
    attributes,
  };
}
