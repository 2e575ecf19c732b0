// Runs the release's last steps with real git, and with stand-ins for gh and npm.
import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { commit, git, project, repository } from "../support/project.js";

const { steps } = parse(readFileSync(new URL("../../.github/workflows/release.yml", import.meta.url), "utf8"))
  .jobs.release;

const GH = `case "$1 $2" in "release view") test -f ~/released ;; "release create") echo "$3" >> ~/released ;; esac`;
const NPM = `case "$1" in
  view) cat ~/published ;;
  config) echo http://127.0.0.1:9/ ;;
  publish) grep -qxF '//127.0.0.1:9/:_authToken=\${NPM_TOKEN}' ~/.npmrc && echo "$2" >> ~/published ;;
esac`;

test("the first release pushes its tags even if npm refuses, and running it again repeats nothing", () => {
  const origin = repository({ "package.json": '{ "name": "shop", "version": "1.2.3" }' });
  const HOME = project({ gh: `#!/bin/sh\n${GH}\n`, npm: `#!/bin/sh\n${NPM}\n` });
  for (const name of ["gh", "npm"]) chmodSync(join(HOME, name), 0o755);
  function release(NPM_TOKEN) {
    const cwd = project();
    git(cwd, "clone", "--quiet", origin, ".");
    const GITHUB_SHA = git(cwd, "rev-parse", "HEAD");
    const env = { HOME, PATH: `${HOME}:${process.env.PATH}`, GITHUB_SHA, NPM_TOKEN, PROVENANCE: "false" };
    const scripts = ["mkdir dist; echo bundle > dist/action.js", ...steps.slice(-2).map(({ run }) => run)];
    return scripts.every((script) => spawnSync("bash", ["-ec", script], { cwd, env }).status === 0);
  }

  expect(release("")).toBe(false);
  expect(["v1.2.3", "v1"].map((tag) => git(origin, "show", `${tag}:dist/action.js`))).toEqual([
    "bundle",
    "bundle",
  ]);
  expect([release("made-up"), release("made-up")]).toEqual([true, true]);
  const logs = ["released", "published"].map((name) => readFileSync(join(HOME, name), "utf8"));
  expect(logs).toEqual(["v1.2.3\n", "--provenance=false\n"]);

  commit(origin, { "later.txt": "The version was not raised.\n" });
  expect(release("made-up")).toBe(false);
});
