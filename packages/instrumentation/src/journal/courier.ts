import type { Agent, ClientRequest, IncomingHttpHeaders } from "node:http";
import { WORKSPACE_HEADER } from "@tooltrail/record";
import { type Attributes, encodeExportRequest } from "@tooltrail/record/otlp-writer";
import { clearTimeout, setTimeout } from "../timers.ts";
import { errorCode, warnOnce } from "../warn.ts";
import { DeliveryError, type Destination, type Endpoint } from "./destination.ts";

export type Signal = "traces" | "logs";

interface Answer {
  status: number;
  headers: IncomingHttpHeaders;
}

/** Larger than any record, and within what the collector takes. */
export const MAX_REQUEST_BYTES = 4_000_000;

const SCOPE = "@tooltrail/instrumentation";
const CONNECT_TIMEOUT_MS = 2_000;
const ANSWER_TIMEOUT_MS = 15_000;
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** Carries OTLP requests to one destination. It never keeps the process alive. */
export class Courier {
  readonly #destination: Destination;
  #endpoint: Endpoint | undefined;
  #agent: Agent | undefined;
  #request: ClientRequest | undefined;

  constructor(destination: Destination) {
    this.#destination = destination;
  }

  /** Resolves once the collector has the items for good, and otherwise throws DeliveryError. */
  async deliver(signal: Signal, resource: Attributes, items: readonly Buffer[]): Promise<void> {
    if (items.length === 0) return;
    if (items.length > 1 && items.reduce((bytes, item) => bytes + item.length, 0) > MAX_REQUEST_BYTES) {
      return this.#deliverInHalves(signal, resource, items);
    }
    const endpoint = await this.connect();
    const answer = await this.#post(endpoint, signal, encodeExportRequest(resource, SCOPE, items));
    if (answer.status !== 400 && answer.status !== 413) return this.#expectReceipt(endpoint, answer);

    // If an empty request is welcome the fault is in this one, and halving it finds the record.
    await this.#probe(endpoint);
    if (items.length > 1) return this.#deliverInHalves(signal, resource, items);
    warnOnce(
      "record-refused",
      `${endpoint.url} refused a record (status ${answer.status}), which will show as a gap. If a proxy stands before the collector, let it pass 4 MB.`,
    );
  }

  /** Makes sure that a collector is there before any record is sent to its address. */
  async connect(): Promise<Endpoint> {
    const endpoint = this.#destination.endpoint();
    if (endpoint.url !== this.#endpoint?.url) await this.#probe(endpoint);
    this.#endpoint = endpoint;
    return endpoint;
  }

  close(): void {
    this.#request?.destroy();
    this.#agent?.destroy();
  }

  async #deliverInHalves(signal: Signal, resource: Attributes, items: readonly Buffer[]): Promise<void> {
    await this.deliver(signal, resource, items.slice(0, items.length >> 1));
    await this.deliver(signal, resource, items.slice(items.length >> 1));
  }

  async #probe(endpoint: Endpoint): Promise<void> {
    this.#expectReceipt(endpoint, await this.#post(endpoint, "traces", Buffer.alloc(0)));
  }

  #expectReceipt({ url }: Endpoint, { status, headers }: Answer): void {
    if (status === 200 && headers[WORKSPACE_HEADER]) return;
    if (status === 429 || status >= 500) {
      throw new DeliveryError(
        "busy",
        `the collector at ${url} is busy or failing (status ${status}). If this lasts, read its log.`,
        Number(headers["retry-after"]) * 1000 || undefined,
      );
    }
    this.#endpoint = undefined;
    const cure = this.#destination.local
      ? 'Run "tooltrail up" with this state folder.'
      : "Check TOOLTRAIL_URL and TOOLTRAIL_INGEST_KEY.";
    if (status === 401 || status === 403) {
      throw new DeliveryError("key", `${url} refused the ingest key (status ${status}). ${cure}`);
    }
    throw new DeliveryError("stranger", `${url} is not a Tooltrail collector (status ${status}). ${cure}`);
  }

  async #post(endpoint: Endpoint, signal: Signal, body: Buffer): Promise<Answer> {
    try {
      return await this.#send(endpoint, signal, body);
    } catch (error) {
      this.#endpoint = undefined;
      const cure = this.#destination.local
        ? 'Start it with "tooltrail up".'
        : "Check TOOLTRAIL_URL and the network.";
      throw new DeliveryError(
        "unreachable",
        `the collector at ${endpoint.url} cannot be reached (${errorCode(error)}). ${cure}`,
        // An idle connection that the other end closed is no reason to wait.
        this.#request?.reusedSocket && errorCode(error) === "ECONNRESET" ? 0 : undefined,
      );
    }
  }

  async #send({ url, ingestKey }: Endpoint, signal: Signal, plain: Buffer): Promise<Answer> {
    const target = new URL(`${url}/v1/${signal}`);
    // Loaded on first use, to keep the library's import short.
    const http = await (target.protocol === "https:" ? import("node:https") : import("node:http"));
    const gzipped = plain.length > 0 && !LOOPBACK.test(target.hostname);
    const body = gzipped ? await gzip(plain) : plain;
    this.#agent ??= new http.Agent({ keepAlive: true, maxSockets: 1 });
    const request = http.request(target, {
      method: "POST",
      agent: this.#agent,
      headers: {
        authorization: `Bearer ${ingestKey}`,
        "content-type": "application/x-protobuf",
        ...(gzipped && { "content-encoding": "gzip" }),
      },
    });
    this.#request = request;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => void request.destroy(Object.assign(new Error(), { code: "ETIMEDOUT" }));
      const timer = setTimeout(giveUp, ANSWER_TIMEOUT_MS).unref();
      request.on("socket", (socket) => {
        socket.unref();
        // A pending connect holds the process open, referenced or not.
        if (socket.connecting) setTimeout(() => socket.connecting && giveUp(), CONNECT_TIMEOUT_MS).unref();
      });
      request.on("response", (response) => {
        response.on("error", reject).resume();
        response.on("end", () => resolve({ status: response.statusCode ?? 0, headers: response.headers }));
      });
      request.on("error", reject).on("close", () => clearTimeout(timer));
      request.end(body);
    });
  }
}

async function gzip(plain: Buffer): Promise<Buffer> {
  const [zlib, { promisify }] = await Promise.all([import("node:zlib"), import("node:util")]);
  return promisify(zlib.gzip)(plain, { level: zlib.constants.Z_BEST_SPEED });
}
