import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";
import { define } from "./scripts/price-table.js";

const { exports } = JSON.parse(readFileSync(new URL("package.json", import.meta.url), "utf8"));

// The tests load the built package as users do, which is also far quicker than loading its source.
const alias = Object.entries<{ default?: string }>(exports).flatMap(([path, { default: file }]) => {
  if (!file) return [];
  const replacement = fileURLToPath(new URL(file, import.meta.url));
  return { find: new RegExp(`^mino-sdk${path.slice(1)}$`), replacement };
});

/** The projects that `npm test` leaves out, each in the folders of test/ that are named, with its own settings. */
const OTHERS = {
  forges: { folders: ["action", "forges"] },
  gitea: { testTimeout: 300_000, hookTimeout: 300_000 },
  install: { testTimeout: 600_000, hookTimeout: 600_000 },
  live: { env: { LIVE: "1" }, testTimeout: 1_800_000, fileParallelism: false },
  postgres: {},
  programs: { folders: ["cli", "eval", "examples", "git"] },
  proofs: {},
  runtimes: { testTimeout: 300_000 },
  temporal: { testTimeout: 600_000, fileParallelism: false },
  toolchains: { testTimeout: 600_000 },
};

const others = Object.entries<{ folders?: string[] }>(OTHERS).map(([name, { folders = [name], ...rest }]) => {
  return { name, include: folders.map((folder) => `test/${folder}/*.test.ts`), ...rest };
});
const main = {
  name: "default",
  include: ["test/**/*.test.ts", "examples/**/*.test.ts"],
  exclude: others.flatMap(({ include }) => include),
};

export default defineConfig({
  define,
  resolve: { alias },
  test: {
    setupFiles: "test/support/isolate.ts",
    server: { deps: { external: [/\/dist\/[\w-]+\.js$/] } },
    // The default leaves a core idle, which on two cores doubles the time.
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { requireAssertions: true, poll: { timeout: 20_000, interval: 10 } },
    projects: [main, ...others].map((test) => ({ extends: true, test })),
  },
});
