import { readdirSync, readFileSync } from "node:fs";

// The groups in dev/ hold no code. They name the packages that the top folder's tests and scripts use.
const inGroups = readdirSync("dev").flatMap((group) =>
  Object.keys(JSON.parse(readFileSync(`dev/${group}/package.json`, "utf8")).devDependencies ?? {}),
);

export default {
  entry: [
    "bench/**/*.js",
    "examples/**/*.js",
    "scripts/*.js",
    "test/**/*.{js,test.ts}",
    "test/support/isolate.ts",
  ],
  ignore: ["test/package/released/**"],
  ignoreWorkspaces: ["dev/*"],
  ignoreIssues: { "bench/compare/contenders/*": ["unlisted"] },
  ignoreDependencies: inGroups,
};
