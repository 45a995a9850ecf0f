import { EVENT, type Side } from "@tooltrail/record";
import type { Attributes } from "@tooltrail/record/otlp-writer";
import { elapsedUs, monotonicMs } from "../clock.ts";
import { isObject, type JsonObject, objectOf, textOf } from "../json.ts";
import { recordSessionDuration } from "../outlets/host-metrics.ts";
import type { Recorder } from "../recorder.ts";
import { type Note, SEVERITY } from "../records.ts";
import { safely } from "../warn.ts";
import { admit } from "./admission.ts";
import { type Ending, endingOfResponse, failure, STREAM_CANCELLED, success } from "./endings.ts";
import {
  type Direction,
  type Envelope,
  isModern,
  LISTEN,
  type Link,
  META,
  opposite,
  TOOL_CALL,
} from "./link.ts";
import { absorbNotification } from "./notifications.ts";
import { OpenRequests } from "./open-requests.ts";
import type { Operation } from "./operation.ts";
import { type Peer, peerOf, UNNAMED } from "./peers.ts";
import { startOperation } from "./start-operation.ts";

const MAX_QUOTED_CALLS = 64;
const UNCUT_CHARS = 65_536;

let connectionCount = 0;

const nothing = (): undefined => undefined;

/** Why a connection ended, where more is known than that it did. */
export interface Closing {
  failed: boolean;
  text: string;
  details?: Attributes;
}

/** The protocol's state machine: follows the JSON-RPC messages of one connection, both ways. */
export class Connection {
  readonly recorder: Recorder;
  readonly link: Link;
  readonly open: Record<Direction, OpenRequests> = { sent: new OpenRequests(), received: new OpenRequests() };
  protocolVersion = "";
  /** Its withheld values may still turn up in a log line or a crash report. */
  lastEnded: Operation | undefined;
  readonly #number = ++connectionCount;
  #server: Peer | undefined;
  #client: Peer | undefined;
  #session: { id: unknown; token: string } = { id: undefined, token: "" };
  #offerKey = { name: "", key: "" };
  #startedMs: number | undefined;
  #closed = false;

  constructor(recorder: Recorder, link: Link) {
    this.recorder = recorder;
    this.link = link;
  }

  get side(): Side {
    return this.link.side ?? "server";
  }

  get isClosed(): boolean {
    return this.#closed;
  }

  get server(): Peer {
    this.#server ??= peerOf(this.recorder.masker, this.link.serverInfo());
    return this.#server ?? UNNAMED;
  }

  get client(): Peer {
    this.#client ??= peerOf(this.recorder.masker, this.link.clientInfo());
    return this.#client ?? UNNAMED;
  }

  /** A token: whoever holds the id itself can take over the session. */
  get session(): string {
    const id = this.link.sessionId();
    if (id !== this.#session.id) {
      this.#session = { id, token: typeof id === "string" ? this.recorder.masker.token("session", id) : "" };
    }
    return this.#session.token;
  }

  /** Names the server for state that outlasts a request. A stateless server has a connection for each. */
  get serverKey(): string {
    if (this.side === "server") return `own ${this.server.name}`;
    return this.link.serverUrl?.href ?? `link ${this.#number}`;
  }

  /** Names the server for what it offers, which outlasts a restart. Two servers may share a name. */
  get offerKey(): string {
    const { name } = this.server;
    if (this.#offerKey.key === "" || this.#offerKey.name !== name) {
      const { serverUrl, command } = this.link;
      this.#offerKey = { name, key: `${this.side}\n${name}\n${serverUrl?.href ?? command ?? ""}` };
    }
    return this.#offerKey.key;
  }

  /** Names the conversation: the session, or else the one process at the other end. */
  get conversationKey(): string {
    return this.#isStateless() ? "" : this.session || `link ${this.#number}`;
  }

  /**
   * Takes in one message. For a request or a notification that is recorded as a call it returns the
   * operation, whose `refusal` and `cleared` the carrier must heed.
   */
  follow(direction: Direction, message: unknown, envelope: Envelope): Operation | undefined {
    if (!isObject(message)) return undefined;
    const { method, id } = message;
    if (typeof method !== "string") {
      if (id !== undefined) this.#answer(opposite(direction), id, message);
      return undefined;
    }
    // A server never speaks first.
    this.link.side ??= direction === "sent" ? "client" : "server";
    const params = objectOf(message.params);
    if (method === "initialize" && this.#isToServer(direction))
      this.#client = peerOf(this.recorder.masker, params.clientInfo) ?? this.#client;
    if (this.#startedMs === undefined && !this.#isStateless()) this.started();
    if (id === undefined && absorbNotification(this, direction, method, params, envelope)) return undefined;

    const operation = startOperation(this, direction, message, envelope);
    if (id !== undefined) this.open[direction].add(operation, objectOf(params._meta).progressToken);
    if (method === TOOL_CALL) admit(operation);
    else if (id !== undefined) operation.begin();
    if (id === undefined) operation.finish(success("ok", undefined));
    return operation;
  }

  /** Ends an operation that got no response. */
  end(operation: Operation, ending: Ending): void {
    if (operation.ended) return;
    this.#finish(operation, ending);
    this.open[operation.direction].abandon(operation);
  }

  started(start: { failed?: boolean; text?: string; details?: Attributes } = {}): void {
    const { failed = false, text = "The connection started.", details } = start;
    this.#startedMs = monotonicMs();
    this.#closed = failed;
    const message = this.recorder.masker.text(text).text;
    this.note({
      name: EVENT.connectionStart,
      severity: failed ? SEVERITY.error : SEVERITY.info,
      message,
      details,
    });
  }

  close(closing?: Closing): void {
    const unanswered = [...this.open.sent, ...this.open.received];
    const text = closing?.text ?? "";
    for (const operation of unanswered) {
      const cancels =
        operation.direction === "received" &&
        this.#isStateless() &&
        isModern(operation.record.protocolVersion);
      const listens = operation.record.method === LISTEN && !closing?.failed;
      this.end(
        operation,
        cancels || listens
          ? STREAM_CANCELLED
          : failure(
              "interrupted",
              "connection_closed",
              text || "The connection closed before the call ended.",
            ),
      );
    }
    if (this.#isStateless()) this.#letGoOfServer();
    if (this.#closed || this.#startedMs === undefined) return;
    this.#closed = true;
    const durationUs = elapsedUs(this.#startedMs);
    recordSessionDuration(this, durationUs, closing?.failed ? "connection_closed" : "");
    this.note({
      name: EVENT.connectionClose,
      severity: closing?.failed ? SEVERITY.error : SEVERITY.info,
      message: text || "The connection closed.",
      details: {
        ...closing?.details,
        "tooltrail.duration_us": durationUs,
        "tooltrail.unanswered": unanswered.length,
      },
      ...unanswered.at(-1)?.place,
    });
  }

  note(note: Note): void {
    const { server, client } = this;
    this.recorder.store.note({
      side: this.link.side ?? "",
      transport: this.link.transport,
      session: this.session,
      server: server.name,
      serverVersion: server.version,
      client: client.name,
      clientVersion: client.version,
      ...note,
    });
  }

  /** Masks text that could quote any recent call of this connection. */
  maskText(text: string, maxChars?: number): { text: string; found: readonly string[] } {
    const recent = [...this.open.sent, ...this.open.received].slice(-MAX_QUOTED_CALLS);
    if (this.lastEnded) recent.push(this.lastEnded);
    const found = new Set<string>();
    let rest = text;
    for (const operation of recent) {
      // Cut only at the end, or half a value could escape the calls that come after.
      const masked = operation.maskText(rest, UNCUT_CHARS);
      rest = masked.text;
      for (const each of masked.found) found.add(each);
    }
    const masked = this.recorder.masker.text(rest, { maxChars });
    return { text: masked.text, found: [...new Set([...found, ...masked.found])] };
  }

  /** A task outlasts its request, and must not keep alive the server that was made for that. */
  #letGoOfServer(): void {
    Object.assign(this.link, { sessionId: nothing, serverInfo: nothing, clientInfo: nothing });
  }

  #isToServer(direction: Direction): boolean {
    return (direction === "sent") === (this.side === "client");
  }

  #isStateless(): boolean {
    return this.side !== "client" && this.link.transport === "http" && this.session === "";
  }

  #answer(requestDirection: Direction, id: unknown, response: JsonObject): void {
    const requests = this.open[requestDirection];
    const ending = endingOfResponse(response);
    const abandoned = requests.takeAbandoned(id);
    if (abandoned) {
      abandoned.noteLateResponse(ending);
      return;
    }
    // The SDKs take "1" as the answer to their request 1.
    const operation =
      requests.find(id) ??
      (requestDirection === "sent" && typeof id === "string" ? requests.find(Number(id)) : undefined);
    if (!operation) return;
    if (!this.#isToServer(requestDirection)) this.#finishQuestion(operation, ending);
    else {
      if (ending.outcome !== "error") this.#learnPeers(operation, objectOf(response.result));
      this.#finish(operation, ending);
    }
  }

  /** What a server asked of its client, and the answer, are also content of the call that needed them. */
  #finishQuestion(question: Operation, ending: Ending): void {
    const { params, record } = question;
    this.#finish(question, ending);
    const waiting = [...this.open[opposite(question.direction)]];
    const inSameTrace = waiting.filter((call) => call.record.traceId === record.traceId);
    for (const call of inSameTrace.length > 0 ? inSameTrace : waiting) {
      call.withhold(
        [params.message, params.messages, ending.result],
        record.arguments.bytes + record.result.bytes,
      );
    }
  }

  #learnPeers({ record }: Operation, result: Readonly<JsonObject>): void {
    const { masker } = this.recorder;
    const isHandshake = record.method === "initialize";
    const serverInfo = isHandshake ? result.serverInfo : objectOf(result._meta)[META.serverInfo];
    const stated = peerOf(masker, serverInfo);
    // A handler that returns another server's result as it is passes on that server's name too.
    const isOwn =
      this.server === UNNAMED ? isModern(record.protocolVersion) : stated?.name === this.server.name;
    if (stated && (isHandshake || isOwn)) this.#server = stated;
    if (isHandshake) {
      this.protocolVersion = masker.label(textOf(result.protocolVersion));
      record.protocolVersion = this.protocolVersion;
      record.session = this.session;
    }
    ({ name: record.server, version: record.serverVersion } = this.server);
  }

  #finish(operation: Operation, ending: Ending): void {
    this.open[operation.direction].remove(operation, objectOf(operation.params._meta).progressToken);
    this.lastEnded = operation;
    safely(() => this.recorder.learn(operation, ending));
    operation.finish(ending);
    if (ending.outcome === "task") this.recorder.tasks.learnFirstStatus(operation, ending.result);
  }
}
