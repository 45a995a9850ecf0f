import { z } from "zod";
import { Problem } from "../api/problem.ts";
import type { Snapshot } from "../store/scope.ts";

const whole = z.int().nonnegative();
const cursorSchema = z.object({
  ledger: z.string(),
  workspace: z.string(),
  heads: z.array(whole).max(1024),
  at: whole,
});

/** A position in every shard. A record that arrives late gets a later one, whatever its own time says. */
export type ExportCursor = Snapshot & { ledger: string; workspace: string };

/** Refuses a cursor that would silently skip records. */
export function resumeFrom(text: string, now: ExportCursor): Snapshot {
  let cursor: ExportCursor;
  try {
    cursor = cursorSchema.parse(JSON.parse(Buffer.from(text, "base64url").toString()));
  } catch {
    throw new Problem(400, "Invalid after: expected the cursor of an earlier export.");
  }
  const { ledger, workspace, heads, at } = cursor;
  if (ledger !== now.ledger || workspace !== now.workspace)
    throw new Problem(400, "Invalid after: the cursor is from another ledger or workspace.");
  if (heads.some((head, shard) => head > (now.heads[shard] ?? 0)))
    throw new Problem(
      409,
      "The cursor is past the end of the ledger. A replica may be behind, or an older copy was restored. Try again, or start without it.",
    );
  return { heads, at };
}
