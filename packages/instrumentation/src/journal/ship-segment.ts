import type { Attributes } from "@tooltrail/record/otlp-writer";
import type { Courier } from "./courier.ts";
import { FRAME, type Frame, parseFrames } from "./frames.ts";
import type { Segment } from "./segments.ts";

/** Larger than any frame, and within what the collector takes in one request. */
export const MAX_REQUEST_BYTES = 4_000_000;

export function payloadsOf(frames: readonly Frame[], ...types: number[]): Buffer[] {
  return frames.filter((frame) => types.includes(frame.type)).map((frame) => frame.payload);
}

/** Delivers the finished records that the segment holds now, and moves its mark past them. */
export async function shipSegment(segment: Segment, resource: Attributes, courier: Courier): Promise<void> {
  const endBytes = segment.bytes;
  while (segment.shippedBytes < endBytes) {
    await courier.connect();
    const length = Math.min(endBytes - segment.shippedBytes, MAX_REQUEST_BYTES);
    const { frames, wholeBytes } = parseFrames(segment.read(segment.shippedBytes, length));
    await courier.deliver("traces", resource, payloadsOf(frames, FRAME.span));
    await courier.deliver("logs", resource, payloadsOf(frames, FRAME.log, FRAME.exit));
    // Nothing can be read past a torn frame; whatever was there shows as a gap.
    segment.shippedBytes = wholeBytes > 0 ? segment.shippedBytes + wholeBytes : endBytes;
  }
}
