import { readdirSync, readFileSync } from "node:fs";

// The groups in dev/ hold no code. They name the packages that the top folder's tests and scripts use.
const inGroups = readdirSync("dev").flatMap((group) =>
  Object.keys(JSON.parse(readFileSync(`dev/${group}/package.json`, "utf8")).devDependencies ?? {}),
);

export default {
  workspaces: {
    ".": {
      entry: [
        "bench/**/*.js",
        "evals/benchmarks/*-bench.js",
        "examples/**/*.{js,jsx}",
        "scripts/*.js",
        "test/**/*.js",
      ],
      ignore: ["test/package/released/**", "test/runtimes/app/**"],
      // One pattern, since knip complains of each listed name that no file imports.
      ignoreDependencies: [new RegExp(`^(${inGroups.join("|")})$`)],
      ignoreBinaries: ["biome", "depcruise", "knip", "publint", "vitest"],
      "dependency-cruiser": true,
      vitest: true,
    },
  },
  ignoreWorkspaces: ["dev/*"],
  ignoreIssues: {
    // The inferred type of another file's export names one of these.
    "src/cli/eval/graders.ts": ["types"],
    // These are loaded on use, in a way that knip does not follow.
    "src/{review/diff/compare,sdk/sandbox/proxy/open}.ts": ["exports"],
    "bench/compare/contenders/*": ["unlisted"],
  },
};
