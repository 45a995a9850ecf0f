// Checked as an ES module and as CommonJS, with no other types installed.
import { createTrail, type Trail } from "@tooltrail/instrumentation";

const trail: Trail = createTrail({ service: "billing", capture: { arguments: "shape" } });
trail.recordDecision({ effect: "deny", rule: "owner-only" });
// @ts-expect-error Types that had decayed to `any` would let this through.
trail.recordDecision({ effect: "perhaps" });
