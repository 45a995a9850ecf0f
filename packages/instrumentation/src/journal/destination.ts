import { hash } from "node:crypto";
import { join } from "node:path";
import { workspaceOfIngestKey } from "@tooltrail/record";
import { readConnection } from "../state-folder.ts";

/** Why records cannot be delivered now. The message gives the cause and the cure. */
export class DeliveryError extends Error {
  readonly kind: string;
  readonly retryAfterMs: number | undefined;

  constructor(kind: string, message: string, retryAfterMs?: number) {
    super(message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

export interface Endpoint {
  url: string;
  ingestKey: string;
}

/** A collector and a workspace. Journals are filed under it and are shipped nowhere else. */
export interface Destination {
  readonly local: boolean;
  readonly journalRoot: string;
  readonly folder: string;
  /** `folder`, and any other whose records are meant for this destination. */
  readonly folders: readonly string[];
  /** Throws DeliveryError. */
  endpoint(): Endpoint;
}

/** The collector that `tooltrail up` runs from the same state folder, on whatever port. */
export function localDestination(stateFolder: string): Destination {
  const journalRoot = join(stateFolder, "journal");
  const folder = join(journalRoot, "local");
  return {
    local: true,
    journalRoot,
    folder,
    folders: [folder],
    endpoint() {
      const connection = readConnection(stateFolder);
      if (!connection) {
        throw new DeliveryError(
          "no-collector",
          `no collector has run from ${stateFolder}. Start one with "tooltrail up". (TOOLTRAIL_URL sends later records elsewhere, but not these.)`,
        );
      }
      if (connection.demo) {
        throw new DeliveryError(
          "demo",
          'the demo\'s collector keeps only demo data. Start your own with "tooltrail up".',
        );
      }
      return connection;
    },
  };
}

/** The workspace of a given key, at the collector that `place` names and `findUrl` finds. */
function keyedDestination(
  stateFolder: string,
  place: string,
  ingestKey: string,
  findUrl: () => string,
): Destination {
  const journalRoot = join(stateFolder, "journal");
  const folderOf = (workspace: string): string => join(journalRoot, `${place}_${workspace}`);
  const workspace = workspaceOfIngestKey(ingestKey);
  const folder = folderOf(workspace ?? "");
  return {
    local: false,
    journalRoot,
    folder,
    // Records made while the key was missing or garbled named no workspace, only this collector.
    folders: workspace ? [folder, folderOf("")] : [folder],
    endpoint() {
      const url = findUrl();
      if (workspace) return { url, ingestKey };
      throw new DeliveryError(
        "key",
        `TOOLTRAIL_INGEST_KEY is missing or is not an ingest key. Set it to the key, starting with tti_, for ${url}.`,
      );
    },
  };
}

const OTLP_PATH = /(\/v1\/(traces|logs))?\/*$/;

function remoteDestination(stateFolder: string, typedUrl: string, ingestKey: string): Destination {
  const parsed = URL.parse(typedUrl);
  const valid = parsed?.protocol === "http:" || parsed?.protocol === "https:";
  const url = valid ? parsed.origin + parsed.pathname.replace(OTLP_PATH, "") : typedUrl;
  // Without its scheme, so that adding a forgotten one, or moving to TLS, strands nothing.
  const address = url.replace(/^https?:\/\//, "").replace(OTLP_PATH, "");
  return keyedDestination(stateFolder, hash("sha256", address).slice(0, 16), ingestKey, () => {
    if (valid) return url;
    throw new DeliveryError(
      "url",
      "TOOLTRAIL_URL is not an http or https address. Set it to one such as https://collector.example.com:4318.",
    );
  });
}

export function destinationOf(stateFolder: string, url: string | undefined, ingestKey: string): Destination {
  if (url) return remoteDestination(stateFolder, url, ingestKey);
  const local = localDestination(stateFolder);
  // A key decides the workspace at the local collector too, and its revocation must hold there.
  return ingestKey === ""
    ? local
    : keyedDestination(stateFolder, "local", ingestKey, () => local.endpoint().url);
}
