import { createMasker, generateMaskKey } from "@tooltrail/masking";
import { checkOptions } from "./options.ts";
import { openJournal } from "./producers.ts";
import { Recorder } from "./recorder.ts";
import { environmentSetting, loadOrCreateMaskKey, stateFolder } from "./state-folder.ts";
import { assembleTrail } from "./trail.ts";
import type { Trail, TrailOptions } from "./types.ts";
import { errorCode, warnOnce } from "./warn.ts";

export type * from "./types.ts";

const MIN_MASK_KEY_CHARS = 16;
let keyOfThisProcess: string | undefined;

/** Masking never waits on a key: with none to be had, only the matching of tokens is lost. */
function findMaskKey(folder: string, options: TrailOptions): string {
  const given = options.maskKey ?? environmentSetting("TOOLTRAIL_MASK_KEY");
  if (given === undefined && (options.url ?? environmentSetting("TOOLTRAIL_URL"))) {
    warnOnce(
      "mask-key-local",
      "the collector cannot search this process's records by value. Set TOOLTRAIL_MASK_KEY to the workspace's mask key.",
    );
  }
  let problem = `the mask key is shorter than ${MIN_MASK_KEY_CHARS} characters`;
  try {
    const key = given ?? loadOrCreateMaskKey(folder);
    if (key.trim().length >= MIN_MASK_KEY_CHARS) return key;
  } catch (error) {
    problem = `the mask key in ${folder} cannot be read or made (${errorCode(error)})`;
  }
  warnOnce(
    "mask-key",
    `${problem}, so this process's tokens match no others. Set TOOLTRAIL_MASK_KEY to the workspace's mask key.`,
  );
  keyOfThisProcess ??= generateMaskKey();
  return keyOfThisProcess;
}

/** Starts recording. Throws only if an option is misspelt or of the wrong type. */
export function createTrail(options: TrailOptions = {}): Trail {
  checkOptions(options);
  const folder = stateFolder(options.home);
  const masker = createMasker({ ...options.masking, key: findMaskKey(folder, options) });
  return assembleTrail(new Recorder(openJournal(folder, masker, options), masker, options));
}
