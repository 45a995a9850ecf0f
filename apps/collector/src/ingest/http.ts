import { WORKSPACE_HEADER } from "@tooltrail/record";
import { CONTENT_TYPES, type Encoding, encodeFailure, encodeSuccess } from "@tooltrail/record/otlp";
import type { FastifyError, FastifyPluginAsync, FastifyRequest } from "fastify";
import { discardBody, readBody } from "./body.ts";
import type { Receiver } from "./receiver.ts";
import { metricsRefusal, Refusal } from "./refusal.ts";

const ENCODINGS = new Map<string, Encoding>([
  [CONTENT_TYPES.protobuf, "protobuf"],
  ["application/protobuf", "protobuf"],
  [CONTENT_TYPES.json, "json"],
]);

function encodingOf({ headers }: FastifyRequest): Encoding | undefined {
  return ENCODINGS.get(headers["content-type"]?.split(";")[0]?.trim().toLowerCase() ?? "");
}

function isBodiless({ headers }: FastifyRequest): boolean {
  return !headers["transfer-encoding"] && !Number(headers["content-length"]);
}

function contentTypeRefusal(): Refusal {
  return new Refusal(
    "unsupported_media",
    `Content-Type must be ${CONTENT_TYPES.protobuf} or ${CONTENT_TYPES.json}.`,
  );
}

export function createRoutes(receiver: Receiver): FastifyPluginAsync {
  return async (app) => {
    // The body stays unread until the handler has authenticated its sender.
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", (_request, _body, done) => done(null));

    app.setErrorHandler((error: FastifyError, request, reply) => {
      const badContentType = error.code === "FST_ERR_CTP_INVALID_MEDIA_TYPE";
      // A refusal by one of the server's own hooks is the server's to answer.
      if (!badContentType && error.statusCode !== undefined && error.statusCode < 500) throw error;
      const refusal = receiver.refuse(badContentType ? contentTypeRefusal() : error);
      const encoding = encodingOf(request) ?? "json";
      discardBody(request.raw, receiver.limits);
      if (refusal.retryAfterSeconds) reply.header("retry-after", refusal.retryAfterSeconds);
      if (refusal.reason === "unauthenticated") reply.header("www-authenticate", "Bearer");
      if (refusal.reason === "incomplete") reply.header("connection", "close");
      return reply
        .code(refusal.httpStatus)
        .type(CONTENT_TYPES[encoding])
        .send(encodeFailure(encoding, refusal));
    });

    for (const signal of ["traces", "logs"] as const) {
      app.post(`/v1/${signal}`, async (request, reply) => {
        const grant = await receiver.authenticate(request.headers.authorization);
        const encoding = encodingOf(request) ?? (isBodiless(request) ? "protobuf" : undefined);
        if (!encoding) throw contentTypeRefusal();
        const partial = await receiver.receive({
          signal,
          encoding,
          grant,
          read: (lease) => readBody(request.raw, lease, receiver.limits),
        });
        return reply
          .header(WORKSPACE_HEADER, grant.workspace)
          .type(CONTENT_TYPES[encoding])
          .send(encodeSuccess(signal, encoding, partial));
      });
    }

    app.post("/v1/metrics", async (request) => {
      await receiver.authenticate(request.headers.authorization);
      throw metricsRefusal();
    });
  };
}
