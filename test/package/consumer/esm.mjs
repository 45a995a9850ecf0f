import { createTrail } from "@tooltrail/instrumentation";
import record from "./record.cjs";

await record(createTrail, "esm");
