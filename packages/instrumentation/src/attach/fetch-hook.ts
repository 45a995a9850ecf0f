import { isObject, objectOf } from "../json.ts";
import type { Recorder } from "../recorder.ts";
import { clearTimeout, setTimeout } from "../timers.ts";
import type { FetchHandler } from "../types.ts";
import { safely } from "../warn.ts";
import {
  BODY_WAIT_MS,
  duringExchange,
  kindOfAnswer,
  MAX_BODY_BYTES,
  newExchange,
  recordUnserved,
} from "./http-exchange.ts";
import { headerReader } from "./sdk-shapes.ts";

/** As much of a body as comes within the limits. */
async function readText({ body }: Request | Response): Promise<string> {
  const reader = body?.getReader();
  if (!reader) return "";
  const stop = (): void => void reader.cancel().catch(() => {});
  const timer = setTimeout(stop, BODY_WAIT_MS).unref();
  const chunks: Uint8Array[] = [];
  try {
    for (let bytes = 0; bytes <= MAX_BODY_BYTES; ) {
      const { done, value } = await reader.read();
      if (done) break;
      chunks.push(value);
      bytes += value.length;
    }
  } catch {
    // The caller hung up; the headers may still say what it wanted.
  }
  clearTimeout(timer);
  stop();
  return Buffer.concat(chunks).toString();
}

/** The same response, and whether it was the caller who ended its stream. */
function watchSubscription(
  request: Request,
  response: Response,
): { response: Response; left: Promise<boolean> } {
  const { readable, writable } = new TransformStream();
  // These refer to the request, because a collected one no longer passes on its abort.
  const left = new Promise<boolean>((resolve) => {
    request.signal.addEventListener("abort", () => resolve(true), { once: true });
    if (request.signal.aborted) resolve(true);
    response.body?.pipeTo(writable).then(
      () => resolve(request.signal.aborted),
      () => resolve(true),
    );
  });
  return { response: new Response(readable, response), left };
}

export function hookFetch<Handler extends FetchHandler>(recorder: Recorder, handler: Handler): Handler {
  if (typeof handler !== "function") {
    throw new TypeError("tooltrail: instrumentFetch() takes a function, such as handler.fetch.");
  }
  async function hooked(this: unknown, request: Request, ...rest: never[]): Promise<Response> {
    if (request.method !== "POST") return handler.call(this, request, ...rest);
    const { authInfo, parsedBody } = objectOf(rest[0]);
    // A scope check reads the body before it refuses, so a copy must be taken first.
    const copy = parsedBody === undefined && !request.bodyUsed ? safely(() => request.clone()) : undefined;
    const exchange = newExchange();
    const response = await duringExchange(exchange, () => handler.call(this, request, ...rest));

    const header = headerReader(request.headers);
    const kind = exchange.recorded
      ? undefined
      : kindOfAnswer(header, response.status, response.headers.get("content-type") ?? "");
    const subscribed = kind === "subscription" && response.body !== null;
    if (!kind) {
      copy?.body?.cancel().catch(() => {});
      return response;
    }
    const subscription = subscribed ? safely(() => watchSubscription(request, response)) : undefined;
    recordUnserved(recorder, exchange, async () => {
      const refusal = subscribed ? undefined : response.clone();
      return {
        envelope: { authInfo: isObject(authInfo) ? authInfo : undefined, header },
        status: response.status,
        challenge: response.headers.get("www-authenticate") ?? "",
        body: copy ? await readText(copy) : parsedBody,
        responseText: refusal ? await readText(refusal) : "",
        left: subscription?.left,
      };
    });
    return subscription?.response ?? response;
  }
  return hooked as FetchHandler as Handler;
}
