import { scan } from "./detect/scan.ts";
import { isIdentifier, isInert } from "./identifiers.ts";
import type { Role } from "./keys.ts";
import { MAX_IDENTIFIER_CHARS } from "./limits.ts";
import { isLocation, maskLocation } from "./locations.ts";
import { withoutMarkers } from "./markers.ts";
import type { Pass } from "./pass.ts";

/** A short string that is kept, less what the detectors find in it. */
export function keepScanned(pass: Pass, text: string): string {
  const hits = scan(text, pass.rules, "withheld");
  return hits.length === 0 ? text : pass.replace(text, hits, text.length);
}

/** What the `fields` level keeps of a string, or nothing if it is to be withheld. */
export function keepField(pass: Pass, text: string, role: Role): string | undefined {
  if (text.length <= MAX_IDENTIFIER_CHARS) {
    // Four numbers under `version` are no IP address.
    const isVersion = role === "version" && /^\d{1,5}(?:\.\d{1,5}){3}$/.test(text);
    if (isVersion || isInert(text)) return pass.rules.patterns.length === 0 ? text : keepScanned(pass, text);
    if (role !== "path" && isIdentifier(withoutMarkers(text), role)) return keepScanned(pass, text);
  }
  if (isLocation(text, role)) return maskLocation(pass, text);
  return role === "path" && (isIdentifier(text, role) || /^[A-Z][a-z]+file$|^README$|^LICENSE$/.test(text))
    ? keepScanned(pass, text)
    : undefined;
}
