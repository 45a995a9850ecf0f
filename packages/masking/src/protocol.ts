import { isObject, type JsonObject } from "./json.ts";
import { BINARY, CURSOR } from "./markers.ts";

/**
 * Where a value stands. In `data`, keys are the tool's own and mean nothing to MCP. The others are objects
 * of the protocol: `requests` maps a server's own names to requests, or to their answers.
 */
export type Place = "data" | "message" | "meta" | "implementation" | "requests";

/** How a member of a protocol object is treated, when not as data. */
export type Treatment =
  | { as: "nested"; place: Place }
  /** Kept at every level, if it has this form. */
  | { as: "kept"; form: RegExp }
  /** Opaque, possibly a credential: only ever a token. */
  | { as: "opaque"; valueClass: string }
  /** What a person answered: `shape` at every level. */
  | { as: "answers"; place: Place };

const kept = (form: RegExp): Treatment => ({ as: "kept", form });
const opaque = (valueClass: string): Treatment => ({ as: "opaque", valueClass });
const nested = (place: Place): Treatment => ({ as: "nested", place });

const BLOCK_TYPE =
  /^(?:text|image|audio|resource|resource_link|tool_use|tool_result|ref\/(?:prompt|resource))$/;
const WORD = kept(/^[a-z][A-Za-z_]{0,23}$/);
const FLAG = kept(/^(?:true|false)$/);
const COUNT = kept(/^\d{1,10}(?:\.\d+)?$/);
const DATE = kept(/^\d{4}-\d\d-\d\d(?:T[\d:.]{5,18}(?:Z|[+-][\d:]{5}))?$/);
const MESSAGE = nested("message");
const IMPLEMENTATION = nested("implementation");

const MEMBERS: Record<Exclude<Place, "data" | "requests">, Map<string, Treatment>> = {
  message: new Map<string, Treatment>([
    ["type", kept(BLOCK_TYPE)],
    [
      "mimeType",
      kept(
        /^(?:text|image|audio|video|font|model|multipart|application|inode)\/[\w.+-]{1,80}(?:; ?\w{1,12}=[\w-]{1,16})?$/,
      ),
    ],
    ["role", kept(/^(?:user|assistant|system|tool)$/)],
    ["audience", kept(/^(?:user|assistant)$/)],
    ["action", kept(/^(?:accept|decline|cancel)$/)],
    ["mode", kept(/^(?:form|url|auto|required|none)$/)],
    ["level", kept(/^(?:debug|info|notice|warning|error|critical|alert|emergency)$/)],
    ["method", kept(/^[a-z]{1,16}(?:\/[a-z][A-Za-z_]{0,23}){1,3}$/)],
    ["model", kept(/^(?=.*\d)[a-z][a-z\d.:/-]{1,63}$/)],
    ...["resultType", "stopReason", "cacheScope", "includeContext"].map((name) => [name, WORD] as const),
    ...["isError", "hasMore"].map((name) => [name, FLAG] as const),
    ...[
      "progress",
      "priority",
      "ttl",
      "ttlMs",
      "pollInterval",
      "pollIntervalMs",
      "maxTokens",
      "temperature",
    ].map((name) => [name, COUNT] as const),
    ...["protocolVersion", "createdAt", "lastUpdatedAt", "lastModified"].map((name) => [name, DATE] as const),
    ...[
      "content",
      "contents",
      "messages",
      "resource",
      "annotations",
      "task",
      "tasks",
      "params",
      "result",
      "ref",
    ].map((name) => [name, MESSAGE] as const),
    ["_meta", nested("meta")],
    ["inputRequests", nested("requests")],
    ["clientInfo", IMPLEMENTATION],
    ["serverInfo", IMPLEMENTATION],
    ["inputResponses", { as: "answers", place: "requests" }],
    ["requestState", opaque("state")],
    ["cursor", opaque(CURSOR)],
    ["nextCursor", opaque(CURSOR)],
    ["taskId", opaque("task")],
    ["elicitationId", opaque("state")],
    ["blob", opaque(BINARY)],
  ]),
  meta: new Map([
    ["traceparent", kept(/^[\da-f]{2}-[\da-f]{32}-[\da-f]{16}-[\da-f]{2}$/)],
    ["baggage", { as: "answers", place: "data" }],
    ["tracestate", { as: "answers", place: "data" }],
    ["progressToken", kept(/^\d{1,6}$/)],
    ["io.modelcontextprotocol/protocolVersion", DATE],
    ["io.modelcontextprotocol/clientInfo", IMPLEMENTATION],
    ["io.modelcontextprotocol/serverInfo", IMPLEMENTATION],
    ["io.modelcontextprotocol/related-task", MESSAGE],
  ]),
  implementation: new Map(["name", "version"].map((name) => [name, kept(/^[\w .@/+-]{1,64}$/)])),
};

export function treatmentOf(
  place: Exclude<Place, "data">,
  name: string,
  parent: JsonObject,
): Treatment | undefined {
  if (place === "requests") return MESSAGE;
  // An elicitation's `content` is a filled-in form, whose fields may be called anything.
  if (name === "content" && "action" in parent && isObject(parent.content)) return undefined;
  return MEMBERS[place].get(name);
}

/** Image and audio blocks are also passed around inside arguments and structured content. */
export function holdsBinary(name: string, parent: JsonObject): boolean {
  if (name !== "data" && name !== "blob") return false;
  const { type } = parent;
  return (
    type === "image" ||
    type === "audio" ||
    type === "base64" ||
    type === "Buffer" ||
    typeof parent.mimeType === "string"
  );
}

/** Members of a failed result that are the error's own words, and so must not be taken out of it again. */
export const ERROR_TEXT = /^(?:content|error|message|msg|detail|reason|description|title|hint|code|status)$/i;
