// Only Node's own modules here: this runs before anything is installed.
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

const NO_TELEMETRY = { TURBO_TELEMETRY_DISABLED: "1", NEXT_TELEMETRY_DISABLED: "1" };
/** Progress goes to stderr, so that stdout carries only what the command itself prints. */
const TO_STDERR = ["ignore", 2, 2];

const readJson = (path) => JSON.parse(readFileSync(join(ROOT, path), "utf8"));

/** Runs a program to its end. If it fails, this process exits with its status. */
export function run(command, args, { env, ...options } = {}) {
  const { status, error } = spawnSync(command, args, {
    cwd: ROOT,
    stdio: "inherit",
    env: { ...process.env, ...NO_TELEMETRY, ...env },
    ...options,
  });
  if (error) console.error(`Cannot run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

/** Runs the command that an installed package of the same name provides. */
export function runTool(name, args, options) {
  const { bin } = readJson(`node_modules/${name}/package.json`);
  run(process.execPath, [join(ROOT, "node_modules", name, bin[name] ?? bin), ...args], options);
}

/** Compares the lockfile with npm's own list of what it last installed. */
function isInstalled() {
  const list = "node_modules/.package-lock.json";
  if (!existsSync(join(ROOT, list))) return false;
  const installed = readJson(list).packages;
  return Object.entries(readJson("package-lock.json").packages).every(([path, { version, optional }]) =>
    installed[path] ? installed[path].version === version : optional || path === "",
  );
}

function install() {
  if (isInstalled()) return;
  console.error("Installing dependencies…");
  // No dependency needs an install script, and without scripts `prepare` cannot call itself.
  const flags = ["--include=dev", "--include=optional", "--ignore-scripts", "--no-save"];
  // Under `npm pack --dry-run` or `npm install --global`, those settings would be inherited.
  const overrides = ["--no-dry-run", "--no-global", "--no-audit", "--no-fund"];
  run("npm", ["install", ...flags, ...overrides], { stdio: TO_STDERR, shell: process.platform === "win32" });
}

/** Installs and builds whatever is out of date. */
export function build() {
  install();
  runTool("turbo", ["run", "build", "--output-logs=errors-only"], { stdio: TO_STDERR });
}
