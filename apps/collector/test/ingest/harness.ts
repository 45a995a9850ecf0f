import { createMasker, generateMaskKey } from "@tooltrail/masking";
import Fastify from "fastify";
import { expect, onTestFinished } from "vitest";
import { exportRequest, keyValues, toProtobuf } from "../../../../packages/record/test/otlp-schema.ts";
import { createIngest, type IngestGrant, type RowSink } from "../../src/ingest/index.ts";

export * from "../../../../packages/record/test/otlp-schema.ts";

export const KEY = "test-ingest-key";
export const AUTHORIZATION = `Bearer ${KEY}`;
export const PROTOBUF = "application/x-protobuf";
export const TRACE_ID = "0af7651916cd43dd8448eb211c80319c";
export const START_US = Date.UTC(2026, 5, 1) * 1000;
export const OWN = { "tooltrail.producer": "0123456789abcdef01234567", "service.name": "billing" };

export const masker = createMasker({ key: generateMaskKey() });

export function span(attributes = {}, others = {}) {
  return {
    traceId: TRACE_ID,
    spanId: "b7ad6b7169203331",
    name: "work",
    kind: 2,
    startTimeUnixNano: `${START_US}000`,
    endTimeUnixNano: `${START_US + 1500}000`,
    attributes: keyValues(attributes),
    ...others,
  };
}

export function log(body, attributes = {}, others = {}) {
  return { timeUnixNano: `${START_US}000`, body, attributes: keyValues(attributes), ...others };
}

export function spanRequest(spans = [span()]) {
  return toProtobuf("traces", exportRequest("traces", spans));
}

/** A receiver on a loopback port, whose sink is an array. It stops with the test. */
export async function startIngest({ beforeAccept, ...options } = {}) {
  const rows = [];
  const refused = [];
  const logged = [];
  const grantOf = (keyId): IngestGrant => ({ workspace: "main", keyId, masker });
  const sink: RowSink = {
    async accept(part) {
      await beforeAccept?.(part);
      for (const row of part) rows.push(row);
    },
  };
  const ingest = createIngest({
    authenticate: (key) => (key.startsWith(KEY) ? grantOf(key) : undefined),
    sink,
    logger: { warn: (...line) => logged.push(line), error: (...line) => logged.push(line) },
    onRefused: (reason, count) => refused.push([reason, count]),
    ...options,
  });
  const app = Fastify({ forceCloseConnections: true });
  await app.register(ingest.routes);
  const url = await app.listen({ host: "127.0.0.1", port: 0 });
  onTestFinished(async () => {
    await ingest.close();
    await app.close();
  });

  async function post(signal, body, headers = {}) {
    const response = await fetch(`${url}/v1/${signal}`, {
      method: "POST",
      headers: { authorization: AUTHORIZATION, "content-type": PROTOBUF, ...headers },
      body,
      duplex: "half",
    });
    return {
      status: response.status,
      headers: response.headers,
      body: Buffer.from(await response.arrayBuffer()),
    };
  }

  const postJson = (signal, json) =>
    post(signal, typeof json === "string" ? json : JSON.stringify(json), {
      "content-type": "application/json",
    });

  return { ingest, url, rows, refused, logged, post, postJson };
}

/** The rows of some records, after checking that both encodings give the same ones. */
export async function normalize(signal, records, resource = {}, scope = "") {
  const { rows, post, postJson } = await startIngest();
  const request = exportRequest(signal, records, resource, scope);
  expect((await post(signal, toProtobuf(signal, request))).status).toBe(200);
  const fromProtobuf = rows.splice(0);
  expect((await postJson(signal, request)).status).toBe(200);
  const content = ({ salt, receivedAt, ...rest }) => rest;
  expect(rows.map(content)).toEqual(fromProtobuf.map(content));
  return fromProtobuf;
}

export function attributesOf(row) {
  return JSON.parse(row.attributes || "{}");
}
