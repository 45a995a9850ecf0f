import type { IncomingMessage, ServerResponse } from "node:http";
import { isObject, objectOf, textOf } from "../json.ts";
import type { Recorder } from "../recorder.ts";
import { setTimeout } from "../timers.ts";
import type { NodeMiddleware } from "../types.ts";
import { safely } from "../warn.ts";
import {
  BODY_WAIT_MS,
  duringExchange,
  type Exchange,
  kindOfAnswer,
  MAX_BODY_BYTES,
  newExchange,
  recordUnserved,
} from "./http-exchange.ts";
import { headerReader } from "./sdk-shapes.ts";

/** Copies a request's body as it arrives, without reading it. */
function copyBody(request: IncomingMessage, exchange: Exchange): () => Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  let arrived = (): void => {};
  // What came before this middleware ran is waiting in the stream.
  if (request.readableLength > 0 && !request.readableFlowing && !request.readableEncoding) {
    const early: Buffer = request.read(request.readableLength);
    request.unshift(early);
    chunks.push(early);
  }
  const push = request.push.bind(request);
  request.push = (chunk: Buffer | null, encoding) => {
    if (chunk === null) arrived();
    else if (bytes <= MAX_BODY_BYTES) {
      chunks.push(chunk);
      bytes += chunk.length;
    }
    return push(chunk, encoding);
  };
  // A body parser that listens for events would otherwise carry on outside the exchange.
  const emit = request.emit.bind(request);
  request.emit = (event: string, ...parameters: unknown[]) =>
    duringExchange(exchange, () => emit(event, ...parameters));

  return async () => {
    if (!request.complete) {
      // Node throws away the rest of a body that nobody has begun to read.
      request.read(0);
      request.resume();
      await new Promise<void>((resolve) => {
        arrived = resolve;
        setTimeout(resolve, BODY_WAIT_MS).unref();
      });
    }
    return Buffer.concat(chunks);
  };
}

/** Headers given to writeHead are kept only in the text that was sent. */
function sentHeader(response: ServerResponse, name: string): string {
  const sent = new RegExp(`^${name}:(.*)$`, "im").exec(textOf(objectOf(response)._header))?.[1];
  return sent ?? String(response.getHeader(name) ?? "");
}

function callerLeft(response: ServerResponse): Promise<boolean> {
  if (response.destroyed) return Promise.resolve(true);
  return new Promise((resolve) =>
    response.prependOnceListener("close", () => resolve(!response.writableEnded)),
  );
}

function watch(
  recorder: Recorder,
  request: IncomingMessage,
  response: ServerResponse,
  exchange: Exchange,
): void {
  const body = copyBody(request, exchange);
  const header = headerReader(request.headers);
  const writeHead = response.writeHead.bind(response) as (...parameters: unknown[]) => ServerResponse;
  response.writeHead = (...parameters: unknown[]) => {
    writeHead(...parameters);
    const status = response.statusCode;
    const kind = exchange.recorded
      ? undefined
      : kindOfAnswer(header, status, sentHeader(response, "content-type"));
    if (!kind) return response;
    recordUnserved(recorder, exchange, async () => {
      const { auth, body: parsed } = objectOf(request);
      const left = kind === "subscription" ? callerLeft(response) : undefined;
      const copied = await body();
      return {
        envelope: { authInfo: isObject(auth) ? auth : undefined, header },
        status,
        challenge: sentHeader(response, "www-authenticate"),
        body: copied.length > 0 && header("content-encoding") === undefined ? copied : parsed,
        responseText: "",
        left,
      };
    });
    return response;
  };
}

export function nodeHook(recorder: Recorder): NodeMiddleware {
  return (request, response, next) => {
    const exchange = newExchange();
    if (objectOf(request).method === "POST")
      safely(() => watch(recorder, request as IncomingMessage, response as ServerResponse, exchange));
    return duringExchange(exchange, next);
  };
}
