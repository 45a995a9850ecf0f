import { request } from "node:https";
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { generate } from "selfsigned";
import { expect, onTestFinished, test } from "vitest";
import { startCollector } from "../../src/index.ts";
import { scratchFolders, secrets } from "../support/collector.ts";

const folder = scratchFolders();

async function certificate() {
  const { cert, private: key } = await generate([{ name: "commonName", value: "localhost" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions: [
      {
        name: "subjectAltName",
        altNames: [
          { type: 2, value: "localhost" },
          { type: 7, ip: "127.0.0.1" },
        ],
      },
    ],
  });
  return { cert, key };
}

const start = (tls) =>
  startCollector({ ...secrets, dataDir: folder(), port: 0, grpcPort: 0, logLevel: "silent", tls });

function exportOverGrpc(port, channelCredentials) {
  const client = new Client(`127.0.0.1:${port}`, channelCredentials, {
    "grpc.ssl_target_name_override": "localhost",
  });
  onTestFinished(() => client.close());
  const metadata = new Metadata();
  metadata.set("authorization", `Bearer ${secrets.ingestKey}`);
  const path = "/opentelemetry.proto.collector.logs.v1.LogsService/Export";
  const raw = (bytes) => bytes;
  return new Promise((resolve) =>
    client.makeUnaryRequest(path, raw, raw, Buffer.alloc(0), metadata, (error) => resolve(error?.code ?? 0)),
  );
}

test("with a certificate, HTTP and gRPC take TLS and nothing else", async () => {
  const tls = await certificate();
  const { url, grpcPort, close } = await start(tls);
  onTestFinished(close);
  const { statusCode, headers } = await new Promise((resolve, reject) =>
    request(
      `${url}/api/v1/session`,
      { method: "POST", ca: tls.cert, headers: { "content-type": "application/json" } },
      (response) => resolve(response.resume()),
    )
      .on("error", reject)
      .end(JSON.stringify({ code: secrets.adminToken })),
  );
  expect([statusCode, headers["set-cookie"]]).toEqual([200, [expect.stringMatching(/^__Host-.*; Secure/)]]);
  await expect(fetch(`${url.replace("https", "http")}/healthz`)).rejects.toThrow();
  expect(await exportOverGrpc(grpcPort, credentials.createSsl(Buffer.from(tls.cert)))).toBe(0);
  expect(await exportOverGrpc(grpcPort, credentials.createInsecure())).toBe(14);
});

test("another certificate's key stops the start", async () => {
  const [{ cert }, { key }] = await Promise.all([certificate(), certificate()]);
  await expect(start({ cert, key })).rejects.toThrow("a certificate and its own key");
});
