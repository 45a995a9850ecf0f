import { describe, expect, test } from "vitest";
import { CALLS } from "./behaviours/calls.ts";
import { CHAINS } from "./behaviours/chains.ts";
import { DECISIONS } from "./behaviours/decisions.ts";
import { ENDINGS } from "./behaviours/endings.ts";
import { LONG_CALLS } from "./behaviours/long-calls.ts";
import { OFFERS } from "./behaviours/offers.ts";
import { PRIVACY } from "./behaviours/privacy.ts";
import { openRig } from "./support/rig.ts";
import { CAPABILITIES, SETUPS } from "./support/setups.ts";

const BEHAVIOURS = [...CALLS, ...ENDINGS, ...DECISIONS, ...PRIVACY, ...LONG_CALLS, ...CHAINS, ...OFFERS];

for (const { name, needs = [], run } of BEHAVIOURS) {
  const setups = SETUPS.filter((setup) => needs.every((capability) => CAPABILITIES[capability](setup)));
  describe(needs.length > 0 ? `${name} (given ${needs.join(" and ")})` : name, () => {
    if (setups.length === 0) throw new Error(`No set-up has what "${name}" needs.`);
    for (const setup of setups) test(setup.name, () => run((options) => openRig(setup, options), setup));
  });
}

test("every capability is needed by some behaviour", () => {
  const needed = new Set(BEHAVIOURS.flatMap(({ needs = [] }) => needs));
  expect([...needed].sort()).toEqual(Object.keys(CAPABILITIES).sort());
});
