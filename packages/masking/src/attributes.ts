import { cached } from "./cache.ts";
import { maskCommandLine } from "./command-line.ts";
import { decodeFully } from "./decode.ts";
import { looksLikeJson } from "./json.ts";
import { DEFAULT_TEXT_CHARS, MAX_ARGUMENTS, MAX_CONTENT_CHARS } from "./limits.ts";
import { maskLocation } from "./locations.ts";
import { isMarker } from "./markers.ts";
import type { Pass } from "./pass.ts";
import { classOfNumber } from "./scalars.ts";
import { maskSql } from "./sql.ts";
import { keepText } from "./text.ts";
import { maskJson } from "./walker.ts";

type Kind =
  | "readable"
  | "machine"
  | "count"
  | "location"
  | "query"
  | "sql"
  | "text"
  | "stack"
  | "command"
  | "session"
  | "peer"
  | "parameter"
  | "shape"
  | "fields";

const MAX_READABLE_CHARS = 512;

/** By the OpenTelemetry semantic conventions and those of the common model and MCP libraries. First match wins. */
const KINDS: [Kind, RegExp][] = [
  ["count", /(?:^|[._])(?:tokens|token_count|usage)(?:[._]|$)/],
  ["session", /^(?:mcp\.)?session\.(?:previous_)?id$|header\.mcp[-_]session[-_]id$/],
  [
    "peer",
    /^(?:client|source)\.(?:socket\.)?address$|^http\.client_ip$|^net(?:work)?\.(?:sock\.)?peer\.(?:ip|addr|address)$/,
  ],
  ["query", /^(?:url|http)\.query$/],
  [
    "location",
    /^url\.(?:full|original|path)$|^http\.(?:url|target)$|^mcp\.resource\.uri$|header\.(?:referer|location|origin)$/,
  ],
  ["sql", /^db\.(?:statement|query\.text)$/],
  ["stack", /^(?:exception|error|code)\.stack(?:_?trace)?$/],
  ["text", /^(?:exception|error)\.message$|^otel\.status_description$|^log\.record\.original$/],
  ["command", /^(?:process|container)\.command(?:_args|_line)?$/],
  ["parameter", /header\.mcp[-_]param[-_]/],
  [
    "shape",
    /^db\.(?:query|operation)\.parameter|^url\.fragment$|^graphql\.(?:document|variables)|^baggage|header\.baggage$|\.body(?:\.(?:content|data))?$/,
  ],
  ["readable", /^(?:gen_ai|llm)\..*\.(?:role|finish_reason)$/],
  [
    "shape",
    /^gen_ai\.(?:prompt(?!\.name$)|completion|content|(?:in|out)put\.messages|system_instructions|tool\.(?:call\.(?:arguments|result)|input|output|definitions|description)|(?:request|response)\.(?:messages|text|tool_calls|object)|retrieval\.|embeddings\.input)/,
  ],
  [
    "shape",
    /^traceloop\.(?:entity\.(?:in|out)put|association|prompt\.template)|^(?:in|out)put\.value$|^llm\.(?:(?:in|out)put_messages|prompts?|prompt_template|function_call|tools)|^(?:retrieval|reranker)\.|^embedding\.embeddings|^tool(?:_call)?\.(?:parameters|function\.arguments)/,
  ],
  [
    "shape",
    /^mcp\.(?:request\.argument|tool\.(?:result\.content|args|arguments|result$)|prompt\.result|response\.value|logging\.message)|^ai\.(?:prompt|response\.(?:text|object|toolCalls)|toolCall\.(?:args|result)|values?$)|^langfuse\..*(?:in|out)put$/,
  ],
  [
    "machine",
    /^(?:server\.address|net\.(?:host|peer)\.name|http\.host|user_agent\.original|http\.user_agent|os\.description)$|^(?:service|os|process\.runtime|telemetry\.\w+)\.version$|header\.(?:user[-_]agent|host)$/,
  ],
  [
    "readable",
    /^(?:service|telemetry|otel|code\.(?:function|file(?:path)?|namespace|line(?:no)?|column)|os|cloud|deployment|thread|faas|webengine|process\.(?:runtime|executable)|container\.(?:id|name|image|runtime)|k8s\.\w+\.(?:name|uid))(?:\.|$)/,
  ],
  [
    "readable",
    /^(?:http\.(?:route|method|scheme|flavor|status_text|request\.method(?:_original)?)|url\.(?:scheme|template|domain)|host\.(?:name|id|arch|type)|net(?:work)?\.(?:transport|type|protocol\.\w+)|(?:error|exception)\.type|event\.name|peer\.service|sentry\.(?:op|origin|source)|openinference\.span\.kind|traceloop\.(?:span\.kind|(?:entity|workflow)\.name)|(?:in|out)put\.mime_type|tool\.name)$/,
  ],
  [
    "readable",
    /^db\.(?:system(?:\.name)?|name(?:space)?|operation(?:\.name)?|collection\.name|sql\.table|query\.summary|response\.status_code)$|^rpc\.(?:system(?:\.name)?|service|method|(?:response\.)?status_code)$|^jsonrpc\.|^messaging\.(?:system|operation(?:\.\w+)?|destination\.name|consumer\.group\.name)$/,
  ],
  [
    "readable",
    /^mcp\.(?:method\.name|protocol\.version|transport|request\.id|(?:tool|prompt|server|client)\.(?:name|title|version))$|^(?:gen_ai|llm|ai)\.(?:system|provider(?:\.name)?|model_name|model\.\w+|(?:operation|tool|prompt|agent)\.(?:name|type|id)|(?:request|response)\.(?:model|id|type|finish_reasons)|output\.type|tool\.call\.id)$/,
  ],
  [
    "readable",
    /header\.(?:content[-_](?:type|length|encoding)|accept(?:[-_]encoding)?|cache[-_]control|retry[-_]after|traceparent|mcp[-_](?:method|protocol[-_]version))$/,
  ],
];

const kindOf = cached((key) => KINDS.find(([, names]) => names.test(key.slice(0, 256)))?.[0] ?? "fields");

/** A server's address or a version, which may be four numbers and is no person's address. */
const MACHINE_NUMBERS = /^(?:\d{1,5}(?:\.\d{1,5}){3}(?::\d{1,5})?|\[?[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}\]?)$/;
const LOOPBACK = /^(?:(?:::ffff:)?127\.0\.0\.1|::1|localhost)$/;
const SHELL_WORD = /(?:"[^"]*"?|'[^']*'?|[^\s"'])+/g;

function maskQuery(pass: Pass, query: string): string {
  return query[0] === "?" ? maskLocation(pass, query) : maskLocation(pass, `?${query}`).slice(1);
}

function maskString(pass: Pass, kind: Kind, text: string): string | undefined {
  if (isMarker(text)) return text;
  switch (kind) {
    case "machine":
      return MACHINE_NUMBERS.test(text) ? text : keepText(pass, text, MAX_READABLE_CHARS, "name");
    case "readable":
      return keepText(pass, text, MAX_READABLE_CHARS, "name");
    case "location":
      return maskLocation(pass, text);
    case "query":
      return maskQuery(pass, text);
    case "sql":
      return looksLikeJson(text) ? undefined : maskSql(pass, text);
    case "text":
      return keepText(pass, text, DEFAULT_TEXT_CHARS, "kept");
    case "stack":
      return keepText(pass, text, MAX_CONTENT_CHARS, "kept");
    case "command":
      return maskCommandLine(pass, text.slice(0, MAX_CONTENT_CHARS).match(SHELL_WORD) ?? []).join(" ");
    case "session":
      return pass.mask("session", text);
    case "peer":
      return LOOPBACK.test(text) ? text : pass.mask("ip", text);
    default:
      return undefined;
  }
}

function maskList(pass: Pass, kind: Kind, name: string, list: unknown[]): unknown[] | undefined {
  if (kind === "command") return maskCommandLine(pass, list);
  if (kind === "shape" || kind === "fields" || list.length > MAX_ARGUMENTS) return undefined;
  if (!list.every((item) => typeof item === "string") || list.join("").length > MAX_CONTENT_CHARS)
    return undefined;
  return list.map((item) => maskAttribute(pass, name, item));
}

/** One attribute of another OpenTelemetry SDK, as JSON-compatible data. */
export function maskAttribute(pass: Pass, name: string, value: unknown): unknown {
  const kind = kindOf(name);
  const key = pass.rules.key(name);
  if (typeof value === "boolean" || (typeof value === "number" && Number.isFinite(value))) {
    if (kind === "readable" || kind === "count" || kind === "machine") return value;
    const isHarmless =
      typeof value === "boolean" || (key.valueClass === "" && classOfNumber(pass, value) === "");
    if (kind === "fields" && isHarmless) return value;
  }
  const masked =
    typeof value === "string"
      ? maskString(pass, kind, value)
      : Array.isArray(value)
        ? maskList(pass, kind, name, value)
        : undefined;
  if (masked !== undefined) return masked;
  // These headers copy a tool's arguments, perhaps in base64.
  const isEncoded = kind === "parameter" && typeof value === "string" && value.length <= MAX_CONTENT_CHARS;
  const level = kind === "fields" || kind === "parameter" || kind === "count" ? "fields" : "shape";
  return JSON.parse(maskJson(pass, isEncoded ? decodeFully(value) : value, { level }, "data", key).json);
}
