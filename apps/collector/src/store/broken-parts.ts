import { TABLE } from "./columns.ts";
import type { Engine, EngineError } from "./engine.ts";
import { sql, unsafeRaw } from "./sql.ts";

/** The parts that each engine's last look found sound. */
const soundParts = new WeakMap<Engine, Set<string>>();

/** Parts as inserts wrote them. A merged one holds acknowledged rows, which nobody would send again. */
async function listNewParts(engine: Engine): Promise<string[]> {
  const found = await engine.lookUp<[string]>(sql`
    SELECT name FROM system.parts
    WHERE database = currentDatabase() AND table = 'records' AND active AND level = 0`);
  return found.flat().filter((name) => /^[\w-]+$/.test(name));
}

/** ATTEMPT_TO_READ_AFTER_EOF, CANNOT_READ_ALL_DATA, CHECKSUM_DOESNT_MATCH and CORRUPTED_DATA. */
const DAMAGE_CODES = ["32", "33", "40", "246"];

function hasReadableRows(engine: Engine, name: string): Promise<boolean> {
  const everyRow = sql`SELECT count() FROM ${TABLE} WHERE _part = ${name} AND NOT ignore(*) SETTINGS optimize_use_projections = 0`;
  return engine.lookUp(everyRow).then(
    () => true,
    (error: EngineError) => {
      if (DAMAGE_CODES.includes(String((error.cause as { code?: string } | undefined)?.code))) return false;
      throw error;
    },
  );
}

async function detachIfBroken(engine: Engine, name: string, mayBeAcknowledged: boolean): Promise<boolean> {
  const part = unsafeRaw(`PART '${name}'`);
  try {
    const [verdict] = await engine.lookUp<[number]>(
      sql`CHECK TABLE ${TABLE} ${part} SETTINGS check_query_single_value_result = 1`,
    );
    if (verdict?.[0] !== 0) return false;
    // A power cut can empty a part's projections, which fails the check and leaves its rows whole.
    if (mayBeAcknowledged && (await hasReadableRows(engine, name))) return false;
    await engine.execute(sql`ALTER TABLE ${TABLE} DETACH ${part}`);
    return true;
  } catch (error) {
    // It may have been merged meanwhile, or detached by another writer.
    if ((await listNewParts(engine)).includes(name)) throw error;
    return true;
  }
}

/**
 * If the disk fills during an insert, the engine can report success and keep a part whose files are
 * empty. This sets such parts aside, as the engine itself would at its next start. True if the table
 * may have changed, so that what was read of it must be read again.
 */
export async function setAsideBrokenParts(engine: Engine): Promise<boolean> {
  // Replicas check the parts that they fetch, and an insert counts only once enough of them have.
  if (engine.kind === "replicated") return false;
  const known = soundParts.get(engine);
  const names = await listNewParts(engine);
  // Only an embedded engine's later parts are sure to be this process's own, and not yet acknowledged.
  const mayBeAcknowledged = engine.kind !== "embedded" || known === undefined;
  for (const name of names) {
    if (!known?.has(name) && (await detachIfBroken(engine, name, mayBeAcknowledged))) return true;
  }
  soundParts.set(engine, new Set(names));
  return false;
}
