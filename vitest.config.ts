import { defineConfig } from "vitest/config";

const suite = (name: string, ...include: string[]) => ({ extends: true as const, test: { name, include } });

export default defineConfig({
  test: {
    // Real processes and a real database on a busy machine: these bound a hang, not a speed.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    // Blank counts as unset, so no test's records go to the developer's own collector.
    env: { TOOLTRAIL_URL: "", TOOLTRAIL_INGEST_KEY: "", TOOLTRAIL_MASK_KEY: "", TOOLTRAIL_AGENT: "" },
    projects: [
      suite("core", "{packages,apps}/*/test/**/*.test.ts", "test/e2e/**/*.test.ts"),
      suite("browser", "test/browser/**/*.test.ts"),
      // One file at a time: each starts several processes beside a shared broker.
      {
        extends: true,
        test: {
          name: "cluster",
          include: ["test/cluster/*.test.ts"],
          globalSetup: "test/cluster/support/setup.ts",
          fileParallelism: false,
          testTimeout: 120_000,
        },
      },
      suite("package", "test/package/**/*.test.ts"),
      suite("infra", "infra/test/*.test.ts"),
      suite("interop", "test/interop/*.test.ts"),
      suite("tlog", "test/tlog/*.test.ts"),
    ],
  },
});
