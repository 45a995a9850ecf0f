import {
  ASSURANCES,
  DECISION_SOURCES,
  EFFECTS,
  OUTCOMES,
  ROW_KINDS,
  SIDES,
  SPAN_KINDS,
  TRANSPORTS,
} from "./vocabulary.ts";

interface ValueTypes {
  /** A string with few distinct values. */
  label: string;
  text: string;
  /** Lowercase hex of `bytes` bytes, or empty. */
  hex: string;
  /** A whole number from 0 to 2^53. */
  count: number;
  /** Microseconds since 1970, UTC. */
  time: number;
  flag: boolean;
  list: readonly string[];
}

export interface Field {
  readonly type: keyof ValueTypes;
  readonly doc: string;
  readonly bytes?: number;
  /** What a label may hold, besides the empty string. */
  readonly values?: readonly string[];
  /** The OTLP attribute that carries it on a span or log record. */
  readonly attribute?: string;
  /** The OTLP attribute that carries it on the resource. */
  readonly resourceAttribute?: string;
  /** The calls route accepts it as a parameter of the same name. */
  readonly filter?: true;
}

/**
 * Every field of a stored row. Columns, OTLP attributes, filters and the reference page all come
 * from this table. A field without an attribute comes from OTLP's own structure or the collector.
 */
// biome-ignore format: one line for each field reads as the table that it is
export const FIELDS = {
  workspace: { type: "label", doc: "The workspace of the ingest key that sent it" },
  shard: { type: "count", doc: "The sequence of rows that it belongs to" },
  index: { type: "count", doc: "Its gap-free position in the shard, from 0" },
  salt: { type: "hex", bytes: 16, doc: "Random, so that a row's hash confirms no guess at its content" },
  sealedAt: { type: "time", doc: "When its batch was closed; the same for the whole batch" },
  receivedAt: { type: "time", doc: "When the collector received it, by the collector's clock" },
  ingestKeyId: { type: "label", doc: "Which ingest key sent it" },

  kind: { type: "label", values: ROW_KINDS, doc: "What the row describes" },
  producer: { type: "label", resourceAttribute: "tooltrail.producer", doc: "The random id of the trail that made it; empty for other SDKs" },
  seq: { type: "count", attribute: "tooltrail.seq", doc: "The producer's gap-free record number, from 1" },
  recovered: { type: "flag", attribute: "tooltrail.recovered", doc: "Made from the journal of a dead producer; such rows are numbered apart" },
  call: { type: "count", attribute: "tooltrail.call", doc: "The producer's number for the call, shared by all its rows" },
  step: { type: "count", attribute: "tooltrail.step", doc: "Orders the rows of one call; the highest has the last word" },
  maskKeyId: { type: "label", resourceAttribute: "tooltrail.mask_key_id", doc: "The key behind its tokens" },

  startedAt: { type: "time", doc: "By the producer's clock; the same on all rows of a call" },
  durationUs: { type: "count", doc: "From the start to this observation" },
  traceId: { type: "hex", bytes: 16, filter: true, doc: "W3C trace id" },
  spanId: { type: "hex", bytes: 8, doc: "W3C span id; for a log or event, the span that it belongs to" },
  parentSpanId: { type: "hex", bytes: 8, doc: "The span that caused it" },
  inferredChainId: { type: "hex", bytes: 16, attribute: "tooltrail.chain", doc: "Set where the chain was inferred because no context was propagated" },
  spanKind: { type: "label", values: SPAN_KINDS, doc: "For a call: `client` if the observer sent it, `server` if it received it" },
  name: { type: "label", doc: "Span or event name" },

  service: { type: "label", resourceAttribute: "service.name", filter: true, doc: "The observing service" },
  serviceVersion: { type: "label", resourceAttribute: "service.version", filter: true, doc: "Its version" },
  environment: { type: "label", resourceAttribute: "deployment.environment.name", filter: true, doc: "Such as `production`" },
  host: { type: "label", resourceAttribute: "host.name", filter: true, doc: "The observer's machine" },
  side: { type: "label", values: SIDES, attribute: "tooltrail.side", filter: true, doc: "The observer's role in MCP" },
  server: { type: "label", attribute: "tooltrail.server.name", filter: true, doc: "As the MCP server names itself" },
  serverVersion: { type: "label", attribute: "tooltrail.server.version", filter: true, doc: "As the MCP server reports it" },
  client: { type: "label", attribute: "tooltrail.client.name", filter: true, doc: "As the MCP client names itself" },
  clientVersion: { type: "label", attribute: "tooltrail.client.version", doc: "As the MCP client reports it" },
  protocolVersion: { type: "label", attribute: "mcp.protocol.version", doc: "MCP revision" },
  transport: { type: "label", values: TRANSPORTS, attribute: "tooltrail.transport", filter: true, doc: "How the messages travelled" },
  session: { type: "text", attribute: "mcp.session.id", doc: "A token of the MCP session id, never the id itself" },

  method: { type: "label", attribute: "mcp.method.name", filter: true, doc: "JSON-RPC method" },
  requestId: { type: "text", attribute: "jsonrpc.request.id", doc: "JSON-RPC id; empty for a notification" },
  tool: { type: "label", attribute: "gen_ai.tool.name", filter: true, doc: "Tool name" },
  toolDigest: { type: "label", attribute: "tooltrail.tool.digest", doc: "Digest of the tool's definition as last listed" },
  resourceUri: { type: "text", attribute: "mcp.resource.uri", doc: "Masked resource URI" },
  prompt: { type: "label", attribute: "gen_ai.prompt.name", filter: true, doc: "Prompt name" },
  skill: { type: "label", attribute: "gen_ai.skill.name", filter: true, doc: "The skill that was read or asked for" },

  outcome: { type: "label", values: OUTCOMES, attribute: "tooltrail.outcome", filter: true, doc: "What came of a call; `ok` or `error` for a span" },
  errorType: { type: "label", attribute: "error.type", doc: "JSON-RPC code, HTTP status, `tool_error` or an exception's name" },
  message: { type: "text", doc: "Masked error text (a span's status message) or log text (a log record's body)" },
  severity: { type: "count", doc: "OTLP severity number of a log record" },

  user: { type: "label", attribute: "enduser.id", filter: true, doc: "On whose behalf the call was made" },
  agent: { type: "label", attribute: "gen_ai.agent.id", filter: true, doc: "The agent that made it" },
  tenant: { type: "label", attribute: "tooltrail.identity.tenant", filter: true, doc: "The caller's tenant" },
  clientId: { type: "label", attribute: "tooltrail.identity.client_id", filter: true, doc: "OAuth client" },
  scopes: { type: "list", attribute: "tooltrail.identity.scopes", doc: "OAuth scopes that the caller held" },
  assurance: { type: "label", values: ASSURANCES, attribute: "tooltrail.identity.assurance", filter: true, doc: "How far the identity can be trusted" },

  effect: { type: "label", values: EFFECTS, attribute: "tooltrail.decision.effect", filter: true, doc: "What was decided; `none` if no check was seen" },
  decisionSource: { type: "label", values: DECISION_SOURCES, attribute: "tooltrail.decision.source", doc: "Who decided" },
  rule: { type: "label", attribute: "tooltrail.decision.rule", filter: true, doc: "The deciding rule" },
  policy: { type: "label", attribute: "tooltrail.decision.policy", filter: true, doc: "The policy's name" },
  policyDigest: { type: "label", attribute: "tooltrail.decision.policy_digest", doc: "Digest of the policy's text" },
  reason: { type: "text", attribute: "tooltrail.decision.reason", doc: "Why, in words" },
  enforced: { type: "flag", attribute: "tooltrail.decision.enforced", doc: "False where the decision was only observed" },

  arguments: { type: "text", attribute: "gen_ai.tool.call.arguments", doc: "Masked arguments or parameters, as JSON" },
  argumentsBytes: { type: "count", attribute: "tooltrail.arguments.bytes", doc: "Their size before masking" },
  argumentsFound: { type: "list", attribute: "tooltrail.arguments.found", doc: "`class:token` of each sensitive value detected in them" },
  argumentsCut: { type: "flag", attribute: "tooltrail.arguments.cut", doc: "A cap cut their scan or their copy short" },
  result: { type: "text", attribute: "gen_ai.tool.call.result", doc: "Masked result, as JSON" },
  resultBytes: { type: "count", attribute: "tooltrail.result.bytes", doc: "Its size before masking" },
  resultFound: { type: "list", attribute: "tooltrail.result.found", doc: "`class:token` of each sensitive value detected in it" },
  resultCut: { type: "flag", attribute: "tooltrail.result.cut", doc: "A cap cut its scan or its copy short" },
  messageFound: { type: "list", attribute: "tooltrail.message.found", doc: "`class:token` of each sensitive value detected in the error or log text" },

  attributes: { type: "text", doc: "A JSON object of all other attributes, masked" },
} as const satisfies Record<string, Field>;

type Fields = typeof FIELDS;
export type FieldName = keyof Fields;

type ValueOf<F extends Field> = F extends { values: readonly (infer Value)[] }
  ? Value | ""
  : ValueTypes[F["type"]];

/** One immutable observation. An absent value is `""`, `0`, `false` or `[]`. */
export type Row = { -readonly [Name in FieldName]: ValueOf<Fields[Name]> };

type NamesWith<Part> = { [Name in FieldName]: Fields[Name] extends Part ? Name : never }[FieldName];
export type AttributeField = NamesWith<{ attribute: string }>;
export type ResourceField = NamesWith<{ resourceAttribute: string }>;
export type FilterField = NamesWith<{ filter: true }>;

export const FIELD_LIST = Object.entries(FIELDS) as [FieldName, Field][];

export const FILTER_FIELDS = FIELD_LIST.filter(([, field]) => field.filter).map(
  ([name]) => name as FilterField,
);
