import { hash } from "node:crypto";
import { listRanges, type RowSet, rowSetOf, type ShardRange, sizeOf } from "@tooltrail/ledger";
import type { Masker } from "@tooltrail/masking";
import type { Row } from "@tooltrail/record";
import type { Erasure, ErasurePreview, ErasureSubject, NewErasure } from "@tooltrail/record/api";
import { Problem } from "../api/problem.ts";
import { findMaskKeyIds } from "../store/calls.ts";
import type { Engine } from "../store/engine.ts";
import { ACT } from "../store/ledger/acts.ts";
import { exceptRows } from "../store/ledger/row-sets.ts";
import { describeRows, findPoliciesInUse, findSubject, withoutHeld } from "../store/ledger/selections.ts";
import type { Scope } from "../store/scope.ts";
import { type Acts, newActId, timeOf } from "./acts.ts";
import type { Actor, Holds } from "./holds.ts";
import { withPairedViews } from "./paired-views.ts";
import type { Remover } from "./remover.ts";

export interface Eraser extends Actor {
  /** Whether the workspace has another administrator. */
  hasPeer: boolean;
  masker: Pick<Masker, "keyId" | "searchTokens">;
  /** The rows stored by now. */
  scope: Scope;
}

/** Nothing here says whose records they were. */
interface Details {
  requestedBy: string;
  requesterId: string;
  consentedBy?: string;
  reference: string | null;
  ranges?: ShardRange[];
}

const detailsOf = (act: Row): Details => JSON.parse(act.attributes);

const rowsOf = (acts: readonly Row[]): RowSet => rowSetOf(acts.flatMap((act) => detailsOf(act).ranges ?? []));

function previewIdOf({ heads }: Scope, rows: RowSet): string {
  const ranges = listRanges(rows).sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [hash("sha256", String(ranges)).slice(0, 16), ...heads].join(".");
}

export class Erasures {
  readonly #engine: Engine;
  readonly #acts: Acts;
  readonly #holds: Holds;
  readonly #remover: Remover;

  constructor(engine: Engine, acts: Acts, holds: Holds, remover: Remover) {
    this.#engine = engine;
    this.#acts = acts;
    this.#holds = holds;
    this.#remover = remover;
  }

  async preview(eraser: Eraser, subject: ErasureSubject): Promise<ErasurePreview> {
    const { scope, masker, hasPeer } = eraser;
    const { rows, ...kept } = await this.#find(eraser, subject);
    return {
      records: sizeOf(rows),
      ...kept,
      ...(await describeRows(this.#engine, rows)),
      unsearchedMaskKeyIds: (await findMaskKeyIds(scope, {})).filter((id) => id !== masker.keyId),
      needsConsent: hasPeer,
      previewId: previewIdOf(scope, rows),
    };
  }

  /** Orders the erasure of what was previewed, or asks for a second administrator's consent. Gives its id. */
  async request(eraser: Eraser, { subject, previewId, reference }: NewErasure): Promise<string> {
    if (!/^[0-9a-f]{16}(\.\d{1,15})*$/.test(previewId))
      throw new Problem(400, "Invalid previewId: give that of a preview.");
    if (reference?.toLowerCase().includes(subject.text.toLowerCase()))
      throw new Problem(400, "Invalid reference: it is kept for ever, so it must not name what is erased.");
    const scope = { ...eraser.scope, heads: previewId.split(".").slice(1).map(Number) };
    const { rows } = await this.#find({ ...eraser, scope }, subject);
    if (previewIdOf(scope, rows) !== previewId)
      throw new Problem(409, "These are no longer the records that were previewed. Preview again.");
    if (sizeOf(rows) === 0) throw new Problem(409, "There is nothing to erase.");

    const { workspace, name, hasPeer } = eraser;
    const id = newActId();
    const details: Details = { requestedBy: name, requesterId: eraser.id, reference: reference || null };
    const act = hasPeer
      ? { name: ACT.erasureRequest, message: "An erasure awaits a second administrator's consent." }
      : { name: ACT.erasure, message: "An erasure was ordered." };
    await this.#acts.record({ ...act, workspace, id, details, rows });
    return id;
  }

  async consent({ workspace, name, id: consenterId }: Actor, id: string): Promise<void> {
    const request = await this.#awaitingConsent(workspace, id);
    const { requestedBy, requesterId, reference } = detailsOf(request[0] as Row);
    if (requesterId === consenterId)
      throw new Problem(403, "Another administrator must consent to this erasure.");
    await this.#acts.requireSealed(request);
    const free = await withoutHeld(this.#engine, rowsOf(request), await this.#holds.inForce());
    const rows = exceptRows(free, await findPoliciesInUse(this.#engine));
    if (sizeOf(rows) === 0) throw new Problem(409, "Its records are under a legal hold, or already gone.");
    const details: Details = { requestedBy, requesterId, consentedBy: name, reference };
    await this.#acts.record({
      workspace,
      name: ACT.erasure,
      id,
      message: "An erasure was ordered.",
      details,
      rows,
    });
  }

  async withdraw({ workspace, name }: Actor, id: string): Promise<void> {
    await this.#awaitingConsent(workspace, id);
    const message = "A request for an erasure was withdrawn.";
    await this.#acts.record({
      workspace,
      name: ACT.erasureWithdrawal,
      id,
      message,
      details: { withdrawnBy: name },
    });
  }

  async get(workspace: string, id: string): Promise<Erasure> {
    const erasure = (await this.list(workspace)).find((each) => each.id === id);
    if (!erasure) throw new Problem(404, "No erasure has this id.");
    return erasure;
  }

  /** Newest first. */
  async list(workspace: string): Promise<Erasure[]> {
    return Array.from(await this.#actsById(workspace), ([id, acts]): Erasure => {
      const orders = acts.filter(({ name }) => name === ACT.erasure);
      const first = acts[0] as Row;
      const { requestedBy, consentedBy = null, reference } = detailsOf(orders[0] ?? first);
      let state: Erasure["state"] = "awaiting_consent";
      if (orders.length > 0)
        state = orders.every((act) => this.#remover.isFinished(act)) ? "erased" : "erasing";
      else if (acts.some(({ name }) => name === ACT.erasureWithdrawal)) state = "withdrawn";
      const records = sizeOf(rowsOf(orders.length > 0 ? orders : acts));
      return { id, state, records, reference, requestedBy, requestedAt: timeOf(first), consentedBy };
    }).reverse();
  }

  async #find(
    { scope, masker }: Eraser,
    subject: ErasureSubject,
  ): Promise<{ rows: RowSet; held: number; citedPolicies: number }> {
    const named = await findSubject(scope, { ...subject, tokens: masker.searchTokens(subject.text) });
    const matching = await withPairedViews(scope, named);
    const free = await withoutHeld(this.#engine, matching, await this.#holds.inForce());
    const rows = exceptRows(free, await findPoliciesInUse(this.#engine));
    return { rows, held: sizeOf(matching) - sizeOf(free), citedPolicies: sizeOf(free) - sizeOf(rows) };
  }

  async #awaitingConsent(workspace: string, id: string): Promise<Row[]> {
    const acts = (await this.#actsById(workspace)).get(id);
    if (!acts) throw new Problem(404, "No erasure has this id.");
    if (acts.some(({ name }) => name !== ACT.erasureRequest))
      throw new Problem(409, "This erasure does not await consent.");
    return acts;
  }

  async #actsById(workspace: string): Promise<Map<string, Row[]>> {
    const byId = new Map<string, Row[]>();
    for (const act of await this.#acts.read(ACT.erasureRequest, ACT.erasure, ACT.erasureWithdrawal))
      if (act.workspace === workspace) byId.set(act.requestId, [...(byId.get(act.requestId) ?? []), act]);
    return byId;
  }
}
