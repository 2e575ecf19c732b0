import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { define } from "./scripts/price-table.js";

const sdk = fileURLToPath(new URL("src/sdk", import.meta.url));

export default defineConfig({
  define,
  resolve: {
    alias: [
      { find: /^mino-sdk$/, replacement: `${sdk}/index.ts` },
      { find: /^mino-sdk\/ai-sdk$/, replacement: `${sdk}/models/ai-sdk/index.ts` },
      { find: /^mino-sdk\/review$/, replacement: `${sdk}/../review/index.ts` },
      { find: /^mino-sdk\/([\w/]+)$/, replacement: `${sdk}/$1/index.ts` },
    ],
  },
  test: {
    setupFiles: "test/support/isolate.ts",
    // The default leaves a core idle, which on two cores doubles the time.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 10 } },
    projects: [
      {
        extends: true,
        test: {
          name: "default",
          include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
          exclude: ["test/{gitea,live,postgres,runtimes,temporal,toolchains}/**"],
        },
      },
      {
        extends: true,
        test: {
          name: "live",
          include: ["test/live/*.test.ts"],
          env: { LIVE: "1" },
          testTimeout: 1_800_000,
          fileParallelism: false,
        },
      },
      { extends: true, test: { name: "postgres", include: ["test/postgres/*.test.ts"] } },
      {
        extends: true,
        test: { name: "runtimes", include: ["test/runtimes/*.test.ts"], testTimeout: 300_000 },
      },
      {
        extends: true,
        test: { name: "toolchains", include: ["test/toolchains/*.test.ts"], testTimeout: 600_000 },
      },
      {
        extends: true,
        test: {
          name: "gitea",
          include: ["test/gitea/*.test.ts"],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
      {
        extends: true,
        test: {
          name: "temporal",
          include: ["test/temporal/*.test.ts"],
          testTimeout: 600_000,
          fileParallelism: false,
        },
      },
    ],
  },
});
