import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];

/** Throws if there is none: a browser test that skipped itself would look like a pass. */
export function launchChromium(): Promise<Browser> {
  const { CHROMIUM_PATH, PATH = "" } = process.env;
  const candidates = CHROMIUM_PATH
    ? [CHROMIUM_PATH]
    : NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  const executablePath = candidates.find((path) => existsSync(path));
  if (!executablePath)
    throw new Error("Chromium was not found. Put it on PATH, or set CHROMIUM_PATH to its executable.");
  return chromium.launch({ executablePath });
}
