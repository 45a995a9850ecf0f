import { readdir, rename, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import { EVENT } from "@tooltrail/record";
import { type Attributes, ProtoWriter } from "@tooltrail/record/otlp-writer";
import { SEVERITY } from "../records.ts";
import { errorCode, warnOnce } from "../warn.ts";
import type { Courier } from "./courier.ts";
import type { Destination } from "./destination.ts";
import { encodeNote, lostNumbering } from "./encode.ts";
import { FRAME, FRAME_HEAD_BYTES, FrameReader, parseHeader } from "./frames.ts";
import { isOwnerGone, RELEASED, thisOwner } from "./owner.ts";
import { FileSegment, SEGMENT_SUFFIX } from "./segments.ts";
import { shipSegment } from "./ship-segment.ts";

const PRODUCER_FOLDER = /^([0-9a-f]{24})\.([\w-]+)$/;
const MAX_HEADER_BYTES = 64 * 1024;

/** Ships and deletes what dead producers left for this destination. Throws DeliveryError. */
export async function shipAbandoned(destination: Destination, courier: Courier): Promise<void> {
  for (const folder of destination.folders) {
    for (const name of await readdir(folder).catch(() => [])) {
      const [, producer, owner] = PRODUCER_FOLDER.exec(name) ?? [];
      if (!producer || !owner) continue;
      const lease = await stat(join(folder, name)).catch(() => undefined);
      if (!lease || !isOwnerGone(owner, Date.now() - lease.mtimeMs)) continue;

      await courier.connect();
      // Of all who find the folder, one wins the rename. If that one dies too, it is found again.
      const claimed = join(folder, `${producer}.${thisOwner()}`);
      try {
        await rename(join(folder, name), claimed);
        await utimes(claimed, new Date(), new Date());
      } catch {
        continue;
      }
      try {
        if (await shipProducer(claimed, courier)) await rm(claimed, { recursive: true });
      } catch (error) {
        if (errorCode(error) !== "ENOENT") throw error;
      } finally {
        await rename(claimed, join(folder, `${producer}.${RELEASED}`)).catch(() => {});
      }
    }
  }
}

/** False if the folder must be left for a later release. */
async function shipProducer(folder: string, courier: Courier): Promise<boolean> {
  const readable: { segment: FileSegment; resource: Attributes }[] = [];
  for (const name of (await readdir(folder)).filter((file) => file.endsWith(SEGMENT_SUFFIX)).sort()) {
    const segment = FileSegment.existing(join(folder, name));
    const resource = parseHeader(segment.read(0, MAX_HEADER_BYTES));
    if (resource === "newer") {
      warnOnce("newer-journal", `${folder} was written by a newer Tooltrail. Upgrade to have it shipped.`);
      return false;
    }
    if (resource) readable.push({ segment, resource });
  }

  const last = readable.at(-1);
  for (const { segment, resource } of readable) {
    await shipSegment(segment, resource, courier);
    // Each segment begins with the calls then open, so the last alone tells how things ended.
    if (segment === last?.segment) await shipEnding(segment, resource, courier);
    segment.remove();
  }
  return true;
}

async function shipEnding(segment: FileSegment, resource: Attributes, courier: Courier): Promise<void> {
  const unfinished = new Map<number, Buffer>();
  const frame = new FrameReader(segment.read(0, segment.bytes));
  let lastSeq = 0;
  let signedOff = false;
  while (frame.next()) {
    if (frame.type === FRAME.begun) unfinished.set(frame.call, frame.payload);
    else if (frame.type === FRAME.span) unfinished.delete(frame.call);
    lastSeq = Math.max(lastSeq, frame.seq);
    signedOff = frame.type === FRAME.exit;
  }
  await courier.deliver("traces", resource, [...unfinished.values()]);
  if (signedOff) return;

  const writer = new ProtoWriter();
  encodeNote(
    writer,
    {
      name: EVENT.processLost,
      severity: SEVERITY.warn,
      message: `The process ended without saying so. Calls in flight: ${unfinished.size}.`,
      details: { "tooltrail.last_seq": lastSeq, "tooltrail.interrupted": unfinished.size },
    },
    lostNumbering(lastSeq),
  );
  await courier.deliver("logs", resource, [writer.copy(FRAME_HEAD_BYTES)]);
}
