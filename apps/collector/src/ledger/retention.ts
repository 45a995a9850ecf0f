import { orderIn, type RowSet, rowSetOf, sizeOf } from "@tooltrail/ledger";
import type { Row } from "@tooltrail/record";
import type { Retention } from "@tooltrail/record/api";
import type { Engine } from "../store/engine.ts";
import { ACT } from "../store/ledger/acts.ts";
import { DAY_US, exceptRows, storedDays } from "../store/ledger/row-sets.ts";
import { findExpired, findPoliciesInUse, readOldestSealedAt } from "../store/ledger/selections.ts";
import { type Acts, newActId, timeOf } from "./acts.ts";
import type { Actor, Holds } from "./holds.ts";

interface Details {
  days: number | null;
  setBy: string;
}

const detailsOf = (act: Row): Details => JSON.parse(act.attributes);

/** How long each workspace keeps its records, by the collector's clock. Until it is set, for ever. */
export class RetentionPeriods {
  readonly #engine: Engine;
  readonly #acts: Acts;
  readonly #holds: Holds;

  constructor(engine: Engine, acts: Acts, holds: Holds) {
    this.#engine = engine;
    this.#acts = acts;
    this.#holds = holds;
  }

  async get(workspace: string): Promise<Retention> {
    const act = (await this.#settings()).find((each) => each.workspace === workspace);
    const oldestUs = await readOldestSealedAt(this.#engine, workspace);
    return {
      ...(act ? { ...detailsOf(act), setAt: timeOf(act) } : { days: null, setBy: null, setAt: null }),
      oldestRecordAt: oldestUs === undefined ? null : new Date(oldestUs / 1000).toISOString(),
    };
  }

  async set({ workspace, name }: Actor, days: number | null): Promise<void> {
    const message = days === null ? "Records are kept for ever." : `Records are kept for ${days} days.`;
    const details: Details = { days, setBy: name };
    await this.#acts.record({ workspace, name: ACT.retention, id: newActId(), message, details });
  }

  /** Puts on record an order for each whole day that has passed its period. */
  async orderExpiries(nowUs: number, signal: AbortSignal): Promise<void> {
    const settings = (await this.#settings()).filter((act) => detailsOf(act).days !== null);
    if (settings.length === 0) return;
    const orders = await this.#acts.read(ACT.erasure, ACT.expiry);
    const ordered = rowSetOf(orders.flatMap((act) => orderIn(act)?.ranges ?? []));
    const holds = await this.#holds.inForce();
    let policies: RowSet | undefined;
    for (const day of await storedDays(this.#engine)) {
      signal.throwIfAborted();
      const passed = settings.filter((act) => day + DAY_US * (1 + Number(detailsOf(act).days)) <= nowUs);
      if (passed.length === 0) return;
      // One order for all of them, since their rows are interleaved and a long range leaves few hashes.
      const expired = await findExpired(
        this.#engine,
        day,
        passed.map(({ workspace }) => workspace),
        holds,
      );
      if (sizeOf(expired) === 0) continue;
      // Calls that are about to go still count, since a hold may yet keep them. Their policy follows next time.
      policies ??= await findPoliciesInUse(this.#engine, nowUs - DAY_US);
      const rows = exceptRows(exceptRows(expired, ordered), policies);
      if (sizeOf(rows) === 0) continue;
      await this.#acts.requireSealed(passed);
      const date = new Date(day / 1000).toISOString().slice(0, 10);
      const message = `Records of ${date} have passed their retention period.`;
      await this.#acts.record({
        workspace: "",
        name: ACT.expiry,
        id: newActId(),
        message,
        details: { day: date },
        rows,
      });
    }
  }

  /** The latest of each workspace. */
  async #settings(): Promise<Row[]> {
    return [...new Map((await this.#acts.read(ACT.retention)).map((act) => [act.workspace, act])).values()];
  }
}
