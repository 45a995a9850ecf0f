import type { Masker } from "@tooltrail/masking";
import { DETAILS, EVENT } from "@tooltrail/record";
import type { Attributes } from "@tooltrail/record/otlp-writer";
import { BoundedMap } from "../bounded-map.ts";
import { digest, type JsonObject, listOf, objectOf, textOf } from "../json.ts";
import { SEVERITY } from "../records.ts";
import { callerKey } from "./identity.ts";
import type { Operation } from "./operation.ts";
import {
  entriesOfIndex,
  entryOfExtension,
  entryOfSkillFile,
  manifestDigest,
  SKILL_INDEX_URI,
  type SkillEntry,
  skillRoot,
} from "./skill-entries.ts";

const MAX_SERVERS = 256;
const MAX_SKILLS_OF_SERVER = 5_000;
const MAX_CALLERS = 10_000;
const MAX_LOADED = 16;

function isSkillFile(uri: string): boolean {
  return uri.endsWith("/SKILL.md");
}

function checkFile({ files }: SkillEntry, uri: string, fileDigest: string): string {
  if (!(files instanceof Map)) return files ?? "no_manifest";
  if (!files.has(uri)) return "unlisted";
  return files.get(uri)?.toLowerCase() === fileDigest ? "match" : "mismatch";
}

/** A client may load a skill from one server and then use another's tools. */
function readerKey({ connection, direction, record }: Operation): string {
  return `${direction}\n${direction === "sent" ? "" : connection.conversationKey}\n${callerKey(record.identity)}`;
}

/** Follows which skills a server offers, and which of their files a caller really reads. */
export class Skills {
  readonly #masker: Masker;
  readonly #byServer = new BoundedMap<string, BoundedMap<string, SkillEntry>>(MAX_SERVERS);
  readonly #loadedByReader = new BoundedMap<string, BoundedMap<string, string>>(MAX_CALLERS);

  constructor(masker: Masker) {
    this.#masker = masker;
  }

  learn(operation: Operation, result: Readonly<JsonObject>): void {
    const { method } = operation.record;
    if (method === "resources/read") this.#read(operation, listOf(result.contents).map(objectOf));
    else if (method === "skills/list")
      for (const entry of listOf(result.skills)) this.#offer(operation, entryOfExtension(entry));
    else if (method === "skills/get")
      this.#describe(operation, this.#offer(operation, entryOfExtension(result.skill ?? result)));
  }

  /** Nothing in the protocol ties a tool call to a skill, so this is only what came before it. */
  markLoaded(operation: Operation): void {
    const loaded = this.#loadedByReader.size > 0 && this.#loadedByReader.get(readerKey(operation));
    if (loaded) operation.setDetail("skillsLoaded", [...loaded.values()]);
  }

  #offer({ connection, place }: Operation, entry: SkillEntry): SkillEntry {
    if (entry.uri === "") return entry;
    const server = connection.offerKey;
    const skills = this.#byServer.get(server) ?? new BoundedMap<string, SkillEntry>(MAX_SKILLS_OF_SERVER);
    const before = skills.get(entry.uri);
    this.#byServer.set(server, skills.set(entry.uri, entry));
    if (before && before.version === entry.version && manifestDigest(before) === manifestDigest(entry))
      return entry;
    const name = this.#masker.label(entry.name);
    connection.note({
      name: EVENT.skill,
      severity: before ? SEVERITY.warn : SEVERITY.info,
      message: before ? `The skill ${name} changed.` : `The skill ${name} is listed.`,
      details: { "tooltrail.skill.name": name, ...this.#details(entry) },
      ...(before && place),
    });
    return entry;
  }

  #read(operation: Operation, contents: Readonly<JsonObject>[]): void {
    const uri = textOf(operation.params.uri);
    const { text, blob } = contents.find((content) => content.uri === uri) ?? contents[0] ?? {};
    const listed = this.#find(operation.connection.offerKey, uri);
    if (!listed && !uri.startsWith("skill://")) return;
    const bytes = typeof text === "string" ? Buffer.from(text) : Buffer.from(textOf(blob), "base64");
    if (uri === SKILL_INDEX_URI) {
      for (const entry of entriesOfIndex(bytes.toString())) this.#offer(operation, entry);
      return;
    }
    let entry = listed;
    // What a file says of itself is what was loaded, whatever the list had promised.
    if (
      isSkillFile(uri) &&
      (!listed || listed.uri === uri || !(listed.files instanceof Map && listed.files.has(uri)))
    ) {
      const own = entryOfSkillFile(uri, bytes.toString());
      entry =
        listed?.uri === uri
          ? { ...listed, version: own.version || listed.version, owner: own.owner || listed.owner }
          : this.#offer(operation, own);
    }
    if (!entry) return;

    const fileDigest = digest(bytes);
    this.#describe(operation, entry);
    operation.setDetail("skillFileDigest", fileDigest);
    operation.setDetail("skillFileCheck", checkFile(entry, uri, fileDigest));
    if (uri === entry.uri || entry.archives.includes(uri)) this.#markRead(operation, entry, fileDigest);
  }

  /** Skills can nest, so a file belongs to the nearest one above it. */
  #find(server: string, uri: string): SkillEntry | undefined {
    let nearest: SkillEntry | undefined;
    for (const entry of this.#byServer.get(server)?.values() ?? []) {
      if (entry.uri === uri || entry.archives.includes(uri)) return entry;
      const holds =
        (entry.files instanceof Map && entry.files.has(uri)) ||
        (isSkillFile(entry.uri) && uri.startsWith(skillRoot(entry.uri)));
      if (holds && entry.uri.length > (nearest?.uri.length ?? 0)) nearest = entry;
    }
    return nearest;
  }

  #markRead(operation: Operation, entry: SkillEntry, fileDigest: string): void {
    const key = readerKey(operation);
    const loaded = this.#loadedByReader.get(key) ?? new BoundedMap<string, string>(MAX_LOADED);
    const version = this.#masker.label(entry.version) || fileDigest.slice(0, 19);
    this.#loadedByReader.set(
      key,
      loaded.set(`${operation.record.server}\n${entry.uri}`, `${operation.record.skill}@${version}`),
    );
  }

  #describe(operation: Operation, entry: SkillEntry): void {
    operation.record.skill = this.#masker.label(entry.name);
    operation.record.details = { ...operation.record.details, ...this.#details(entry) };
  }

  #details(entry: SkillEntry): Attributes {
    const details = {
      [DETAILS.skillUri.attribute]: this.#masker.uri(entry.uri).text,
      [DETAILS.skillOwner.attribute]: this.#masker.label(entry.owner),
      [DETAILS.skillVersion.attribute]: this.#masker.label(entry.version),
      [DETAILS.skillManifestDigest.attribute]: manifestDigest(entry),
    };
    return Object.fromEntries(Object.entries(details).filter(([, value]) => value !== ""));
  }
}
