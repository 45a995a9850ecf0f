import { Readable } from "node:stream";
import { ZipFile } from "yazl";

export type ZippedFile = readonly [name: string, content: Buffer];

/** Any higher level takes twice the time, for a tenth less. */
const COMPRESSION_LEVEL = 1;

/** Takes each file only when the reader is ready for it. After a failure the archive has no directory. */
export function zip(files: AsyncIterable<ZippedFile>): Readable {
  const archive = new ZipFile();
  const output = archive.outputStream as Readable;
  let resume = (): void => {};
  output.once("close", () => resume());

  async function fill(): Promise<void> {
    for await (const [name, content] of files) {
      if (output.destroyed) return;
      await new Promise<void>((resolve) => {
        resume = resolve;
        archive.addReadStreamLazy(name, { compressionLevel: COMPRESSION_LEVEL }, (begin) => {
          begin(null, Readable.from([content]));
          resolve();
        });
      });
    }
    archive.end();
  }
  archive.on("error", (error: Error) => output.destroy(error));
  fill().catch((error: Error) => output.destroy(error));
  return output;
}
