export interface Token {
  /** In upper case for a bare word, as written for punctuation, and empty for anything quoted. */
  key: string;
  /** The name that the token spells, if it can be one. */
  name: string | undefined;
}

// An unclosed quote or comment runs to the end, so no pattern fails after reading far ahead.
const quoted = (mark: string): string => `${mark}[^${mark}]*(?:${mark}${mark}[^${mark}]*)*${mark}?`;
const escaped = (mark: string): string =>
  String.raw`${mark}[^${mark}\\]*(?:(?:\\[^]|${mark}${mark})[^${mark}\\]*)*${mark}?`;
const BLOCK_COMMENT = String.raw`/\*[^]*?(?:\*/|$)`;
const LINE_COMMENT = String.raw`--[^\n\r]*`;

function dialect(comments: string[], strings: string[], names: string[]): RegExp {
  const word = String.raw`[\p{L}_][\p{L}\p{N}_$]*`;
  const number = String.raw`\d+(?:\.\d*)?(?:[eE][+-]?\d+)?`;
  return new RegExp(
    `(${comments.join("|")})|(${strings.join("|")})|(${names.join("|")})|(${word})|${number}|\\S`,
    "gu",
  );
}

const SQLITE_AND_SQL_SERVER = dialect(
  [String.raw`--[^\n]*`, BLOCK_COMMENT],
  [quoted("'")],
  [quoted('"'), quoted("`"), String.raw`\[[^\]]*\]?`],
);
const POSTGRESQL = dialect(
  [LINE_COMMENT, BLOCK_COMMENT],
  [
    `[eE]${escaped("'")}`,
    quoted("'"),
    String.raw`\$(?<tag>(?:[\p{L}_][\p{L}\p{N}_]*)?)\$[^]*?(?:\$\k<tag>\$|$)`,
  ],
  [quoted('"')],
);
const MYSQL = dialect(
  [String.raw`(?:#|--(?=[\s\p{Cc}]|$))[^\n]*`, BLOCK_COMMENT],
  [escaped("'")],
  [escaped('"'), quoted("`")],
);

/** Without these characters, every dialect reads a query the same way. */
const DIALECT_SPECIFIC = /[\\#[`]|--|\$(?!\d)/;
/** MySQL runs the first kind of comment, and only some databases nest the second. */
const UNSAFE_COMMENT = /^\/\*(?:M?!|.*\/\*)/s;

/**
 * The query's statements as each dialect would split them, since what one takes for a string or a
 * comment another may run. Undefined if a comment may hold a statement.
 */
export function readStatements(query: string): Token[][][] | undefined {
  const dialects = DIALECT_SPECIFIC.test(query) ? [SQLITE_AND_SQL_SERVER, POSTGRESQL, MYSQL] : [POSTGRESQL];
  const readings = dialects.map((pattern) => split(query, pattern));
  return readings.every((reading) => reading !== undefined) ? readings : undefined;
}

function split(query: string, pattern: RegExp): Token[][] | undefined {
  let statement: Token[] = [];
  const statements = [statement];
  pattern.lastIndex = 0;
  for (let match = pattern.exec(query); match; match = pattern.exec(query)) {
    const [text, comment, string] = match;
    // Counted from the end, since a dialect may have groups of its own.
    const quotedName = match[match.length - 2];
    const word = match[match.length - 1];
    if (comment) {
      if (UNSAFE_COMMENT.test(comment)) return undefined;
    } else if (text === ";") {
      statement = [];
      statements.push(statement);
    } else if (word) statement.push({ key: word.toUpperCase(), name: word });
    // SQLite takes a string where it expects a name.
    else if (quotedName || string?.startsWith("'")) statement.push({ key: "", name: text.slice(1, -1) });
    else statement.push({ key: string ? "" : text, name: undefined });
  }
  // What starts like another dialect's comment is a syntax error in this one, and runs nothing.
  return statements.filter(([first]) => first && first.key !== "-" && first.key !== "#");
}
