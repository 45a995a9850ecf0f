const { createTrail } = require("@tooltrail/instrumentation");
const record = require("./record.cjs");

record(createTrail, "commonjs");
