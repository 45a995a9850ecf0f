import { randomBytes } from "node:crypto";
import { linkSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { generateMaskKey } from "@tooltrail/masking";
import { objectOf, parseJson } from "./json.ts";
import { errorCode } from "./warn.ts";

export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;
export const PRIVATE_FILE_MODE = 0o600;

/** A setting from the environment; blank counts as unset. */
export function environmentSetting(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

export function stateFolder(chosen = environmentSetting("TOOLTRAIL_HOME")): string {
  // Hosts' JSON configuration passes through no shell, so a typed "~" arrives as it is.
  return resolve((chosen ?? "~/.tooltrail").replace(/^~(?=$|[\\/])/, homedir));
}

function writeDraft(folder: string, name: string, text: string): string {
  mkdirSync(folder, PRIVATE_FOLDER);
  const draft = join(folder, `.${name}.${randomBytes(6).toString("hex")}`);
  try {
    writeFileSync(draft, text, { mode: PRIVATE_FILE_MODE, flush: true });
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  return draft;
}

/** Reads a secret, making it first if need be. Processes that race all get the same one. */
export function loadOrCreateSecret(folder: string, name: string, generate: () => string): string {
  const path = join(folder, name);
  try {
    return readFileSync(path, "utf8").trim();
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
  }
  const draft = writeDraft(folder, name, `${generate()}\n`);
  try {
    linkSync(draft, path);
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft);
  }
  return readFileSync(path, "utf8").trim();
}

export function loadOrCreateMaskKey(folder: string): string {
  return loadOrCreateSecret(folder, "mask-key", generateMaskKey);
}

/** How local producers and commands find the collector. */
export interface LocalConnection {
  url: string;
  ingestKey: string;
  /** The collector holds demo data, so a user's own records wait for another. */
  demo?: boolean;
}

const CONNECTION_FILE = "connection.json";

export function readConnection(folder: string): LocalConnection | undefined {
  try {
    const { url, ingestKey, demo } = objectOf(parseJson(readFileSync(join(folder, CONNECTION_FILE), "utf8")));
    if (typeof url !== "string" || typeof ingestKey !== "string") return undefined;
    return { url, ingestKey, demo: demo === true };
  } catch {
    return undefined;
  }
}

export function writeConnection(folder: string, connection: LocalConnection): void {
  const draft = writeDraft(folder, CONNECTION_FILE, `${JSON.stringify(connection, null, 2)}\n`);
  renameSync(draft, join(folder, CONNECTION_FILE));
}
