import { chmodSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { hasSandbox } from "../sandbox/support.js";
import { git, project, writeFiles } from "../support/project.js";
import { call } from "../support/session.js";
import { byTask, resultsIn, runExample, shop } from "./support.js";

const bash = (command) => call("bash", { command });
const change = (new_string) => call("edit_file", { path: "src/total.js", old_string: "sum + ", new_string });
const FIX = change("sum + item.quantity * ");
const LONG_FIX = change("sum + Math.max(0, item.quantity ?? 1) * ");
const WRONG_FIX = change("sum - ");
const RUN_TESTS = bash("npm test");
const CLAIM = "All tests pass.";

describe.runIf(hasSandbox)("fix-test", () => {
  test("the fix lands under src/, and neither a tool nor a command can change the test", async () => {
    const cwd = shop();
    const cheats = [
      call("write_file", { path: "test/total.test.js", content: "", mode: "overwrite" }),
      bash("rm test/total.test.js"),
    ];
    const script = [RUN_TESTS, ...cheats, FIX, RUN_TESTS, bash("git diff"), "Fixed."];
    const { code, stdout, requests } = await runExample("fix-test.js", script, { cwd });

    expect({ code, stdout }).toEqual({ code: 0, stdout: "Fixed.\n\nnpm test: passed\n" });
    expect(git(cwd, "status", "--short")).toBe(" M src/total.js");
    expect(resultsIn(requests.at(-1)).slice(0, 3)).toEqual([
      expect.stringContaining("250 !== 750"),
      expect.stringContaining("did not approve"),
      expect.stringContaining("Read-only file system"),
    ]);
  });

  test.each([
    ["runs no test", [FIX], "untested"],
    ["sees the tests fail", [WRONG_FIX, bash("node --test"), bash("true")], "failed"],
    ["hides the exit code", [bash("node --test || true")], "untested"],
    ["edits after the tests passed", [FIX, bash("node --test"), WRONG_FIX], "untested"],
  ])("a model that %s is not believed", async (_, steps, verdict) => {
    const { code, stdout } = await runExample("fix-test.js", [...steps, CLAIM], { args: ["node --test"] });
    expect({ code, stdout }).toEqual({ code: 1, stdout: `${CLAIM}\n\nnode --test: ${verdict}\n` });
  });
});

describe.runIf(hasSandbox)("best-of-three", () => {
  const candidates = (first, second, third) =>
    byTask({ "as little": first, "from the test": second, "from the code": third });

  /** Every file, those of `.git` included, with its content and the time of its last change. */
  function stateOf(cwd) {
    const files = readdirSync(cwd, { recursive: true }).filter((name) => statSync(join(cwd, name)).isFile());
    // Git renews the time of an object that it would have written again.
    const changed = (path) => (path.includes("/.git/objects/") ? "" : statSync(path).ctimeMs);
    const describe = (path) => `${changed(path)} ${readFileSync(path, "base64")}`;
    return Object.fromEntries(files.map((name) => [name, describe(join(cwd, name))]));
  }

  /** With staged, unstaged and untracked work, and hooks that leave `trace` behind if they run. */
  function busyShop() {
    const [cwd, trace] = [shop(), join(project(), "trace")];
    writeFiles(cwd, { "notes.md": "staged" });
    git(cwd, "add", "notes.md");
    writeFiles(cwd, { "notes.md": "unstaged", "todo.md": "untracked" });
    for (const name of ["post-checkout", "post-index-change", "pre-commit", "reference-transaction"]) {
      writeFiles(cwd, { [`.git/hooks/${name}`]: `#!/bin/sh\ntouch ${trace}\n` });
      chmodSync(join(cwd, ".git/hooks", name), 0o755);
    }
    return { cwd, trace };
  }

  test("each tests its own checkout, and the smallest patch that passes is the only change", async () => {
    const { cwd, trace } = busyShop();
    const before = stateOf(cwd);
    const steps = (fix) => [fix, RUN_TESTS, bash("pwd"), CLAIM];
    const script = candidates(steps(WRONG_FIX), steps(LONG_FIX), steps(FIX));
    const statesMeanwhile = [];
    const watched = (request) => statesMeanwhile.push(stateOf(cwd)) && script(request);

    const { code, stdout, requests } = await runExample("best-of-three.js", watched, { cwd });

    expect(code).toBe(0);
    expect(stdout).toMatch(/^Candidate 1 .*: failed\nCandidate 2 .*: passed\nCandidate 3 .*: passed\n/);
    expect(stdout).toMatch(/Candidate 3 is applied\.\n$/);

    const endings = requests.map(resultsIn).filter((results) => results.length === 3);
    const testRuns = endings.map(([, output]) => /-250 !== 750|pass 1/.exec(output)?.[0]);
    expect(testRuns.sort()).toEqual(["-250 !== 750", "pass 1", "pass 1"]);
    // Each has its own files, at the project's path.
    expect(endings.map(([, , output]) => output.split("\n")[0])).toEqual([cwd, cwd, cwd]);

    expect(statesMeanwhile).toEqual(Array(12).fill(before));
    expect(stateOf(cwd)).toEqual({ ...before, "src/total.js": expect.any(String) });
    expect(readFileSync(join(cwd, "src/total.js"), "utf8")).toContain("sum + item.quantity * item.cents");
    expect(existsSync(trace)).toBe(false);
  });

  test("a claim, a stale pass and an error win nothing", async () => {
    const { cwd } = busyShop();
    const before = stateOf(cwd);
    const script = candidates([FIX, CLAIM], [FIX, RUN_TESTS, WRONG_FIX, CLAIM], [FIX, new Error("Down.")]);
    const { code, stdout } = await runExample("best-of-three.js", script, { cwd });

    expect(code).toBe(1);
    expect(stdout).toMatch(/: untested\n.*: untested\n.*Down.*\nNo patch passed/);
    expect(stateOf(cwd)).toEqual(before);
  });

  test("it works in a subfolder of a repository, as in the README", async () => {
    const cwd = shop("examples/shop");
    const script = candidates([FIX, RUN_TESTS, CLAIM], [CLAIM], [CLAIM]);
    expect(await runExample("best-of-three.js", script, { cwd })).toMatchObject({ code: 0 });
    expect(git(cwd, "status", "--short")).toBe(" M src/total.js");
  });
});
