import { appendFile, mkdir, mkdtemp, rename, rm, statfs, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { run } from "./service.ts";

/** Well over the 256 MiB that the store keeps free. The image is sparse. */
const IMAGE_BYTES = 1024 ** 3;

/** An ext4 file system of the campaign's own, in an image file. It needs root and a loop device. */
export class Disk {
  readonly path: string;
  readonly #image: string;
  readonly #filler: string;
  #isMounted = false;

  constructor(path: string) {
    this.path = path;
    this.#image = `${path}.img`;
    this.#filler = join(path, "filler");
  }

  async create(): Promise<void> {
    await mkdir(this.path);
    await writeFile(this.#image, "");
    await truncate(this.#image, IMAGE_BYTES);
    await run("mkfs.ext4", ["-q", "-m", "0", "-N", "400000", "-E", "lazy_itable_init=0", this.#image]);
    await this.#mount();
  }

  /**
   * Goes on with what had reached the device, and without what was only in the page cache. Kill its
   * user first. Mounting the copy replays the journal, as a boot would.
   */
  async losePower(): Promise<void> {
    const copy = `${this.#image}.copy`;
    await run("cp", ["--sparse=always", this.#image, copy]);
    await this.unmount();
    await rename(copy, this.#image);
    await this.#mount();
  }

  async fill(leftBytes: number): Promise<void> {
    const { bavail, bsize } = await statfs(this.path);
    // Its user writes meanwhile, so it may run out a little early. What it got stays allocated.
    await run("fallocate", ["--length", String(bavail * bsize - leftBytes), this.#filler]).catch(unlessFull);
    if (leftBytes === 0) await appendFile(this.#filler, Buffer.alloc(16 * 1024 ** 2)).catch(unlessFull);
  }

  free(): Promise<void> {
    return rm(this.#filler);
  }

  async unmount(): Promise<void> {
    if (this.#isMounted) await run("umount", [this.path]);
    this.#isMounted = false;
  }

  async #mount(): Promise<void> {
    // With no timed commit, only an fsync makes anything durable, and the image holds still for its copy.
    await run("mount", ["-o", "loop,commit=600", this.#image, this.path]);
    this.#isMounted = true;
  }
}

function unlessFull(error: Error): void {
  if (!/no space left/i.test(error.message)) throw error;
}

/** Why this machine cannot make a `Disk`, if it cannot. */
export async function whyNoDisk(scratch: string): Promise<string | undefined> {
  if (process.platform !== "linux") return "this is not Linux";
  if (process.getuid?.() !== 0) return "this user is not root";
  const folder = await mkdtemp(join(scratch, "probe-"));
  const disk = new Disk(join(folder, "disk"));
  try {
    await disk.create();
    return undefined;
  } catch (error) {
    return (error as Error).message.trim();
  } finally {
    await disk.unmount();
    await rm(folder, { recursive: true });
  }
}
