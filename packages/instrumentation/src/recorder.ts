import type { Masker } from "@tooltrail/masking";
import { objectOf } from "./json.ts";
import { createLogLine, type LogLine } from "./outlets/log-line.ts";
import { Capture } from "./protocol/capture.ts";
import { Catalogue } from "./protocol/catalogue.ts";
import type { Ending } from "./protocol/endings.ts";
import { Gate, isRefusal } from "./protocol/gate.ts";
import { Identities } from "./protocol/identity.ts";
import { InferredChains } from "./protocol/inferred-chains.ts";
import { TOOL_CALL } from "./protocol/link.ts";
import type { Operation } from "./protocol/operation.ts";
import { Repeats } from "./protocol/repeats.ts";
import { Rounds } from "./protocol/rounds.ts";
import { Skills } from "./protocol/skills.ts";
import { Tasks } from "./protocol/tasks.ts";
import type { RecordStore } from "./records.ts";
import type { TrailOptions } from "./types.ts";

const MAX_POLICY_CHARS = 1_000_000;

/** What the connections of one trail share: its settings, its store, and what outlasts a request. */
export class Recorder {
  readonly store: RecordStore;
  readonly masker: Masker;
  readonly capture: Capture;
  readonly identities: Identities;
  readonly gate: Gate | undefined;
  readonly strict: boolean | "collector";
  readonly logLine: LogLine | undefined;
  readonly chains = new InferredChains();
  readonly catalogue: Catalogue;
  readonly skills: Skills;
  readonly rounds: Rounds;
  readonly tasks: Tasks;
  readonly repeats: Repeats;
  /** Records that are still being put together, which a flush waits for. */
  readonly pending = new Set<Promise<unknown>>();

  constructor(store: RecordStore, masker: Masker, options: TrailOptions) {
    this.store = store;
    this.masker = masker;
    this.capture = new Capture(masker, options.capture);
    this.identities = new Identities(masker, options);
    this.gate = options.policy === undefined ? undefined : new Gate(options.policy);
    this.strict = options.strict ?? false;
    this.logLine = options.logger && createLogLine(options.logger);
    this.catalogue = new Catalogue(masker);
    this.skills = new Skills(masker);
    this.rounds = new Rounds(masker);
    this.tasks = new Tasks(masker);
    this.repeats = new Repeats(masker);
    for (const note of this.gate?.notes((text) => masker.text(text, { maxChars: MAX_POLICY_CHARS }).text) ??
      []) {
      store.note(note);
    }
  }

  /** Takes from an operation's ending what later ones need. Runs before its row is written. */
  learn(operation: Operation, ending: Ending): void {
    const { method, inferredChainId } = operation.record;
    const { outcome, result } = ending;
    if (inferredChainId !== "") this.chains.touch(inferredChainId);
    if (outcome === "input_required") this.rounds.awaitInput(operation, result);
    else if (outcome === "task") this.tasks.created(operation, result);
    else if (method === TOOL_CALL) {
      if (isRefusal(operation.record.decision)) this.repeats.refused(operation);
      else if (outcome === "timeout" || outcome === "cancelled" || outcome === "interrupted")
        this.repeats.leftUnanswered(operation);
    } else if (method.startsWith("tasks/")) this.tasks.learn(operation, ending);
    else if (outcome === "ok" && method === "tools/list") this.catalogue.learn(operation, objectOf(result));
    else if (outcome === "ok") this.skills.learn(operation, objectOf(result));
  }
}
