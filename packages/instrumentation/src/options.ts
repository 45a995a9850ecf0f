import { CAPTURE_LEVELS } from "@tooltrail/record";
import { isObject } from "./json.ts";
import type { TrailOptions } from "./types.ts";

// Checked by hand, because a schema library would double the time that the library takes to load.

type Check = (value: unknown, path: string) => void;

function fail(path: string, expected: string): never {
  throw new TypeError(`tooltrail: the option ${path} must be ${expected}.`);
}

const holds =
  (test: (value: unknown) => boolean, expected: string): Check =>
  (value, path) => {
    if (!test(value)) fail(path, expected);
  };

const oneOf = (...allowed: unknown[]): Check =>
  holds(
    (value) => allowed.includes(value),
    `one of ${allowed.map((each) => JSON.stringify(each)).join(", ")}`,
  );

const mapOf =
  (check: Check): Check =>
  (value, path) => {
    if (!isObject(value)) fail(path, "an object");
    for (const [key, member] of Object.entries(value)) check(member, `${path}.${key}`);
  };

const shaped =
  (checks: Record<string, Check>): Check =>
  (value, path) => {
    if (!isObject(value)) fail(path || "argument of createTrail", "an object");
    for (const [key, member] of Object.entries(value)) {
      const memberPath = path ? `${path}.${key}` : key;
      if (!Object.hasOwn(checks, key)) {
        throw new TypeError(
          `tooltrail: there is no option ${memberPath}. The options here are ${Object.keys(checks).join(", ")}.`,
        );
      }
      if (member !== undefined) checks[key]?.(member, memberPath);
    }
  };

const text = holds((value) => typeof value === "string", "a string");
const level = oneOf(...CAPTURE_LEVELS);
const toolCapture = { arguments: level, results: level, fields: mapOf(level) };

const policyFiles = holds(
  (value) => Array.isArray(value) && value.length > 0 && value.every((file) => typeof file === "string"),
  "a list of one or more paths",
);
const policySettings = shaped({
  files: policyFiles,
  strategy: oneOf("priority", "deny_overrides", "allow_overrides", "most_specific"),
  allowAnonymous: oneOf(true, false),
});

const trailOptions = shaped({
  service: text,
  version: text,
  environment: text,
  agent: text,
  policy(value, path) {
    if (typeof value === "string") return;
    if (!isObject(value)) fail(path, "a path, or an object with files");
    policySettings(value, path);
    policyFiles(value.files, `${path}.files`);
  },
  identify: holds((value) => typeof value === "function", "a function"),
  capture: shaped({ ...toolCapture, messages: level, tools: mapOf(shaped(toolCapture)) }),
  masking: shaped({ patterns: holds(Array.isArray, "a list"), keys: mapOf(text) }),
  logger: holds(
    (value) => value === "stderr" || typeof (value as { info?: unknown } | null)?.info === "function",
    '"stderr", or an object with an info method',
  ),
  strict: oneOf(true, false, "collector"),
  journal: shaped({
    maxBytes: holds((value) => typeof value === "number" && value >= 65_536, "at least 65536"),
  }),
  home: text,
  url: text,
  ingestKey: text,
  maskKey: text,
} satisfies Record<keyof TrailOptions, Check>);

/** Throws on a wrong option: a misspelt `policy` or `capture` must not pass for none. */
export function checkOptions(options: TrailOptions): void {
  trailOptions(options, "");
}
