import { parseCheckpoint } from "./checkpoint.ts";
import { isHandover, openHandover } from "./keyring.ts";
import { LedgerFormatError, splitNotes } from "./note.ts";

/** The checkpoints and handovers in a file that someone kept. A wrong file is an error, and not a finding. */
export function notesInFile(file: string): string[] {
  const notes = splitNotes(file);
  if (notes.length === 0) throw new LedgerFormatError("It is empty.");
  for (const text of notes) (isHandover(text) ? openHandover : parseCheckpoint)(text);
  return notes;
}
