import type { Attributes } from "@tooltrail/record/otlp-writer";
import { type Courier, MAX_REQUEST_BYTES } from "./courier.ts";
import { FRAME, FrameReader } from "./frames.ts";
import type { Segment } from "./segments.ts";

/** Delivers the finished records that the segment holds now, and moves its mark past them. */
export async function shipSegment(segment: Segment, resource: Attributes, courier: Courier): Promise<void> {
  const endBytes = segment.bytes;
  while (segment.shippedBytes < endBytes) {
    await courier.connect();
    const length = Math.min(endBytes - segment.shippedBytes, MAX_REQUEST_BYTES);
    const frame = new FrameReader(segment.read(segment.shippedBytes, length));
    const spans: Buffer[] = [];
    const logs: Buffer[] = [];
    while (frame.next()) {
      const { type } = frame;
      if (type === FRAME.span) spans.push(frame.payload);
      else if (type === FRAME.log || type === FRAME.exit) logs.push(frame.payload);
    }
    await courier.deliver("traces", resource, spans);
    await courier.deliver("logs", resource, logs);
    // Nothing can be read past a torn frame; whatever was there shows as a gap.
    segment.shippedBytes = frame.end > 0 ? segment.shippedBytes + frame.end : endBytes;
  }
}
