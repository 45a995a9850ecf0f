import type { IncomingMessage } from "node:http";
import { finished, type Readable } from "node:stream";
import { createUnzip } from "node:zlib";
import type { IngestLimits } from "./limits.ts";
import type { Lease } from "./memory-budget.ts";
import { Refusal } from "./refusal.ts";

const COMPRESSIONS = ["gzip", "x-gzip", "deflate"];

/** Each chunk is a trip to the thread pool. */
const UNZIP_CHUNK_BYTES = 128 * 1024;

/** Memory is taken as bytes arrive, so that announcing a large body reserves nothing. */
export async function readBody(
  request: IncomingMessage,
  lease: Lease,
  limits: IngestLimits,
): Promise<Buffer> {
  const compression = request.headers["content-encoding"]?.trim().toLowerCase() || "identity";
  if (compression !== "identity" && !COMPRESSIONS.includes(compression)) {
    throw new Refusal("unsupported_media", "Content-Encoding must be gzip, deflate or absent.");
  }
  if (Number(request.headers["content-length"]) > limits.maxBodyBytes) throw tooLarge("The body", limits);

  const sent = await collect(request, lease, limits, {
    subject: "The body",
    broken: () => new Refusal("incomplete", "The body did not arrive whole. Try again."),
  });
  if (compression === "identity" || sent.length === 0) return sent;

  const unzip = createUnzip({ chunkSize: UNZIP_CHUNK_BYTES }).end(sent);
  try {
    return await collect(unzip, lease, limits, {
      subject: "Decompressed, the body",
      broken: () =>
        new Refusal("malformed", `The body is not valid ${compression}, as its Content-Encoding says.`),
    });
  } finally {
    unzip.destroy();
  }
}

/**
 * A sender that is still writing sees the answer only if the rest of its body is read, and a reset
 * would hide the cause from it. One that keeps on writing is cut off.
 */
export function discardBody(request: IncomingMessage, limits: IngestLimits): void {
  let bytesLeft = 2 * limits.maxBodyBytes;
  request.on("data", (chunk: Buffer) => {
    bytesLeft -= chunk.length;
    if (bytesLeft < 0) request.destroy();
  });
}

function tooLarge(subject: string, { maxBodyBytes }: IngestLimits): Refusal {
  return new Refusal("too_large", `${subject} is larger than ${maxBodyBytes} bytes. Send smaller batches.`);
}

/** Leaves the stream open on failure, unlike iterating it, because the answer goes over the same socket. */
function collect(
  stream: Readable,
  lease: Lease,
  limits: IngestLimits,
  wording: { subject: string; broken(): Refusal },
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const deadline = setTimeout(() => {
      settle(
        new Refusal("incomplete", `The body did not arrive within ${limits.bodyTimeoutMs} ms. Try again.`),
      );
    }, limits.bodyTimeoutMs);
    const stopWatching = finished(stream, { writable: false }, (error) => settle(error && wording.broken()));

    function onData(chunk: Buffer): void {
      try {
        bytes += chunk.length;
        if (bytes > limits.maxBodyBytes) throw tooLarge(wording.subject, limits);
        // A buffer costs about this much besides its bytes, which matters when they come one at a time.
        lease.take(chunk.length + 200);
        chunks.push(chunk);
      } catch (error) {
        settle(error);
      }
    }

    function settle(error: unknown): void {
      clearTimeout(deadline);
      stopWatching();
      stream.off("data", onData).on("error", () => undefined);
      if (error) reject(error);
      else resolve(Buffer.concat(chunks, bytes));
      chunks.length = 0;
    }

    stream.on("data", onData);
  });
}
