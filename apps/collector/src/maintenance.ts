import { backUp } from "./backup/backup.ts";
import { restoreFrom } from "./backup/restore.ts";
import { verifyStore } from "./ledger/verify-store.ts";
import type { KafkaOptions } from "./options.ts";
import { StartupError } from "./startup-error.ts";
import { EngineError } from "./store/engine.ts";
import { connectStream, type Stream } from "./stream/connect.ts";
import { listWaiting, replay } from "./stream/dead-letters.ts";
import { LogError } from "./stream/log.ts";

/** Turns a failure of a file, the database or Kafka into one line. Each task is safe to repeat. */
function explained<Options extends object, Result>(
  name: string,
  task: (options: Options) => Promise<Result>,
): (options: Options) => Promise<Result> {
  return (options) =>
    task(options).catch((cause: NodeJS.ErrnoException) => {
      if (cause.syscall && "file" in options)
        throw new StartupError(
          `The ${name} cannot use ${options.file} (${cause.code}). Check the path, its permissions and the disk.`,
          { cause },
        );
      if (cause.syscall)
        throw new StartupError(`The ${name} cannot read ${cause.path} (${cause.code}).`, { cause });
      if (cause instanceof EngineError || cause instanceof LogError)
        throw new StartupError(`The ${name} stopped (${cause.message}). It is safe to run it again.`, {
          cause,
        });
      throw cause;
    });
}

export const backup = explained("backup", backUp);

export const restore = explained("restore", restoreFrom);

export const verify = explained("verification", verifyStore);

function onStream<Result>(
  task: (stream: Stream) => Promise<Result>,
): (options: { kafka: KafkaOptions }) => Promise<Result> {
  return async ({ kafka }) => {
    const stream = await connectStream(kafka, { warn() {} }, { mustExist: true });
    try {
      return await task(stream);
    } finally {
      await stream.close();
    }
  };
}

export const replayDeadLetters = explained("replay", onStream(replay));

export const listDeadLetters = explained("listing", onStream(listWaiting));
