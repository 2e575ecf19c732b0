import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mino } from "../support/cli.js";
import { needs } from "../support/needs.js";
import { project, repository } from "../support/project.js";

/** The workflow that `mino init` writes for a project with these files. */
async function workflowFor(names) {
  const cwd = project(Object.fromEntries(names.map((name) => [name, ""])));
  expect((await mino(["init"], { cwd })).code).toBe(0);
  return readFileSync(join(cwd, ".github/workflows/mino.yml"), "utf8");
}

test.each([
  [[], [], undefined],
  [["package.json", "package-lock.json"], ["actions/setup-node"], "npm ci"],
  [
    ["package.json", "pnpm-lock.yaml", "pyproject.toml", "uv.lock", "Cargo.toml"],
    ["actions/setup-node", "npm install --global pnpm", "astral-sh/setup-uv"],
    "pnpm install --frozen-lockfile && uv sync --frozen && cargo fetch",
  ],
])("for %j, init adds the steps %j and the set-up %j", async (names, added, setup) => {
  const { steps } = parse(await workflowFor(names)).jobs.review;
  const labels = steps.map(({ uses, run }) => (uses ?? run).split("@")[0]);
  expect(labels).toEqual(["actions/checkout", ...added, "YOUR-ORG/mino"]);
  expect(steps.at(-1).with.setup).toBe(setup);
});

test.runIf(needs("actionlint"))("the workflow for each installer passes actionlint", async () => {
  const projects = [
    ["pnpm-lock.yaml", "uv.lock", "Cargo.toml", "go.mod", "pom.xml"],
    ["yarn.lock", "poetry.lock", "gradlew"],
    ["bun.lock", "Pipfile.lock"],
    ["package-lock.json", "requirements.txt"],
    ["package.json", "setup.py"],
  ];
  const files = (await Promise.all(projects.map(workflowFor))).map((text, index) => [
    `.github/workflows/${index}.yml`,
    // actionlint checks the inputs of a local action only.
    text.replace("YOUR-ORG/mino@main", "./"),
  ]);
  const cwd = repository({ "action.yml": readFileSync("action.yml"), ...Object.fromEntries(files) });
  expect(spawnSync("actionlint", { cwd, encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
