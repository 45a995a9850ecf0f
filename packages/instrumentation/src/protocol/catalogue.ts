import type { Masker } from "@tooltrail/masking";
import { EVENT } from "@tooltrail/record";
import { BoundedMap } from "../bounded-map.ts";
import { canonicalJson, digest, isObject, type JsonObject, listOf, objectOf, textOf } from "../json.ts";
import { SEVERITY } from "../records.ts";
import type { Connection } from "./connection.ts";
import { callerKey } from "./identity.ts";
import type { Operation } from "./operation.ts";

const MAX_SERVERS = 256;
const MAX_TOOLS_OF_SERVER = 20_000;
const MAX_LISTINGS = 1_000;
const MAX_DEFINITION_CHARS = 256 * 1024;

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
    return this.#toolsByServer.get(connection.server.name)?.get(tool);
  }

  learn(listing: Operation, result: Readonly<JsonObject>): void {
    const server = listing.connection.server.name;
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
    const text = canonicalJson(definition);
    const before = tools.get(name)?.digest;
    const now = digest(text);
    if (before === now) return name;
    const readOnly = objectOf(definition.annotations).readOnlyHint === true;
    tools.set(name, { digest: now, inputSchema: definition.inputSchema, readOnly });
    const mask = (member: string): string =>
      this.#masker.text(member, { maxChars: MAX_DEFINITION_CHARS }).text;
    listing.connection.note({
      name: EVENT.toolDefinition,
      severity: before ? SEVERITY.warn : SEVERITY.info,
      message: before ? `The definition of ${name} changed.` : `The tool ${name} is listed.`,
      details: {
        "tooltrail.tool.name": name,
        "tooltrail.tool.definition_digest": now,
        ...(before && { "tooltrail.tool.previous_digest": before }),
        ...(text.length <= MAX_DEFINITION_CHARS && {
          "tooltrail.tool.definition": canonicalJson(definition, mask),
        }),
      },
      // A first listing is background; a change is part of the story of the chain that saw it.
      ...(before && listing.place),
    });
    return name;
  }
}
