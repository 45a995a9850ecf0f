import type { Engine } from "./engine.ts";
import { anyOf, type Sql, sql } from "./sql.ts";

/** One moment of the trail. Reading within it gives the same answers while more rows arrive. */
export interface Snapshot {
  /** For each shard, the first index that is not part of it. */
  heads: readonly number[];
  /** The collector's clock, in microseconds. */
  at: number;
}

/** The rows that a request may see. Every query for a person takes one. */
export interface Scope extends Snapshot {
  engine: Engine;
  workspace: string;
}

export function inScope(scope: Scope): Sql {
  return sql`workspace = ${scope.workspace} AND ${inSnapshot(scope)}`;
}

/** Also admits what concerns every workspace, such as a loss whose owner cannot be known. */
export function inScopeOrShared(scope: Scope): Sql {
  return sql`workspace IN (${scope.workspace}, '') AND ${inSnapshot(scope)}`;
}

function inSnapshot({ heads }: Snapshot): Sql {
  return anyOf(...heads.map((head, shard) => sql`(shard = ${shard} AND "index" < ${head})`));
}
