import {
  byAge,
  type Checkpoint,
  type Handover,
  type Hash,
  type KeptCheckpoint,
  Keyring,
  LedgerFormatError,
  openHandover,
  parseCheckpoint,
  type VerifierKey,
} from "@tooltrail/ledger";
import type { Engine } from "../store/engine.ts";
import { readHandovers } from "../store/ledger/notes.ts";
import type { CheckpointFolder } from "./checkpoint-folder.ts";

/** Anyone who can write to the database can put anything there, so what does not parse is passed over. */
function parsed<Result>(parse: (text: string) => Result, text: string): Result[] {
  try {
    return [parse(text)];
  } catch (error) {
    if (error instanceof LedgerFormatError) return [];
    throw error;
  }
}

export async function loadKeyring(
  trusted: VerifierKey,
  engine: Engine,
  folder: CheckpointFolder,
  moreHandovers: readonly string[] = [],
): Promise<Keyring> {
  const kept = (await folder.handovers()).map(({ text }) => text);
  const texts = new Set([...moreHandovers, ...kept, ...(await readHandovers(engine))]);
  return new Keyring(
    trusted,
    [...texts].flatMap((text): Handover[] => parsed(openHandover, text)),
  );
}

export interface Signed {
  checkpoint: Checkpoint;
  generation: number;
  frontier: readonly Hash[] | undefined;
}

/** Those that a key of the ring has signed, the latest first. */
export function signedAmong(kept: readonly KeptCheckpoint[], keyring: Keyring): Signed[] {
  return kept
    .flatMap(({ text, frontier }) =>
      parsed(parseCheckpoint, text).flatMap((checkpoint) => {
        const generation = keyring.generationOf(checkpoint.note);
        return generation === undefined ? [] : [{ checkpoint, generation, frontier }];
      }),
    )
    .sort((a, b) => byAge(b.checkpoint, a.checkpoint));
}
