import { Readable } from "node:stream";
import { ZipFile } from "yazl";

export type ZippedFile = readonly [name: string, content: Buffer];

/** Compressing is the largest cost of an export even at the fastest level. */
const COMPRESSION_LEVEL = 1;

/** Takes each file only when the reader is ready for it. After a failure the archive has no directory. */
export function zip(files: AsyncIterable<ZippedFile>): Readable {
  const archive = new ZipFile();
  const output = archive.outputStream as Readable;
  let resume = (): void => {};
  output.once("close", () => resume());

  // The archive keeps each callback to the end, so a callback must not keep its file.
  let waiting: Buffer | undefined;
  function pump(begin: (error: null, content: Readable) => void): void {
    begin(null, Readable.from([waiting]));
    resume();
  }

  async function fill(): Promise<void> {
    for await (const [name, content] of files) {
      if (output.destroyed) return;
      waiting = content;
      await new Promise<void>((resolve) => {
        resume = resolve;
        archive.addReadStreamLazy(name, { compressionLevel: COMPRESSION_LEVEL }, pump);
      });
    }
    archive.end();
  }
  archive.on("error", (error: Error) => output.destroy(error));
  fill().catch((error: Error) => output.destroy(error));
  return output;
}
