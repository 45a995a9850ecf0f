import { accessSync, constants, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import type { Masker } from "@tooltrail/masking";
import type { Attributes } from "@tooltrail/record/otlp-writer";
import { BoundedMap } from "./bounded-map.ts";
import { digest, objectOf, parseJson, textOf } from "./json.ts";

const MAX_DIGESTED_BYTES = 256 * 1024 * 1024;
const INTERPRETER =
  /^(node|nodejs|bun|deno|tsx|ts-node|python[\d.]*|uv|ruby|php|perl|java|dotnet|(ba|z)?sh)(\.exe)?$/i;
const PRELOAD_FLAG =
  /^(-r|--require|--import|--loader|--experimental-loader|--env-file|--config|--directory)$/;

const digestByFileVersion = new BoundedMap<string, string>(256);

export interface Launch {
  command: string;
  args: readonly string[];
  cwd: string;
  searchPath: string;
}

function realFile(path: string, mode = constants.R_OK): string | undefined {
  try {
    accessSync(path, mode);
    return statSync(path).isFile() ? realpathSync(path) : undefined;
  } catch {
    return undefined;
  }
}

function resolveCommand({ command, cwd, searchPath }: Launch): string | undefined {
  const folders = basename(command) === command ? searchPath.split(delimiter) : [""];
  const endings = process.platform === "win32" ? ["", ".exe", ".cmd", ".bat"] : [""];
  for (const folder of folders) {
    for (const ending of endings) {
      const file = realFile(resolve(cwd, folder, command + ending), constants.X_OK);
      if (file) return file;
    }
  }
  return undefined;
}

/** For an interpreter, the script that it runs; for any other program, the program. */
function entryFile({ command, args, cwd }: Launch, executable: string | undefined): string | undefined {
  if (!INTERPRETER.test(basename(command))) return executable;
  const candidates = args.filter((arg, at) => !arg.startsWith("-") && !PRELOAD_FLAG.test(args[at - 1] ?? ""));
  // Only the first counts, or the second after a word such as "run": later ones are the script's data.
  const script = candidates[0] === "run" ? candidates[1] : candidates[0];
  return script && (realFile(resolve(cwd, script)) ?? realFile(resolve(cwd, `${script}.js`)));
}

function fileDigest(path: string): string {
  const { size, mtimeMs, ctimeMs } = statSync(path);
  if (size > MAX_DIGESTED_BYTES) return "";
  const version = `${path}\n${size}\n${mtimeMs}\n${ctimeMs}`;
  const known = digestByFileVersion.get(version) ?? digest(readFileSync(path));
  digestByFileVersion.set(version, known);
  return known;
}

/** The npm package that a file belongs to. */
export function packageOf(file: string | undefined): { name: string; version: string } | undefined {
  const real = file && realFile(file);
  if (!real) return undefined;
  for (let folder = dirname(real); folder !== dirname(folder); folder = dirname(folder)) {
    const manifest = realFile(join(folder, "package.json"));
    const { name, version } = objectOf(
      manifest && parseJson(new TextDecoder().decode(readFileSync(manifest))),
    );
    if (typeof name === "string") return { name, version: textOf(version) };
  }
  return undefined;
}

/** Which program really ran, as event details. */
export function describeProgram(masker: Masker, launch: Launch): Attributes {
  const executable = resolveCommand(launch);
  const entry = entryFile(launch, executable);
  const owner = entry && /\.[cm]?[jt]s$/.test(entry) ? packageOf(entry) : undefined;
  const path = (file: string | undefined): string => (file ? masker.text(file).text : "");
  const details = {
    "process.command_args": masker.commandLine([launch.command, ...launch.args]),
    "process.executable.path": path(executable),
    "tooltrail.program.entry": path(entry),
    "tooltrail.program.digest": entry && realFile(entry) ? fileDigest(entry) : "",
    "tooltrail.program.package": owner?.name ?? "",
    "tooltrail.program.version": owner?.version ?? "",
  };
  return Object.fromEntries(Object.entries(details).filter(([, value]) => value !== ""));
}
