import { randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { COLLECTOR_KEY_ID, leafHash, listRanges, type RowSet, verifyInclusion } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import { blankRow, encodeRows } from "@tooltrail/record/rows";
import { Pushback, type RowSink } from "../ingest/contract.ts";
import type { Engine } from "../store/engine.ts";
import { readActs, readActsOf } from "../store/ledger/acts.ts";
import { piecesOf } from "../store/ledger/row-sets.ts";
import { LedgerError, type Proofs } from "./proofs.ts";

const SEVERITY_INFO = 9;
const STORING_TIMEOUT_MS = 30_000;
const POLL_MS = 50;

export interface NewAct {
  /** Empty for what concerns every workspace. */
  workspace: string;
  name: string;
  /** Shared by the acts that concern one hold or one erasure. */
  id: string;
  message: string;
  details: object;
  /** Whom it concerns. */
  user?: string | undefined;
  /** The rows that it concerns. It is then recorded in pieces, each in the shard of its rows. */
  rows?: RowSet;
}

let lastTimeUs = 0;

export const newActId = (): string => randomBytes(8).toString("hex");

export const timeOf = (act: Row): string => new Date(act.startedAt / 1000).toISOString();

export function actRows({ workspace, name, id, message, details, user = "", rows }: NewAct): Row[] {
  lastTimeUs = Math.max(Date.now() * 1000, lastTimeUs + 1);
  const rowOf = (shard: number, attributes: object): Row => ({
    ...blankRow(),
    workspace,
    shard,
    salt: randomBytes(16).toString("hex"),
    receivedAt: lastTimeUs,
    ingestKeyId: COLLECTOR_KEY_ID,
    kind: "event",
    startedAt: lastTimeUs,
    name,
    service: "tooltrail",
    requestId: id,
    user,
    severity: SEVERITY_INFO,
    message,
    attributes: JSON.stringify(attributes),
  });
  if (!rows) return [rowOf(0, details)];
  return Array.from(piecesOf(rows), (piece) =>
    rowOf(piece[0], { ...details, ranges: listRanges(new Map([piece])) }),
  );
}

/** Settings, holds and orders have no table of their own: they are records, so that they are sealed too. */
export class Acts {
  readonly #engine: Engine;
  readonly #sink: RowSink | undefined;
  readonly #proofs: Proofs;
  readonly #signal: AbortSignal;

  constructor(engine: Engine, sink: RowSink | undefined, proofs: Proofs, signal: AbortSignal) {
    this.#signal = signal;
    this.#engine = engine;
    this.#sink = sink;
    this.#proofs = proofs;
  }

  /** Oldest first. */
  read(...names: string[]): Promise<Row[]> {
    return readActs(this.#engine, names);
  }

  /** Resolves once it can be read. */
  async record(act: NewAct): Promise<void> {
    if (!this.#sink)
      throw new LedgerError("This process cannot write records. Give it the Kafka brokers too.");
    const rows = actRows(act);
    await this.#sink.accept(rows).catch((error: unknown) => {
      throw error instanceof Pushback
        ? new LedgerError(`The change is not on record. ${error.message}`)
        : error;
    });
    for (const deadline = performance.now() + STORING_TIMEOUT_MS; rows[0]; await sleep(POLL_MS)) {
      const stored = await readActsOf(this.#engine, rows[0]);
      if (stored.filter(({ requestId }) => requestId === act.id).length >= rows.length) return;
      if (performance.now() > deadline || this.#signal.aborted)
        throw new LedgerError(
          "The change is waiting in Kafka, and takes effect when a writer has stored it.",
        );
    }
  }

  /** Nothing is deleted on the word of a row that someone may have put straight into the database. */
  async requireSealed(acts: readonly Row[]): Promise<void> {
    for (const act of acts) {
      const checkpoint = await this.#proofs.checkpointCovering(act.shard, act.index + 1);
      const proof = await this.#proofs.inclusionProof(checkpoint, act.index);
      if (!verifyInclusion(checkpoint, act.index, leafHash(encodeRows([act])), proof))
        throw new LedgerError(
          `Record ${act.index} of shard ${act.shard} does not match its checkpoint. Run \`tooltrail verify\`.`,
        );
    }
  }
}
