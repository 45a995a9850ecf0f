import { type AttributeField, FIELDS, formatCallId, type Row, SPAN_KINDS } from "@tooltrail/record";
import {
  createFieldWriters,
  ENVELOPE_TAG,
  encodeExportRequest,
  type FieldWriter,
  ProtoWriter,
  SPAN_TAG,
} from "@tooltrail/record/otlp-writer";
import { HEX, Random } from "../support/random.ts";

const DAY_US = 86_400e6;
const SERVERS = ["billing", "support", "search", "files", "deploy"];
const writers = createFieldWriters(SPAN_TAG.attribute);

type Span = Pick<Row, "traceId" | "spanId" | "parentSpanId" | "startedAt" | "durationUs" | "spanKind"> & {
  fields: Partial<Pick<Row, AttributeField>>;
};

interface Producer {
  id: string;
  service: string;
  seq: number;
}

/** Tool calls as the library sends them, from both sides, spread evenly over the last 30 days. */
export class Traffic {
  /** Of some calls that were made, to ask for afterwards. */
  readonly samples: { callId: string; traceId: string; user: string; token: string }[] = [];
  readonly #random: Random;
  readonly #stepUs: number;
  readonly #agent: Producer;
  readonly #servers: Producer[];
  #nowUs = Date.now() * 1000 - 30 * DAY_US;

  constructor(seed: number, totalCalls: number) {
    this.#random = new Random(seed);
    this.#stepUs = Math.floor((30 * DAY_US) / totalCalls);
    const producer = (service: string): Producer => ({ id: this.#random.chars(HEX, 24), service, seq: 0 });
    this.#agent = producer("agent");
    this.#servers = SERVERS.map(producer);
  }

  /** Two request bodies: the agent's view of the calls, and their server's. */
  next(calls: number): Buffer[] {
    const random = this.#random;
    const server = random.pick(this.#servers);
    const sent: Span[] = [];
    const received: Span[] = [];
    let traceId = "";
    for (let at = 0; at < calls; at++) {
      this.#nowUs += this.#stepUs;
      if (at % 4 === 0) traceId = random.chars(HEX, 32);
      const [caller, callee] = this.#call(server, traceId);
      sent.push(caller);
      received.push(callee);
    }
    return [encode(this.#agent, sent), encode(server, received)];
  }

  #call(server: Producer, traceId: string): [Span, Span] {
    const random = this.#random;
    const roll = random.int(0, 999);
    const outcome = roll < 5 ? "denied" : roll < 25 ? "tool_error" : "ok";
    const user = `user-${random.int(1, 5000)}`;
    const token = random.chars(HEX, 12);
    const shared: Span["fields"] = {
      method: "tools/call",
      tool: `${server.service}_tool_${random.int(1, 12)}`,
      server: server.service,
      serverVersion: "1.4.0",
      client: "agent",
      clientVersion: "2.0.0",
      protocolVersion: "2025-11-25",
      transport: "http",
      requestId: String(random.int(1, 5000)),
      step: 1,
      arguments: `{"id":"TCK-${random.int(1, 999_999)}","limit":${random.int(1, 100)},"contact":"[email:${token}]"}`,
      argumentsBytes: random.int(60, 300),
      argumentsFound: [`email:${token}`],
      result: `{"content":[{"type":"text","text":"[text:${random.chars(HEX, 12)}:${random.int(20, 4000)}]"}]}`,
      resultBytes: random.int(60, 4000),
    };
    const caller: Span = {
      traceId,
      spanId: random.chars(HEX, 16),
      parentSpanId: "",
      spanKind: "client",
      startedAt: this.#nowUs,
      durationUs: random.int(2000, 400_000),
      fields: {
        ...shared,
        side: "client",
        outcome: outcome === "ok" ? "ok" : "tool_error",
        user: "svc",
        assurance: "local",
        effect: "none",
      },
    };
    const callee: Span = {
      traceId,
      spanId: random.chars(HEX, 16),
      parentSpanId: caller.spanId,
      spanKind: "server",
      startedAt: caller.startedAt + 700,
      durationUs: caller.durationUs - 1400,
      fields: {
        ...shared,
        side: "server",
        outcome,
        user,
        agent: `agent-${random.int(1, 8)}`,
        scopes: ["tools:call"],
        assurance: "verified",
        effect: outcome === "denied" ? "deny" : "allow",
        decisionSource: "policy",
        rule: outcome === "denied" ? "default_action" : "agents-may-read",
        policy: server.service,
        enforced: true,
      },
    };
    for (const [{ fields }, producer] of [
      [caller, this.#agent],
      [callee, server],
    ] as const) {
      fields.seq = ++producer.seq;
      fields.call = producer.seq;
    }
    if (random.int(0, 99) === 0) {
      this.samples.push({
        callId: formatCallId({ startedAt: callee.startedAt, producer: server.id, call: server.seq }),
        traceId,
        user,
        token,
      });
    }
    return [caller, callee];
  }
}

function encode({ id, service }: Producer, spans: readonly Span[]): Buffer {
  const writer = new ProtoWriter();
  for (const span of spans) {
    const start = writer.begin(ENVELOPE_TAG.item);
    writer.hex(SPAN_TAG.traceId, span.traceId);
    writer.hex(SPAN_TAG.spanId, span.spanId);
    writer.hex(SPAN_TAG.parentSpanId, span.parentSpanId);
    writer.string(SPAN_TAG.name, `tools/call ${span.fields.tool}`);
    writer.number(SPAN_TAG.kind, SPAN_KINDS.indexOf(span.spanKind));
    writer.time(SPAN_TAG.startTime, span.startedAt);
    writer.time(SPAN_TAG.endTime, span.startedAt + span.durationUs);
    for (const [name, value] of Object.entries(span.fields)) {
      (writers[name as AttributeField] as FieldWriter<AttributeField>).write(writer, value);
    }
    writer.end(start);
  }
  const resource = { [FIELDS.producer.resourceAttribute]: id, [FIELDS.service.resourceAttribute]: service };
  return encodeExportRequest(resource, "bench", [writer.buffer.subarray(0, writer.length)]);
}
