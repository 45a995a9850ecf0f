import {
  type Alias,
  type ErrorCode,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
} from "yaml";
import { type Fail, failAt, quote } from "./policy-error.ts";

interface Source {
  file: string;
  isJson: boolean;
  lines: LineCounter;
  aliases: Map<Alias, Node | undefined>;
}

const SYNTAX_CURE =
  "Check the indentation, brackets and commas here and on the line above, and put each condition in straight double quotes";

const SYNTAX_ERRORS: Partial<Record<ErrorCode, [cause: string, cure: string]>> = {
  TAB_AS_INDENT: ["the line is indented with a tab", "Indent with spaces"],
  MULTIPLE_DOCS: ["a second YAML document starts here", "Give each policy its own file"],
  BAD_DQ_ESCAPE: ["a backslash in double quotes starts an escape", "Write each backslash twice"],
  TAG_RESOLVE_FAILED: ["YAML reads a leading `!` as a tag", "Remove it, or put the value in double quotes"],
};

/** What pasting from a page leaves in a line. The parser's own words for these name something else. */
const PASTED: [pattern: RegExp, [cause: string, cure: string]][] = [
  [/^\s*```/, ["the line is a Markdown code fence", "Remove it and the closing one"]],
  [/(?! )\p{Zs}/u, ["the line has a no-break or other special space", "Retype its spaces"]],
];

/** Parses YAML, and so JSON. Every scalar stays text, so that `version: 1.10` is not the number 1.1. */
export function parseYaml(file: string, text: string): YamlValue {
  const lines = new LineCounter();
  const isJson = /\.jsonc?$/i.test(file);
  const plain = text.replace(/^\uFEFF/, "").replace(/\r\n?/g, "\n");
  const document = parseDocument(isJson ? blankComments(plain) : plain, {
    schema: "failsafe",
    lineCounter: lines,
    prettyErrors: false,
    uniqueKeys: false,
  });
  const problem = document.errors[0] ?? document.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
  if (problem) {
    const { line } = lines.linePos(problem.pos[0]);
    const written = plain.split("\n", line).at(-1) ?? "";
    const [cause, cure] = PASTED.find(([pattern]) => pattern.test(written))?.[1] ??
      SYNTAX_ERRORS[problem.code] ?? [
        `this is not valid YAML or JSON (${problem.message.slice(0, 120)})`,
        SYNTAX_CURE,
      ];
    failAt(file, line)(cause, cure);
  }

  // One pass for all aliases: `Alias.resolve` walks the whole document for each.
  const anchors = new Map<string, Node>();
  const aliases: Source["aliases"] = new Map();
  visit(document, {
    Node(_key, node) {
      if (isAlias(node)) aliases.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return new YamlValue({ file, isJson, lines, aliases }, "a policy", document.contents, document.contents);
}

/** .NET takes comments in JSON. Their line breaks stay, so that line numbers do. */
function blankComments(json: string): string {
  return json.replace(/"(?:[^"\\\n]|\\.)*"?|\/\/[^\n]*|\/\*.*?(?:\*\/|$)/gs, (text) =>
    text.startsWith('"') ? text : text.replace(/[^\n]/g, " "),
  );
}

/** A value in a policy file, which knows what to call itself and which line to blame. */
export class YamlValue {
  readonly line: number;
  readonly fail: Fail;
  readonly #source: Source;
  readonly #label: string;
  readonly #node: unknown;

  constructor(source: Source, label: string, node: unknown, place: unknown) {
    this.line = source.lines.linePos(isNode(place) ? (place.range?.[0] ?? 0) : 0).line || 1;
    this.fail = failAt(source.file, this.line);
    this.#source = source;
    this.#label = label;
    this.#node = isAlias(node)
      ? (source.aliases.get(node) ??
        this.fail(
          `${quote(`*${node.source}`)} refers to no anchor`,
          "Define the anchor above, or quote the value",
        ))
      : node;
  }

  get isEmpty(): boolean {
    const node = this.#node;
    if (!isScalar(node)) return !node;
    const text = String(node.value ?? "");
    return text.trim() === "" || (node.type === "PLAIN" && /^(?:~|null|Null|NULL)$/.test(text));
  }

  text(): string {
    if (this.isEmpty) this.fail(`${this.#label} is empty`, "Give it a value");
    if (isScalar(this.#node)) return String(this.#node.value).trim();
    return this.fail(
      `${this.#label} must be text, not a list or a mapping`,
      "Write one value in double quotes",
    );
  }

  items(label: string): YamlValue[] {
    if (this.isEmpty) return [];
    if (isSeq(this.#node))
      return this.#node.items.map((item) => new YamlValue(this.#source, label, item, item));
    return this.fail(`${this.#label} must be a list`, "Start each entry on its own line with `- `");
  }

  /** In JSON, as in .NET, a key in another letter case stands for the `known` one. */
  entries(known: readonly string[]): Map<string, YamlValue> {
    if (!isMap(this.#node)) {
      this.fail(
        `${this.#label} must be a mapping`,
        "Write `key: value` lines, with a space after each colon",
      );
    }
    const entries = new Map<string, YamlValue>();
    for (const pair of this.#node.items) {
      const written = new YamlValue(this.#source, "a key", pair.key, pair.key).text();
      const key =
        (this.#source.isJson && known.find((name) => name.toLowerCase() === written.toLowerCase())) ||
        written;
      const value = new YamlValue(this.#source, quote(key), pair.value, pair.key);
      const first = entries.get(key);
      if (first) {
        value.fail(
          `${quote(key)} is already set on line ${first.line}`,
          "Remove one, or add the `- ` that starts a new rule",
        );
      }
      entries.set(key, value);
    }
    return entries;
  }
}
