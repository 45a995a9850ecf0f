import { TABLE } from "./columns.ts";
import type { Engine } from "./engine.ts";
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

async function detachIfBroken(engine: Engine, name: string): Promise<boolean> {
  const part = unsafeRaw(`PART '${name}'`);
  try {
    const [verdict] = await engine.lookUp<[number]>(
      sql`CHECK TABLE ${TABLE} ${part} SETTINGS check_query_single_value_result = 1`,
    );
    if (verdict?.[0] !== 0) return false;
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
  for (const name of names) if (!known?.has(name) && (await detachIfBroken(engine, name))) return true;
  soundParts.set(engine, new Set(names));
  return false;
}
