import { createMasker, generateMaskKey } from "@tooltrail/masking";
import {
  type Assurance,
  type DecisionSource,
  type Effect,
  formatCallId,
  type Outcome,
  type Side,
} from "@tooltrail/record";
import { parseJson } from "./json.ts";
import { checkOptions } from "./options.ts";
import { TOOL_CALL } from "./protocol/link.ts";
import { Recorder } from "./recorder.ts";
import type { CallRecord, Note, RecordStore } from "./records.ts";
import { assembleTrail } from "./trail.ts";
import type { Trail, TrailOptions } from "./types.ts";

/** The last word on a call, masked as it would be stored. Absent text is empty. */
export interface RecordedCall {
  id: string;
  traceId: string;
  spanId: string;
  parentSpanId: string;
  chainId: string;
  side: Side;
  direction: "sent" | "received";
  transport: string;
  protocolVersion: string;
  session: string;
  server: string;
  client: string;
  method: string;
  requestId: string;
  tool: string;
  toolDigest: string;
  resourceUri: string;
  prompt: string;
  skill: string;
  outcome: Outcome;
  durationMs: number;
  identity: {
    user: string;
    agent: string;
    tenant: string;
    clientId: string;
    scopes: readonly string[];
    assurance: Assurance;
  };
  decision: {
    effect: Effect;
    source: DecisionSource | "";
    rule: string;
    policy: string;
    policyDigest: string;
    reason: string;
    enforced: boolean;
  };
  arguments: unknown;
  result: unknown;
  error: { type: string; message: string } | undefined;
  attributes: Record<string, unknown>;
  /** The outcomes of its earlier rounds, such as `input_required` or `task`. */
  steps: Outcome[];
}

/** A log line, or with an `event` something that Tooltrail itself noted. */
export interface RecordedLog {
  event: string;
  side: Side | "";
  server: string;
  severity: number;
  message: string;
  traceId: string;
  spanId: string;
  attributes: Record<string, unknown>;
}

export type CallFilter = Partial<
  Pick<RecordedCall, "side" | "direction" | "server" | "method" | "tool" | "outcome">
>;

export interface TestTrail extends Trail {
  /** Oldest first. Tool calls only, unless the filter names a `method`; `method: "*"` gives all. */
  calls(filter?: CallFilter): RecordedCall[];
  /** The tool calls that were refused. */
  refused(filter?: CallFilter): RecordedCall[];
  logs(): RecordedLog[];
  clear(): void;
}

const PRODUCER = "0".repeat(24);

function present(record: CallRecord, steps: Outcome[]): RecordedCall {
  const { decisionSource, ...decision } = record.decision;
  return {
    id: formatCallId({ startedAt: record.startedAt, producer: PRODUCER, call: record.call }),
    traceId: record.traceId,
    spanId: record.spanId,
    parentSpanId: record.parentSpanId,
    chainId: record.inferredChainId || record.traceId,
    side: record.side || "server",
    direction: record.spanKind === "client" ? "sent" : "received",
    transport: record.transport,
    protocolVersion: record.protocolVersion,
    session: record.session,
    server: record.server,
    client: record.client,
    method: record.method,
    requestId: record.requestId,
    tool: record.tool,
    toolDigest: record.toolDigest,
    resourceUri: record.resourceUri,
    prompt: record.prompt,
    skill: record.skill,
    outcome: record.outcome,
    durationMs: record.durationUs / 1000,
    identity: { ...record.identity, assurance: record.identity.assurance || "none" },
    decision: { ...decision, effect: decision.effect || "none", source: decisionSource },
    arguments: parseJson(record.arguments.json),
    result: parseJson(record.result.json),
    error: record.errorType === "" ? undefined : { type: record.errorType, message: record.message },
    attributes: { ...record.details },
    steps,
  };
}

class MemoryStore implements RecordStore {
  readonly producer = PRODUCER;
  readonly calls = new Map<number, RecordedCall>();
  readonly logs: RecordedLog[] = [];
  #lastCall = 0;

  nextCallNumber(): number {
    return ++this.#lastCall;
  }

  begin(record: CallRecord): boolean {
    this.call(record);
    return true;
  }

  call(record: CallRecord): void {
    const earlier = this.calls.get(record.call);
    const steps = earlier
      ? [...earlier.steps, earlier.outcome].filter((outcome) => outcome !== "running")
      : [];
    this.calls.set(record.call, present(record, steps));
  }

  span(): void {}

  note(note: Note): void {
    const { name: event = "", side = "", server = "", severity, message, traceId = "", spanId = "" } = note;
    this.logs.push({
      event,
      side,
      server,
      severity,
      message,
      traceId,
      spanId,
      attributes: { ...note.details },
    });
  }

  async flush(): Promise<boolean> {
    return true;
  }

  async shutdown(): Promise<void> {}
}

/** A trail that records and decides as the real one does, but touches no disk and no network. */
export function createTestTrail(options: TrailOptions = {}): TestTrail {
  checkOptions(options);
  const store = new MemoryStore();
  const masker = createMasker({ ...options.masking, key: options.maskKey ?? generateMaskKey() });
  const calls = ({ method = TOOL_CALL, ...rest }: CallFilter = {}): RecordedCall[] =>
    [...store.calls.values()].filter(
      (call) =>
        (method === "*" || call.method === method) &&
        Object.entries(rest).every(
          ([name, value]) => value === undefined || call[name as keyof CallFilter] === value,
        ),
    );
  return Object.assign(assembleTrail(new Recorder(store, masker, options)), {
    calls,
    refused: (filter?: CallFilter) => calls({ ...filter, outcome: "denied" }),
    logs: () => [...store.logs],
    clear() {
      store.calls.clear();
      store.logs.length = 0;
    },
  });
}
