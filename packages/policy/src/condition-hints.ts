import { quote } from "./policy-error.ts";

type Hint = [pattern: RegExp, cause: string, cure: string];

const LIST_CURE = "Repeat the comparison: `tool_name == 'a' or tool_name == 'b'`";

/** Tried in order, on a comparison whose quoted text has been reduced to `'x'`. */
const HINTS: Hint[] = [
  [/[‘’‚“”„`´]/, "has curly quotes or backticks", "Use straight quotes: `'`"],
  [/&/, "uses `&&`", "Write `and`"],
  [/\|/, "uses `||`", "Write `or`"],
  [/\bnot\s+in\b/i, "uses `not in`", "Repeat the comparison: `tool_name != 'a' and tool_name != 'b'`"],
  [/\bin\s*[[({']|=\s*\[|'\s*,/i, "has a list of values", LIST_CURE],
  [
    /=~|[\s.](?:contains|starts_?with|ends_?with|matches|like)\b/i,
    "tests part of a value",
    "Compare whole values with `==`, joined by `or`",
  ],
  [/[()]/, "has parentheses", "Multiply them out, since `and` binds tighter than `or`: `a and c or b and c`"],
  [/^(?:not\s|!)/i, "is a negation", "Use `!=`, or a rule of higher priority with the opposite action"],
  [/^(?:and|or)\b|(?:\s|')(?:and|or)$/i, "has an `and` or `or` with nothing beside it", "Remove that word"],
  [/'(?:and|or)\b|\s(?:and|or)'/i, "has no space beside `and` or `or`", "Add the space"],
  [/^'?\*'?$/, "is a wildcard", "Write `tool_name` to match every call"],
  [/^'x'$/, "is a value without a field", LIST_CURE],
  [/^'x'\s*in\s/, "looks for a value in a list", "Compare the whole field with `==`"],
  [/^'x'/, "starts with the value", "Put the field first: `tool_name == 'a'`"],
  [/!==|<>/, "has an unknown operator", "Write `!=`"],
  [/=>|=</, "has an unknown operator", "Write `>=` or `<=`"],
  [/===|(?<![=!<>])=(?!=)|\s(?:is|eq|equals)\s/i, "has an unknown operator", "Write `==`"],
  [/^[^\s=!<>]*[-[]/, "has a hyphen or an index in a field's name", "Use only letters, digits, `_` and `.`"],
  [/=\s*(?:''|""|null|none)$/i, "compares with nothing", "Write the field alone to test that it has a value"],
  [/[=!]=\s*(?:true|false)$/i, "compares with a bare boolean", "Write `'True'` or `'False'`, in quotes"],
  [/[=!]=\s*[^\s'"=][^'"=]*$/, "compares with a value that is not quoted", "Put the value in single quotes"],
  [
    /[<>]=?\s*[^\s=]/,
    "does not compare with a plain number",
    "Write unsigned, unquoted digits, such as `99.5`",
  ],
  [/'x'\s+\S+\s*[=!]=/, "has two comparisons in a row", "Join them with `and` or `or`"],
  [/['"]/, "has a missing or extra quote", "Put the value in one pair of quotes, with no quote inside it"],
];

/** Says why a piece of a condition is not a comparison, and what to write instead. */
export function explainSyntax(part: string): [cause: string, cure: string] {
  if (part === "") return ["the condition has two of `and` and `or` in a row", "Remove one"];
  const outline = part.slice(0, 1000).replace(/'[^'"]+'|"[^'"]+"/g, "'x'");
  const [, cause = "is not a comparison", cure = "Write one such as `tool_name == 'my_tool'`"] =
    HINTS.find(([pattern]) => pattern.test(outline)) ?? [];
  return [`${quote(part)} ${cause}, so it would never match`, cure];
}
