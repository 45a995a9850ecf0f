import { randomUUID } from "node:crypto";
import { LedgerFormatError, notesInFile, VerifierKey } from "@tooltrail/ledger";
import type { NewVerification, Verdict, Verification } from "@tooltrail/record/api";
import { Problem } from "../api/problem.ts";
import type { KeptNote } from "./checkpoint-folder.ts";

export interface VerificationRequest {
  /** By default the key that this machine trusts. */
  key: VerifierKey | undefined;
  held: readonly KeptNote[];
  onProgress(checked: number, total: number): void;
}

const NEVER_RUN: Verification = {
  id: null,
  state: "never_run",
  startedAt: null,
  endedAt: null,
  checked: 0,
  total: 0,
  verdict: null,
  error: null,
};

const REMEMBERED_RUNS = 16;

function parsed<Result>(what: string, parse: () => Result): Result {
  try {
    return parse();
  } catch (error) {
    throw error instanceof LedgerFormatError ? new Problem(400, `Invalid ${what}: ${error.message}`) : error;
  }
}

/** Runs one verification at a time, in the background. */
export class Verifications {
  readonly #verify: (request: VerificationRequest) => Promise<Verdict>;
  #recent: Verification[] = [];
  /** A run with an auditor's own key or notes is not shown to everyone as the state of the ledger. */
  #latestPlain = NEVER_RUN;
  #running: Promise<unknown> | undefined;

  constructor(verify: (request: VerificationRequest) => Promise<Verdict>) {
    this.#verify = verify;
  }

  get(id: string | undefined): Verification {
    const run = id === undefined ? this.#latestPlain : this.#recent.find((each) => each.id === id);
    if (!run) throw new Problem(404, "This process knows no verification with this id.");
    return run;
  }

  start({ key, notes = [] }: NewVerification): Verification {
    const isPlain = key === undefined && notes.length === 0;
    if (isPlain && this.#latestPlain.state === "running") return this.#latestPlain;
    if (this.#running)
      throw new Problem(409, "Another verification is running. Try again when it has ended.");
    const run: Verification = {
      ...NEVER_RUN,
      id: randomUUID(),
      state: "running",
      startedAt: new Date().toISOString(),
    };
    const end = (outcome: Partial<Verification>): void => {
      Object.assign(run, outcome, { endedAt: new Date().toISOString() });
      this.#running = undefined;
    };
    this.#running = this.#verify({
      key: key === undefined ? undefined : parsed("key", () => VerifierKey.parse(key)),
      held: notes.flatMap(({ text: file, source }) =>
        parsed(`notes in ${source}`, () => notesInFile(file)).map((text) => ({ text, source })),
      ),
      onProgress: (checked, total) => Object.assign(run, { checked, total }),
    }).then(
      (verdict) => end({ state: "done", verdict }),
      (error: Error) => end({ state: "failed", error: error.message }),
    );
    this.#recent = [run, ...this.#recent.slice(0, REMEMBERED_RUNS - 1)];
    if (isPlain) this.#latestPlain = run;
    return run;
  }

  async ended(): Promise<void> {
    await this.#running;
  }
}
