import { cached } from "./cache.ts";
import type { Detectors } from "./detect/scan.ts";
import { MaskingConfigError } from "./errors.ts";
import { compactName, KeyRules } from "./key-rules.ts";
import { type Key, keyDescriber } from "./keys.ts";
import { BINARY, CLASS_NAME, TEXT } from "./markers.ts";
import { Hasher } from "./tokens.ts";
import type { MaskerOptions } from "./types.ts";

const MIN_KEY_CHARS = 16;

/** All that a masker knows, built once from its options. */
export interface Rules extends Detectors {
  hasher: Hasher;
  key: (name: string) => Key;
}

function checkedKey(key: unknown): string {
  const text = typeof key === "string" ? key.trim() : "";
  if (text.length >= MIN_KEY_CHARS) return text;
  throw new MaskingConfigError(
    `The mask key must be text of at least ${MIN_KEY_CHARS} characters, and has ${text.length}. Set maskKey or ` +
      "TOOLTRAIL_MASK_KEY to the workspace's key, or make a new one with `openssl rand -base64 32`.",
  );
}

function checkedClass(name: unknown, where: string): string {
  if (typeof name === "string" && CLASS_NAME.test(name) && name !== TEXT && name !== BINARY) return name;
  throw new MaskingConfigError(
    `${where} needs a class such as "employee_id": a letter, then up to 31 letters, digits, "_" or "-", ` +
      `other than "${TEXT}" and "${BINARY}".`,
  );
}

function checkedPatterns(patterns: MaskerOptions["patterns"] = []): Detectors["patterns"] {
  if (!Array.isArray(patterns))
    throw new MaskingConfigError("masking.patterns must be a list of { class, pattern }.");
  return patterns.map((entry, index) => {
    const where = `masking.patterns[${index}]`;
    const valueClass = checkedClass(entry?.class, where);
    if (!(entry.pattern instanceof RegExp)) {
      throw new MaskingConfigError(`${where}.pattern must be a regular expression, such as /EMP-\\d{6}/.`);
    }
    return { valueClass, pattern: new RegExp(entry.pattern, `${entry.pattern.flags.replace(/[gy]/g, "")}g`) };
  });
}

function checkedKeys(keys: MaskerOptions["keys"] = {}): Map<string, string> {
  if (typeof keys !== "object" || keys === null || Array.isArray(keys)) {
    throw new MaskingConfigError(
      'masking.keys must map key names to classes, such as { badge: "employee_id" }.',
    );
  }
  const classes = new Map<string, string>();
  for (const [name, valueClass] of Object.entries(keys)) {
    const where = `masking.keys[${JSON.stringify(name)}]`;
    if (compactName(name) === "")
      throw new MaskingConfigError(`${where} needs a letter or a digit in its name.`);
    classes.set(compactName(name), checkedClass(valueClass, where));
  }
  return classes;
}

export function buildRules(options: MaskerOptions): Rules {
  const hasher = new Hasher(checkedKey(options?.key));
  const keyRules = new KeyRules(checkedKeys(options.keys));
  const detectors: Detectors = {
    classOfKey: cached((name) => keyRules.classOf(name) ?? ""),
    patterns: checkedPatterns(options.patterns),
  };
  return { ...detectors, hasher, key: keyDescriber(detectors) };
}
