import { open, readdir, readFile, stat } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { BUNDLE_FILE, BundleFault, type BundleSource } from "@tooltrail/ledger/bundle";
import { openPromise } from "yauzl";
import { CommandError, EXIT } from "../exit.ts";

/** Several times the largest part that a collector writes. */
const MAX_FILE_BYTES = 512 * 1024 ** 2;

/** What file managers add to a folder or an archive unasked. */
const LITTER = /(^|\/)(__MACOSX\/|\._[^/]*$|\.DS_Store$|Thumbs\.db$|desktop\.ini$)/;

interface Member {
  path: string;
  bytes: number;
  read(): Promise<Buffer>;
}

const notABundle = (path: string): CommandError =>
  new CommandError(
    EXIT.wrongInput,
    `${path} is not an evidence bundle. Only an export with --format bundle can be verified.`,
  );

async function folderMembers(folder: string): Promise<Member[]> {
  const members: Member[] = [];
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    if (entry.isDirectory()) continue;
    const file = join(entry.parentPath, entry.name);
    const path = relative(folder, file).replaceAll(sep, "/");
    if (!entry.isFile())
      members.push({ path, bytes: 0, read: () => Promise.reject(new Error("not a file")) });
    else members.push({ path, bytes: (await stat(file)).size, read: () => readFile(file) });
  }
  return members;
}

async function beginsAsZip(path: string): Promise<boolean> {
  const file = await open(path);
  const { buffer } = await file.read(Buffer.alloc(2)).finally(() => file.close());
  return buffer.toString() === "PK";
}

async function withZipMembers<Result>(
  path: string,
  use: (members: Member[]) => Promise<Result>,
): Promise<Result> {
  if (!(await beginsAsZip(path))) throw notABundle(path);
  const damaged = (cause: unknown): never => {
    throw new BundleFault("The archive is cut short or damaged.", { cause });
  };
  const archive = await openPromise(path, { autoClose: false }).catch(damaged);
  try {
    const members: Member[] = [];
    try {
      for await (const entry of archive.eachEntry()) {
        const read = async (): Promise<Buffer> =>
          Buffer.concat(await (await archive.openReadStreamPromise(entry)).toArray());
        if (!entry.fileName.endsWith("/"))
          members.push({ path: entry.fileName, bytes: entry.uncompressedSize, read });
      }
    } catch (cause) {
      damaged(cause);
    }
    return await use(members);
  } finally {
    archive.close();
  }
}

/** Zipping a folder again puts its name before every path. */
function sourceOf(path: string, all: readonly Member[]): BundleSource {
  const members = all.filter((member) => !LITTER.test(member.path));
  const [root] = members
    .map((member) => /^((?:[^/]+\/)*?)proofs\/[\w-]+\.(?:json|rows)$/.exec(member.path)?.[1])
    .filter((folder) => folder !== undefined);
  if (root === undefined && !members.some((member) => member.path.endsWith(BUNDLE_FILE.digests)))
    throw notABundle(path);
  const prefix = root ?? "";
  const named = members.map(
    (member) =>
      [
        member.path.startsWith(prefix) ? member.path.slice(prefix.length) : `/${member.path}`,
        member,
      ] as const,
  );
  const byName = new Map(named);
  return {
    names: named.map(([name]) => name),
    async read(name) {
      const member = byName.get(name) as Member;
      if (member.bytes > MAX_FILE_BYTES)
        throw new BundleFault(`${name} is larger than any that is exported.`);
      return member.read().catch((cause: unknown) => {
        throw new BundleFault(`${name} is damaged, or cannot be read.`, { cause });
      });
    },
  };
}

/** Takes the ZIP file, or the folder that it was unpacked into, as some browsers do unasked. */
export async function withBundle<Result>(
  path: string,
  use: (source: BundleSource) => Promise<Result>,
): Promise<Result> {
  const check = (members: Member[]): Promise<Result> => use(sourceOf(path, members));
  try {
    return await ((await stat(path)).isDirectory()
      ? folderMembers(path).then(check)
      : withZipMembers(path, check));
  } catch (cause) {
    const { code, syscall } = cause as NodeJS.ErrnoException;
    if (!syscall) throw cause;
    throw new CommandError(
      EXIT.wrongInput,
      `${path} cannot be read (${code}). Check its path and permissions.`,
      { cause },
    );
  }
}
