import type { Masker } from "@tooltrail/masking";
import { EVENT } from "@tooltrail/record";
import { BoundedMap } from "../bounded-map.ts";
import {
  canonicalJson,
  digest,
  isObject,
  type JsonObject,
  listOf,
  objectOf,
  parseJson,
  textOf,
} from "../json.ts";
import { SEVERITY } from "../records.ts";
import type { Connection } from "./connection.ts";
import { callerKey } from "./identity.ts";
import type { Operation } from "./operation.ts";

const MAX_SERVERS = 256;
const MAX_TOOLS_OF_SERVER = 20_000;
const MAX_LISTINGS = 1_000;
const MAX_DEFINITION_CHARS = 256 * 1024;

const UNREADABLE = "unreadable";

/** A definition too deep to write out must not hide the tools that are listed after it. */
function definitionText(write: () => string): string | undefined {
  try {
    return write();
  } catch {
    return undefined;
  }
}

const SCHEMA_VALUES = ["default", "const", "enum", "examples", "example"];

/** The values that a schema gives for a property are masked as that property's own would be. */
function maskedDefinition(masker: Masker, definition: JsonObject): string {
  const withValuesMasked = JSON.stringify(definition, (property, schema: unknown) => {
    if (!isObject(schema) || property === "properties") return schema;
    const masked = SCHEMA_VALUES.filter((keyword) => keyword in schema).map((keyword) => {
      const { json, found } = masker.value({ [property]: schema[keyword] }, { level: "content" });
      return [keyword, found.length > 0 ? Object.values(objectOf(parseJson(json)))[0] : schema[keyword]];
    });
    return { ...schema, ...Object.fromEntries(masked) };
  });
  return canonicalJson(
    JSON.parse(withValuesMasked),
    (text) => masker.text(text, { maxChars: MAX_DEFINITION_CHARS }).text,
  );
}

interface Tool {
  digest: string;
  inputSchema: unknown;
  /** The server's own hint, which authorizes nothing. */
  readOnly: boolean;
}

/** The tools that each server was last seen to list. A definition is recorded when it is new or changed. */
export class Catalogue {
  readonly #masker: Masker;
  readonly #toolsByServer = new BoundedMap<string, BoundedMap<string, Tool>>(MAX_SERVERS);
  /** Lists vary by credential, so a tool is missed only by a caller who had seen it. */
  readonly #namesByListing = new BoundedMap<string, { whole: Set<string>; paging: Set<string> }>(
    MAX_LISTINGS,
  );

  constructor(masker: Masker) {
    this.#masker = masker;
  }

  find(connection: Connection, tool: string): Tool | undefined {
    return this.#toolsByServer.get(connection.offerKey)?.get(tool);
  }

  learn(listing: Operation, result: Readonly<JsonObject>): void {
    const server = listing.connection.offerKey;
    const tools = this.#toolsByServer.get(server) ?? new BoundedMap<string, Tool>(MAX_TOOLS_OF_SERVER);
    this.#toolsByServer.set(server, tools);
    const names = listOf(result.tools)
      .filter(isObject)
      .map((definition) => this.#learnTool(listing, tools, definition));

    const key = `${server}\n${callerKey(listing.record.identity)}\n${listing.record.identity.scopes}`;
    const { whole, paging } = this.#namesByListing.get(key) ?? {
      whole: new Set<string>(),
      paging: new Set<string>(),
    };
    if (listing.params.cursor === undefined) paging.clear();
    for (const name of names) if (paging.size < MAX_TOOLS_OF_SERVER) paging.add(name);
    if (typeof result.nextCursor === "string") {
      this.#namesByListing.set(key, { whole, paging });
      return;
    }
    this.#namesByListing.set(key, { whole: paging, paging: new Set() });
    for (const name of whole) {
      if (paging.has(name) || !tools.delete(name)) continue;
      listing.connection.note({
        name: EVENT.toolRemoved,
        severity: SEVERITY.info,
        message: `The tool ${name} is no longer listed.`,
        details: { "tooltrail.tool.name": name },
        ...listing.place,
      });
    }
  }

  #learnTool(listing: Operation, tools: Map<string, Tool>, definition: JsonObject): string {
    const name = this.#masker.label(textOf(definition.name));
    const text = definitionText(() => canonicalJson(definition));
    const before = tools.get(name)?.digest;
    const now = text === undefined ? UNREADABLE : digest(text);
    if (before === now) return name;
    const readOnly = objectOf(definition.annotations).readOnlyHint === true;
    tools.set(name, { digest: now, inputSchema: definition.inputSchema, readOnly });
    const masked =
      text && text.length <= MAX_DEFINITION_CHARS
        ? definitionText(() => maskedDefinition(this.#masker, definition))
        : undefined;
    listing.connection.note({
      name: EVENT.toolDefinition,
      severity: before ? SEVERITY.warn : SEVERITY.info,
      message: before ? `The definition of ${name} changed.` : `The tool ${name} is listed.`,
      details: {
        "tooltrail.tool.name": name,
        "tooltrail.tool.definition_digest": now,
        ...(before && { "tooltrail.tool.previous_digest": before }),
        ...(masked !== undefined && {
          "tooltrail.tool.definition": masked,
        }),
      },
      // A first listing is background; a change is part of the story of the chain that saw it.
      ...(before && listing.place),
    });
    return name;
  }
}
