// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the words of bash and Compose.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { readBenchFile } from "mino-sdk/review";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { mino } from "../support/cli.js";
import { needs } from "../support/needs.js";
import { project, repository } from "../support/project.js";

const INIT = ["init", "--from", "acme/mino"];

/** The workflow that `mino init` writes for a project with these files. */
async function workflowFor(names) {
  const cwd = project(Object.fromEntries(names.map((name) => [name, ""])));
  expect((await mino(INIT, { cwd })).code).toBe(0);
  return readFileSync(join(cwd, ".github/workflows/mino.yml"), "utf8");
}

test.each([
  [[], []],
  [["package.json", "package-lock.json"], ["actions/setup-node"]],
  [
    ["package.json", "pnpm-lock.yaml", "pyproject.toml", "uv.lock", "Cargo.toml"],
    ["actions/setup-node", "npm install --global pnpm", "actions/setup-python", "astral-sh/setup-uv"],
  ],
])("for %j, init adds the steps %j", async (names, added) => {
  const { steps } = parse(await workflowFor(names)).jobs.review;
  const labels = steps.map(({ uses, run }) => (uses ?? run).split("@")[0]);
  expect(labels).toEqual(["actions/checkout", ...added, "acme/mino"]);
});

const WORKFLOW = `
defaults: { run: { working-directory: api } }
jobs:
  lint:
    services: { db: { image: "mysql:8" } }
    steps: [{ run: pip install pytest }]
  test:
    env: { DB_HOST: db, CACHE: "redis://cache:6379/1", TOKEN: "\${{ secrets.TOKEN }}", WORKERS: 2 }
    services:
      db: { image: "postgres:17", env: { POSTGRES_DB: shop } }
      cache: { image: "valkey/valkey" }
    steps:
      - { name: Generate, run: "# Stubs.\\nmake proto\\nmake schema" }
      - { name: Migrate, run: ./prepare.sh }
      - { run: make migrate-old, if: matrix.old }
      - { run: sudo make generate }
      - { run: uv run pytest }
`;

test.each([
  [
    "a workflow, for a back end in a subfolder",
    {
      ".github/workflows/ci.yml": WORKFLOW,
      "api/uv.lock": "",
      "api/tests/test_a.py": "",
      "package.json": "{}",
    },
    {
      install: "(cd api && uv sync --frozen --compile-bytecode)",
      build: "(cd api && make proto && make schema)",
      services: ["postgres", "redis"],
      start: "(cd api && ./prepare.sh)",
      test: '(cd api && uv run --no-sync python -m pytest "${@#api/}")',
      env: { POSTGRES_DB: "shop", DB_HOST: "localhost", CACHE: "redis://localhost:6379/1", WORKERS: "2" },
    },
  ],
  [
    "a Compose file and packageManager, saved on Windows",
    {
      "compose.yaml":
        "\uFEFFservices:\r\n  db:\r\n    image: mariadb\r\n    environment:\r\n      - MARIADB_DATABASE=${DB:-shop}\r\n",
      "package.json":
        '\uFEFF{\r\n\t"packageManager": "pnpm@9.1.0", "scripts": { "test": "turbo test" }, "devDependencies": { "vitest": "3", "prisma": "6" } }',
    },
    {
      install: "pnpm install",
      build: "pnpm exec prisma generate",
      services: ["mysql"],
      start: "pnpm exec prisma migrate deploy",
      test: 'pnpm exec vitest run "$@"',
      env: { MYSQL_DATABASE: "shop" },
    },
  ],
  [
    "GitLab's pipeline, for Rails",
    {
      ".gitlab-ci.yml":
        "spec:\n  services: [postgres:16]\n  variables: { PGHOST: postgres }\n  script: bundle exec rspec\n",
      Gemfile: "",
      "bin/rails": "",
      "spec/a_spec.rb": "",
    },
    {
      install: "(bundle check || (bundle config set --local path vendor/bundle && bundle install))",
      services: ["postgres"],
      start: "RAILS_ENV=test bin/rails db:prepare",
      test: 'bundle exec rspec "$@"',
      env: { PGHOST: "localhost" },
    },
  ],
  [
    "files that cannot be parsed",
    {
      "package.json": "{",
      "compose.yml": "services: [",
      ".github/workflows/a.yml": "jobs: 3",
      ".gitlab-ci.yml": "*a",
    },
    { install: "npm install" },
  ],
])("init writes the bench file from %s", async (_, files, expected) => {
  const cwd = repository(files);
  expect(await mino(["init"], { cwd })).toMatchObject({ code: 0, stderr: "" });
  expect(await readBenchFile(cwd)).toEqual(expected);
});

test("the workflow installs the versions that the project pins", async () => {
  const cwd = project({
    "package.json": '{ "packageManager": "pnpm@9.1.0+sha512.0" }',
    ".nvmrc": "v22.3\r\n",
    "setup.py": "",
    ".python-version": "3.10\n",
    "Cargo.toml": "",
    "rust-toolchain.toml": '[toolchain]\nchannel = "1.80.0"\n',
  });
  await mino(INIT, { cwd });
  expect(
    parse(readFileSync(join(cwd, ".github/workflows/mino.yml"), "utf8")).jobs.review.steps.slice(1, -1),
  ).toMatchObject([
    { with: { "node-version": "22.3" } },
    { run: "npm install --global pnpm@9.1.0" },
    { with: { "python-version": "3.10" } },
    { run: "rustup toolchain install 1.80.0" },
  ]);
});

test.runIf(needs("actionlint"))("the workflow for each installer passes actionlint", async () => {
  const projects = [
    ["pnpm-lock.yaml", "uv.lock", "Cargo.toml", "go.mod", "pom.xml"],
    ["yarn.lock", "poetry.lock", "gradlew"],
    ["bun.lock", "Pipfile.lock", "Gemfile", "composer.json"],
    ["package-lock.json", "requirements.txt"],
    ["package.json", "setup.py"],
  ];
  const files = (await Promise.all(projects.map(workflowFor))).map((text, index) => [
    `.github/workflows/${index}.yml`,
    // actionlint checks the inputs of a local action only.
    text.replace("acme/mino@main", "./"),
  ]);
  const cwd = repository({ "action.yml": readFileSync("action.yml"), ...Object.fromEntries(files) });
  expect(spawnSync("actionlint", { cwd, encoding: "utf8" })).toMatchObject({ status: 0, stdout: "" });
});
