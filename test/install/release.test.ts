// Rehearses a release from a fresh copy of this folder, to a local remote and a registry on loopback.
// Then it uses Mino in each way that a stranger can. It needs npm's registry for Mino's dependencies.
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { afterAll, beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { pullRequest, ROOT, runStep } from "../action/harness.js";
import { modelEnv } from "../support/cli.js";
import { commit, git, project, repository, writeFiles } from "../support/project.js";
import { startRegistry } from "./registry.js";

const read = (...path) => readFileSync(join(...path), "utf8");
const { version } = JSON.parse(read(ROOT, "package.json"));
const TAG = `v${version}`;

const npmSetting = (name) =>
  execFileSync("npm", ["config", "get", name], {
    env: { ...process.env, HOME: process.env.REAL_HOME },
    encoding: "utf8",
  }).trim();
/** npm keeps its settings and its cache. Nothing else sees the developer's home. */
const NPM = {
  npm_config_userconfig: npmSetting("userconfig"),
  npm_config_cache: npmSetting("cache"),
  npm_config_prefer_offline: "true",
  npm_config_loglevel: "error",
  npm_config_audit: "false",
  npm_config_fund: "false",
};

async function run(cwd, line, env = {}) {
  const [file, ...args] = line.split(" ");
  return (await execa(file, args, { cwd, env: { ...NPM, ...env }, stdin: "ignore" })).stdout;
}

const megabytesIn = async (cwd) => (Number.parseInt(await run(cwd, "du -sk node_modules"), 10) * 1024) / 1e6;

const [owner, remote] = [project(), project()];
let registry: Awaited<ReturnType<typeof startRegistry>>;
let demo = "";

const release = (cwd, login = registry.login) =>
  run(cwd, `bash scripts/release.sh acme ${registry.url}`, login);

function clone(ref) {
  const cwd = project();
  git(cwd, "clone", "--quiet", "--depth=1", `--branch=${ref}`, `file://${remote}`, ".");
  return cwd;
}

beforeAll(async () => {
  for (const name of git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"))
    if (name && existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(owner, name));
  git(remote, "init", "--quiet", "--bare", "--initial-branch=main");
  git(owner, "init", "--quiet", "--initial-branch=main");
  git(owner, "remote", "add", "origin", remote);

  [demo] = await Promise.all([run(owner, "npm start"), startRegistry(run).then((each) => (registry = each))]);
  await run(owner, "npm run api:freeze");
  commit(owner, {});
  git(owner, "push", "--quiet", "origin", "main");
  await release(owner);
});
afterAll(() => registry?.stop());

test("npm start shows a review, and installs under 250 MB", async () => {
  expect(demo).toContain("That model was scripted.");
  expect(await megabytesIn(owner), "Move what only tests need to dev/test.").toBeLessThan(250);
});

test("the tags name their owner, and main and the checkout stay as they were", () => {
  const placeholders = spawnSync("git", ["grep", "YOUR-ORG", TAG, "--", "README.md", "docs", "examples"], {
    cwd: remote,
    encoding: "utf8",
  });
  const idOf = (ref) => git(remote, "rev-parse", ref);

  expect(placeholders).toMatchObject({ status: 1, stdout: "" });
  expect([idOf(TAG.split(".")[0]), idOf(`${TAG}^`)]).toEqual([idOf(TAG), idOf("main")]);
  expect([git(owner, "status", "--porcelain"), git(owner, "worktree", "list")]).toEqual([
    "",
    expect.not.stringContaining("\n"),
  ]);
});

test("the Action reviews a pull request from the tag, with nothing installed", async () => {
  const [pr, folder] = [await pullRequest(), clone(TAG)];
  // On Linux, the first step would change this machine.
  const env = { ...pr.prepare(), RUNNER_OS: "none", GITHUB_ACTION_PATH: folder };
  for (const [name, value] of Object.entries(pr.service)) env[`INPUT_${name.toUpperCase()}`] = value;

  for (const step of parse(read(folder, "action.yml")).runs.steps.filter((each) => !each.if))
    expect(await runStep(step.shell, ["-ec", step.run], env)).toMatchObject({ code: 0 });

  expect(pr.anchors()).toEqual([["a.js", 1, "BUG_a"]]);
  expect(existsSync(join(folder, "node_modules"))).toBe(false);
});

test("from a branch, the Action builds the same bundle from under 150 MB", async () => {
  const folder = clone("main");

  await run(folder, "bash scripts/prepare-action.sh", { GITHUB_ACTION_PATH: folder, RUNNER_OS: "none" });

  expect(await megabytesIn(folder)).toBeLessThan(150);
  // A package that the bundler cannot find may be left out in silence.
  const isSame = read(folder, "dist/action.js") === read(owner, "dist/action.js");
  expect(isSame, "dev/action lacks a package that the bundle needs.").toBe(true);
});

const PROGRAM = `import { createSession } from "mino-sdk";
import { scriptedModel } from "mino-sdk/testing";

const session = await createSession({ model: scriptedModel(["It works."]), persist: false });
const text: string = (await session.run("Hello.")).text;
await session.close();
console.log(text);
`;

/** Has this command review a branch with one defect, and returns where it found any. */
async function review(command, env = {}) {
  const { origin, model, service } = await pullRequest();
  const settings = { ...env, ...modelEnv(model), MINO_API_KEY: service.api_key };
  const { findings } = JSON.parse(await run(origin, `${command} review --format json`, settings));
  return findings.map(({ path, line }) => `${path}:${line}`);
}

/** What depends on the registry's port stays out of the developer's cache. */
const fromRegistry = { npm_config_cache: project() };

test("npx reviews a change with the registry's package", async () => {
  expect(await review(`npx --yes --registry ${registry.url} mino-sdk`, fromRegistry)).toEqual(["a.js:1"]);
});

test.each([
  ["the registry", () => [`mino-sdk --registry ${registry.url}`, fromRegistry]],
  ["a git URL", () => [`git+file://${remote}#${TAG}`]],
])("an install from %s reviews, serves a typed program, and knows its release", async (_, source) => {
  const cwd = repository({ "package.json": '{ "type": "module" }', "program.ts": PROGRAM });
  git(cwd, "remote", "add", "origin", `${process.env.GITHUB_SERVER_URL}/stranger/shop`);
  const [words, env] = source();
  await run(cwd, `npm install ${words}`, env);
  const [mino, tools] = [join(cwd, "node_modules/.bin/mino"), join(owner, "node_modules")];

  expect(await review(mino)).toEqual(["a.js:1"]);

  const flags = `--strict --skipLibCheck --module nodenext --typeRoots ${tools}/@types --types node`;
  await run(cwd, `${tools}/.bin/tsc ${flags} program.ts`);
  expect(await run(cwd, "node program.js")).toBe("It works.");

  await run(cwd, `${mino} init`);
  expect(read(cwd, ".github/workflows/mino.yml")).toContain(`- uses: acme/mino@${TAG}\n`);
  for (const name of ["plugin.json", ".claude-plugin/plugin.json"])
    expect(JSON.parse(read(cwd, "node_modules/mino-sdk/plugin", name))).toMatchObject({
      version,
      author: { name: "acme" },
    });
});

test("a release that npm refuses keeps its tags, a second try repeats nothing, and a bad one is refused", async () => {
  // Mino's own build would take minutes here, so this package has only the script, and stand-ins for its steps.
  const [origin, cwd] = [repository(), project()];
  git(cwd, "clone", "--quiet", origin, ".");
  commit(cwd, {
    "package.json": '{ "name": "mino-stand-in", "version": "1.2.3" }',
    "CHANGELOG.md": "## 1.2.3\n",
    "scripts/release.sh": read(ROOT, "scripts/release.sh"),
    "scripts/name-owner.js": "",
    "scripts/setup.js": 'require("fs").cpSync("CHANGELOG.md", "dist/action.js");',
    "scripts/api/freeze.js": 'require("fs").cpSync("CHANGELOG.md", "test/package/released/surface.txt");',
  });
  const tag = () => git(origin, "rev-parse", "v1.2.3");

  await expect(release(cwd)).rejects.toThrow("is not frozen");
  writeFiles(cwd, { "CHANGELOG.md": "## 1.2.3\n\n", "test/package/released/surface.txt": "## 1.2.3\n\n" });
  await expect(release(cwd)).rejects.toThrow("Commit your changes first");
  commit(cwd, {});
  expect(git(origin, "tag")).toBe("");

  await expect(release(cwd, {})).rejects.toThrow("ENEEDAUTH");
  const first = tag();
  expect(await release(cwd)).toContain("+ mino-stand-in@1.2.3");
  expect([await release(cwd), tag()]).toEqual(["v1.2.3 is released already.", first]);

  commit(cwd, { "later.txt": "The version was not raised.\n" });
  await expect(release(cwd)).rejects.toThrow("Raise the version");
  commit(cwd, { "CHANGELOG.md": "## Unreleased\n" });
  await expect(release(cwd)).rejects.toThrow("has no section");
});
