import { dirname, resolve } from "node:path";
import { isAlias, isMap, isNode, isScalar, isSeq, LineCounter, parseDocument, type YAMLError } from "yaml";
import { ConfigError, type Given, readText } from "./given.ts";
import { SPELLINGS, type Spelling } from "./settings.ts";
import { cureFor, nearest, squash } from "./suggest.ts";

const NAMES = SPELLINGS.map(({ name }) => name);
const SECTIONS = [...new Set(NAMES.flatMap((name) => /^\w+(?=\.)/.exec(name) ?? []))];

/** The parser's own messages quote the file, and with it perhaps a secret. */
function describeSyntax({ code }: YAMLError, line: string): string {
  if (/^\s*```/.test(line)) return "the line is a Markdown code fence. Remove it.";
  if (/(?! )\p{Zs}/u.test(line)) return "the line has a no-break or other special space. Retype its spaces.";
  if (code === "TAB_AS_INDENT") return "the line is indented with a tab. Indent with spaces.";
  if (code === "MULTIPLE_DOCS") return "a second YAML document starts here. Keep only one.";
  if (code === "BAD_DQ_ESCAPE") return "a backslash in double quotes starts an escape. Use single quotes.";
  return "this is not valid YAML or JSON. Check the indentation, brackets and commas here and on the line above, and quote a value that starts with a symbol.";
}

/** Their line breaks stay, so that line numbers do. */
const withoutComments = (json: string): string =>
  json.replace(/"(?:[^"\\\n]|\\.)*"?|\/\/[^\n]*|\/\*.*?(?:\*\/|$)/gs, (part) =>
    part.startsWith('"') ? part : part.replace(/[^\n]/g, " "),
  );

/** Reads YAML, and so JSON. Every scalar stays text, so that a password of digits keeps its zeros. */
export function fromFile(file: string): Given[] {
  const saved = readText(file, file).replace(/\r\n?/g, "\n");
  // As a failed copy leaves it. Taking the defaults would put the trail in the wrong place.
  if (saved.trim() === "") throw new ConfigError(`${file} is empty. Put settings in it, or do not name it.`);
  const source = /\.jsonc?$/i.test(file) ? withoutComments(saved) : saved;
  const lineCounter = new LineCounter();
  const document = parseDocument(source, {
    schema: "failsafe",
    lineCounter,
    prettyErrors: false,
    uniqueKeys: false,
  });
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (problem) {
    const { line } = lineCounter.linePos(problem.pos[0]);
    throw new ConfigError(`${file}:${line}: ${describeSyntax(problem, source.split("\n")[line - 1] ?? "")}`);
  }

  const placeOf = (node: unknown): string =>
    `${file}:${lineCounter.linePos((isNode(node) && node.range?.[0]) || 0).line || 1}:`;
  const follow = (node: unknown): unknown => (isAlias(node) ? node.resolve(document) : node);

  function textOf(given: unknown, place: string): string {
    const node = follow(given);
    if (isMap(node) || isSeq(node))
      throw new ConfigError(`${place} must be one value, not a list or a mapping.`);
    if (isEmpty(node)) throw new ConfigError(`${place} is empty. Give it a value, or remove it.`);
    return String(node).trim();
  }

  function settingText({ setting, inFile }: Spelling, node: unknown, place: string): string {
    if (inFile) return resolve(dirname(file), textOf(node, place));
    if (setting.kind.shape === "list" && isSeq(node))
      return node.items.map((item) => textOf(item, place)).join();
    if (setting.kind.shape === "map" && isMap(node))
      return node.items
        .map(({ key, value }) => `${key}=${encodeURIComponent(literal(textOf(value, place), place))}`)
        .join();
    return textOf(node, place);
  }

  function* walk(section: unknown, path: string, sectionPlace: string): Generator<Given> {
    if (isEmpty(section)) return;
    if (!isMap(section))
      throw new ConfigError(`${sectionPlace} must hold "key: value" lines, with a space after each colon.`);
    for (const pair of section.items) {
      const key = isScalar(pair.key) ? String(pair.key.value) : "?";
      const name = path + key;
      const node = follow(pair.value);
      // Letter case and separators are free: `public_url` can only mean `publicUrl`.
      const spelling = SPELLINGS.find((each) => squash(each.name) === squash(name));
      const hasMembers =
        squash(key) !== "" &&
        NAMES.some((each) => each !== spelling?.name && squash(each).startsWith(squash(name)));
      if (
        SECTIONS.includes(squash(name)) ||
        (hasMembers && isMap(node) && spelling?.setting.kind.shape !== "map")
      )
        yield* walk(node, `${name}.`, `${placeOf(pair.key)} ${name}`);
      else if (spelling) {
        const place = `${placeOf(pair.key)} ${spelling.name}`;
        yield { spelling, text: literal(settingText(spelling, node, place), place), place };
      } else if (key !== "$schema") throw unknownKey(placeOf(pair.key), path, key);
    }
  }
  return [...walk(document.contents, "", `${placeOf(document.contents)} the file`)];
}

function isEmpty(node: unknown): boolean {
  if (!isScalar(node)) return !node;
  const text = String(node.value ?? "").trim();
  return text === "" || (node.type === "PLAIN" && /^(?:~|null)$/i.test(text));
}

/** Taken as they stand, these would make a token that anyone can guess, or one that nobody can. */
function literal(text: string, place: string): string {
  if (/\$\{[\w:-]+\}/.test(text))
    throw new ConfigError(
      `${place} refers to a variable, which a file cannot. Remove it, and set its TOOLTRAIL_ variable.`,
    );
  if (/^[“‘„].*[”’“]$/.test(text)) throw new ConfigError(`${place} is in curly quotes. Use straight ones.`);
  return text;
}

function unknownKey(place: string, path: string, key: string): ConfigError {
  if (/(?! )\p{Zs}/u.test(key))
    return new ConfigError(`${place} the line has a no-break or other special space. Retype its spaces.`);
  // A missing space after a colon makes the value part of the key.
  const [word = ""] = key.split(/[:=]/);
  const shown = /^[A-Za-z_. -]{1,32}$/.test(word) ? path + word : "this key";
  const written = word.replace(/^TOOLTRAIL_/, "");
  const known = [...NAMES, ...SECTIONS];
  const suggestion = nearest(path + written, known) ?? nearest(written, known);
  return new ConfigError(
    word === key
      ? `${place} ${shown} is not a setting. ${cureFor(suggestion)}`
      : `${place} ${shown} must be followed by a colon and a space.`,
  );
}
