import { Courier } from "./journal/courier.ts";
import { localDestination } from "./journal/destination.ts";
import { shipAbandoned } from "./journal/recovery.ts";

// For the `tooltrail` command, which shares the state folder with local producers.

export {
  type LocalConnection,
  loadOrCreateMaskKey,
  loadOrCreateSecret,
  readConnection,
  stateFolder,
  writeConnection,
} from "./state-folder.ts";

const SWEEP_INTERVAL_MS = 1_000;

/** Ships what dead producers left in the state folder, until the returned function is called. */
export function watchAbandonedJournals(folder: string, onError: (error: unknown) => void): () => void {
  const destination = localDestination(folder);
  const courier = new Courier(destination);
  let timer: NodeJS.Timeout | undefined;
  let stopped = false;
  const sweep = async (): Promise<void> => {
    await shipAbandoned(destination, courier).catch((error) => stopped || onError(error));
    if (!stopped) timer = setTimeout(sweep, SWEEP_INTERVAL_MS).unref();
  };
  void sweep();
  return () => {
    stopped = true;
    clearTimeout(timer);
    courier.close();
  };
}
