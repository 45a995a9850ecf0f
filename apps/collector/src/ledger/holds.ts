import type { Hold, NewHold } from "@tooltrail/record/api";
import { Problem } from "../api/problem.ts";
import { ACT } from "../store/ledger/acts.ts";
import type { PlacedHold } from "../store/ledger/selections.ts";
import { type Acts, newActId, timeOf } from "./acts.ts";

/** Each is a condition in every search for rows to remove. */
const MAX_HOLDS = 1000;

/** Who asks, and where. */
export interface Actor {
  workspace: string;
  /** Tells one administrator from another. */
  id: string;
  /** Stays on record. */
  name: string;
}

type Details = Pick<Hold, "reason" | "from" | "to" | "user" | "service" | "placedBy">;

export class Holds {
  readonly #acts: Acts;

  constructor(acts: Acts) {
    this.#acts = acts;
  }

  /** Of every workspace, oldest first. */
  async inForce(): Promise<PlacedHold[]> {
    const acts = await this.#acts.read(ACT.hold, ACT.holdRelease);
    const released = new Set(
      acts.filter(({ name }) => name === ACT.holdRelease).map(({ requestId }) => requestId),
    );
    return acts
      .filter(({ requestId }) => !released.has(requestId))
      .map((act) => ({
        ...(JSON.parse(act.attributes) as Details),
        id: act.requestId,
        placedAt: timeOf(act),
        workspace: act.workspace,
      }));
  }

  async list(workspace: string): Promise<Hold[]> {
    return (await this.inForce()).flatMap(({ workspace: owner, ...hold }) =>
      owner === workspace ? [hold] : [],
    );
  }

  async place({ workspace, name }: Actor, hold: NewHold): Promise<Hold> {
    const [from = null, to = null] = [hold.from, hold.to].map((time) => time && new Date(time).toISOString());
    if (from && to && from >= to) throw new Problem(400, "Invalid to: it must be later than from.");
    if ((await this.list(workspace)).length >= MAX_HOLDS)
      throw new Problem(409, `A workspace can have ${MAX_HOLDS} holds. Release one first.`);
    const { reason, user = null, service = null } = hold;
    const details: Details = { reason, from, to, user, service, placedBy: name };
    const id = newActId();
    await this.#acts.record({
      workspace,
      name: ACT.hold,
      id,
      message: "A legal hold was placed.",
      details,
      user: hold.user,
    });
    return this.#find(workspace, id);
  }

  async release({ workspace, name }: Actor, id: string): Promise<void> {
    await this.#find(workspace, id);
    const details = { releasedBy: name };
    await this.#acts.record({
      workspace,
      name: ACT.holdRelease,
      id,
      message: "A legal hold was released.",
      details,
    });
  }

  async #find(workspace: string, id: string): Promise<Hold> {
    const hold = (await this.list(workspace)).find((each) => each.id === id);
    if (!hold) throw new Problem(404, "No hold in force has this id.");
    return hold;
  }
}
