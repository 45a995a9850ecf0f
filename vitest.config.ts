import { defineConfig } from "vitest/config";

const exclude = ["**/node_modules/**"];

export default defineConfig({
  test: {
    // Real processes and a real database on a busy machine: these bound a hang, not a speed.
    testTimeout: 60_000,
    hookTimeout: 120_000,
    projects: [
      {
        extends: true,
        test: {
          name: "core",
          include: ["{packages,apps}/*/test/**/*.test.ts", "test/e2e/**/*.test.ts"],
          exclude,
        },
      },
      { extends: true, test: { name: "browser", include: ["test/browser/**/*.test.ts"], exclude } },
    ],
  },
});
