import {
  type Checkpoint,
  type Hash,
  hashesFromBytes,
  hashesToBytes,
  type KeptCheckpoint,
  type VerifierKey,
} from "@tooltrail/ledger";
import type { Engine } from "../engine.ts";
import { type Sql, sql } from "../sql.ts";

const HOUR_MS = 3600_000;

export function storeCheckpoint(
  engine: Engine,
  { shard, size, signedAtMs, text }: Checkpoint,
  key: VerifierKey,
  frontier: readonly Hash[],
): Promise<void> {
  return engine.execute(sql`
    INSERT INTO checkpoints SELECT ${shard}, ${Math.floor(signedAtMs / HOUR_MS)}, ${key.text}, ${size},
      ${signedAtMs}, ${text}, unhex(${hashesToBytes(frontier).toString("hex")})`);
}

async function select(engine: Engine, via: "read" | "lookUp", clauses: Sql): Promise<KeptCheckpoint[]> {
  const found = await engine[via]<[string, string]>(
    sql`SELECT note, hex(frontier) FROM checkpoints ${clauses}`,
  );
  return found.map(([text, frontier]) => ({
    text,
    source: "database",
    frontier: hashesFromBytes(Buffer.from(frontier, "hex")),
  }));
}

export async function readAllCheckpoints(engine: Engine): Promise<KeptCheckpoint[]> {
  const shards = await engine.read<[string]>(sql`SELECT DISTINCT toString(shard) FROM checkpoints`);
  const all: KeptCheckpoint[][] = [];
  for (const [shard] of shards) all.push(await select(engine, "read", sql`WHERE shard = toUInt64(${shard})`));
  return all.flat();
}

/** A few of each shard, the latest first, in case that one does not verify. */
export function readLatestCheckpoints(
  engine: Engine,
  via: "read" | "lookUp",
  shard?: number,
): Promise<KeptCheckpoint[]> {
  const where = shard === undefined ? sql`1` : sql`shard = ${shard}`;
  return select(engine, via, sql`WHERE ${where} ORDER BY size DESC, signedAtMs DESC LIMIT 8 BY shard`);
}

export async function readCheckpointSizes(engine: Engine, shard: number): Promise<number[]> {
  const sizes = await engine.read<[number]>(sql`
    SELECT DISTINCT size FROM checkpoints FINAL WHERE shard = ${shard} ORDER BY size`);
  return sizes.flat();
}

/** The key that the latest checkpoint says it was signed with. */
export async function readClaimedKey(engine: Engine): Promise<string | undefined> {
  const [found] = await engine.read<[string]>(
    sql`SELECT publicKey FROM checkpoints ORDER BY signedAtMs DESC LIMIT 1`,
  );
  return found?.[0];
}

export function storeHandover(engine: Engine, note: string): Promise<void> {
  return engine.execute(sql`INSERT INTO handovers SELECT ${note}`);
}

export async function readHandovers(engine: Engine): Promise<string[]> {
  return (await engine.lookUp<[string]>(sql`SELECT DISTINCT note FROM handovers`)).flat();
}
