import { expect, test } from "vitest";
import { chooseGrpcPort } from "../src/up/grpc-port.ts";

test.each([
  [{}, true, 4317, 0],
  [{}, false, undefined, 1],
  [{ port: 5000 }, true, undefined, 0],
  [{ roles: ["api"] }, true, undefined, 0],
  [{ grpcPort: "off" }, true, undefined, 0],
  [{ grpcPort: 4317 }, false, 4317, 0],
])("with %j, and 4317 free: %s, gRPC is on %s", async (values, free, port, warningCount) => {
  const warnings = [];
  expect(await chooseGrpcPort(values, "127.0.0.1", warnings, async () => free)).toBe(port);
  expect(warnings).toHaveLength(warningCount);
});
