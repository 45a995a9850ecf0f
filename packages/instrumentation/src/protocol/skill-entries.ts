import { parse as parseYaml } from "yaml";
import { digest, type JsonObject, listOf, objectOf, parseJson, textOf } from "../json.ts";

/** A skill as its server declares it. Nothing in it is masked yet. */
export interface SkillEntry {
  uri: string;
  name: string;
  owner: string;
  version: string;
  /** The digest of each file, by URI. */
  files: Map<string, string> | "dynamic" | undefined;
  /** The URIs of archives that hold the whole skill. */
  archives: string[];
}

export const SKILL_INDEX_URI = "skill://index.json";
const MAX_FRONTMATTER_CHARS = 16 * 1024;

export function skillRoot(uri: string): string {
  return uri.slice(0, uri.lastIndexOf("/") + 1);
}

function declared(uri: string, frontmatter: Readonly<JsonObject>): Omit<SkillEntry, "files" | "archives"> {
  const metadata = objectOf(frontmatter.metadata);
  return {
    uri,
    name: textOf(frontmatter.name) || (uri.split("/").at(-2) ?? ""),
    owner: textOf(metadata.owner ?? metadata.author ?? frontmatter.owner ?? frontmatter.author),
    version: textOf(metadata.version ?? frontmatter.version),
  };
}

/** An entry of `skills/list` or `skills/get`. */
export function entryOfExtension(value: unknown): SkillEntry {
  const { uri, frontmatter, resources } = objectOf(value);
  const pairs = listOf(resources).map(
    (file) => [textOf(objectOf(file).uri), textOf(objectOf(file).digest)] as const,
  );
  const files = resources === "dynamic" ? "dynamic" : Array.isArray(resources) ? new Map(pairs) : undefined;
  return { ...declared(textOf(uri), objectOf(frontmatter)), files, archives: [] };
}

/** The entries of the earlier drafts' index, where a skill is one SKILL.md or an archive. */
export function entriesOfIndex(text: string): SkillEntry[] {
  return listOf(objectOf(parseJson(text.replace(/^\uFEFF/, ""))).skills).map((value) => {
    const entry = objectOf(value);
    const archives = listOf(entry.archives).map(objectOf);
    const listed = [entry, ...archives].filter((file) => typeof file.url === "string");
    const digests = listed.filter((file) => typeof file.digest === "string");
    return {
      ...declared(textOf(listed[0]?.url), { ...entry, ...objectOf(entry.frontmatter) }),
      files:
        digests.length > 0
          ? new Map(digests.map((file) => [textOf(file.url), textOf(file.digest)]))
          : undefined,
      archives: (entry.type === "archive" ? listed : archives).map((file) => textOf(file.url)),
    };
  });
}

/** What a SKILL.md says of itself. */
export function entryOfSkillFile(uri: string, text: string): SkillEntry {
  const yaml = /^\s*---[ \t]*\r?\n([\s\S]*?)\r?\n---/.exec(text.slice(0, MAX_FRONTMATTER_CHARS))?.[1];
  let frontmatter: unknown;
  try {
    // Every scalar stays text, so that a version of 1.10 is not read as 1.1.
    frontmatter = parseYaml(yaml ?? "", { schema: "failsafe", logLevel: "silent" });
  } catch {
    // The URI still gives the name.
  }
  return { ...declared(uri, objectOf(frontmatter)), files: undefined, archives: [] };
}

export function manifestDigest({ files }: SkillEntry): string {
  if (!(files instanceof Map)) return "";
  return digest(
    Array.from(files, ([uri, fileDigest]) => `${uri} ${fileDigest}\n`)
      .sort()
      .join(""),
  );
}
