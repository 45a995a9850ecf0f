import type { Attributes } from "@opentelemetry/api";
import type { Transport } from "@tooltrail/record";
import { TOOL_CALL } from "../protocol/link.ts";
import type { CallRecord } from "../records.ts";

// OpenTelemetry's semantic conventions for MCP.

export const SCOPE_NAME = "@tooltrail/instrumentation";

/** The caller's mistakes, which the receiver does not count as its own errors. */
const CALLER_ERRORS = new Set(["-32700", "-32600", "-32601", "-32602", "-32002"]);

export function networkAttributes(transport: Transport | "", protocolVersion: string): Attributes {
  const attributes: Attributes = {};
  if (protocolVersion !== "") attributes["mcp.protocol.version"] = protocolVersion;
  if (transport === "stdio") attributes["network.transport"] = "pipe";
  else if (transport === "http" || transport === "sse") {
    attributes["network.transport"] = "tcp";
    attributes["network.protocol.name"] = "http";
  }
  return attributes;
}

export function addServerAddress(attributes: Attributes, url: URL | undefined): Attributes {
  if (url) {
    attributes["server.address"] = url.hostname;
    attributes["server.port"] = Number(url.port || (url.protocol === "https:" ? 443 : 80));
  }
  return attributes;
}

/** What a span and its histogram have in common. */
export function operationAttributes(record: CallRecord, serverUrl: URL | undefined): Attributes {
  const { method, tool, prompt, errorType } = record;
  const attributes = addServerAddress(networkAttributes(record.transport, record.protocolVersion), serverUrl);
  attributes["mcp.method.name"] = method;
  if (method === TOOL_CALL) attributes["gen_ai.operation.name"] = "execute_tool";
  if (tool !== "") attributes["gen_ai.tool.name"] = tool;
  if (prompt !== "") attributes["gen_ai.prompt.name"] = prompt;
  if (errorType === "") return attributes;
  if (/^-\d+$/.test(errorType)) attributes["rpc.response.status_code"] = errorType;
  if (record.spanKind === "client" || !CALLER_ERRORS.has(errorType)) attributes["error.type"] = errorType;
  return attributes;
}
