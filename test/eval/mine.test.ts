import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkSandbox } from "mino-sdk";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { mino, modelEnv } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { needs } from "../support/needs.js";
import { commit, git, project, repository, writeFiles } from "../support/project.js";
import { evaluate, GREETING } from "./support.js";

const sandboxed = needs("a Linux sandbox", process.platform === "linux" && (await checkSandbox()).available);

const TEST = 'for file in "$@"; do bash "$file" || exit 1; done';
const check = (call, answer) => `source lib.sh; test "$(${call})" = ${answer}\n`;
const lib = (...lines) => ({ "lib.sh": `${lines.join("\n")}\n` });

const ONE = "one() { echo 0; }";
const [DOUBLE, FIXED_DOUBLE] = ["double() { echo $(($1 + 2)); }", "double() { echo $(($1 * 2)); }"];
const [HALF, FIXED_HALF] = ["half() { echo $(($1 - 2)); }", "half() { echo $(($1 / 2)); }"];

/** One commit has two defects, each with its own fix. A third defect is as old as the repository. */
function history() {
  const cwd = repository({ ...lib(ONE), ".gitignore": "node_modules\ndist\n" });
  const clean = commit(cwd, { "greet.sh": "echo Hello\n" });
  const buggy = commit(cwd, { ...lib(ONE, DOUBLE, HALF), ".env": "KEY=made-up-secret\n" });
  commit(cwd, lib("# Sums.", ONE, DOUBLE, HALF));
  const fix = (lines, file, test) =>
    commit(cwd, { ...lib("# Sums.", ...lines), [`test/${file}`]: test, "NEWS.md": file }, `Mend ${file}`);
  const double = fix([ONE, FIXED_DOUBLE, HALF], "it's double.test.sh", check("double 3", 6));
  const half = fix([ONE, FIXED_DOUBLE, FIXED_HALF], "half.test.sh", check("half 6", 3));
  const one = fix(["one() { echo 1; }", FIXED_DOUBLE, FIXED_HALF], "one.test.sh", check("one", 1));
  return { cwd, clean, buggy, double, half, one };
}

const mine = (cwd, ...args) => mino(["eval", "mine", "--test", TEST, "--out", "evals", ...args], { cwd });

function casesIn(cwd) {
  const read = (name) => [name, parse(readFileSync(join(cwd, "evals", name), "utf8"))];
  return Object.fromEntries(readdirSync(join(cwd, "evals")).map(read));
}

test.runIf(sandboxed)(
  "fixes become cases that point at the blamed commit, or at themselves reversed",
  async () => {
    const { cwd, clean, buggy, double, half, one } = history();
    commit(cwd, { "greet.sh": "echo Hello\n# Greets.\n", "test/always.test.sh": "true\n" }, "Fix it");
    commit(
      cwd,
      { "greet.sh": "echo Hello\n# Says hello.\n", "test/never.test.sh": "echo Broken; false\n" },
      "Fix it",
    );
    const objects = git(cwd, "count-objects");

    const { code, stdout, stderr } = await mine(cwd);

    const defect = (fix, lines) => ({
      description: expect.stringMatching(/^Mend/),
      fix,
      path: "lib.sh",
      lines,
    });
    const cases = casesIn(cwd);
    const file = (kind, id) => `${kind}-${id.slice(0, 10)}.yaml`;
    expect(cases).toMatchObject({
      [file("blamed", buggy)]: {
        repository: "..",
        commit: buggy,
        defects: [defect(half, 3), defect(double, 2)],
      },
      [file("reversed", one)]: { commit: one, reverse: ["lib.sh"], defects: [defect(one, 2)] },
      [file("clean", clean)]: { commit: clean, defects: [] },
    });
    expect(JSON.stringify(cases)).not.toContain("echo");
    expect(stderr).toMatch(/its tests fail with its code\nBroken\n.*its tests pass without its code/s);
    expect(stdout).toContain("4 cases in evals: 1 blamed, 1 reversed, 2 clean.");
    expect([code, git(cwd, "count-objects"), git(cwd, "status", "--short")]).toEqual([
      0,
      objects,
      "?? evals/",
    ]);
  },
);

/** Each commit changes the answer of `one`, with a test that fails without that. */
function answers(...messages) {
  const cwd = repository(lib(ONE));
  for (const [index, message] of messages.entries())
    commit(cwd, { ...lib(`one() { echo ${index + 1}; }`), "one.test.sh": check("one", index + 1) }, message);
  return cwd;
}

const fixesIn = (cwd) =>
  Object.values(casesIn(cwd))
    .flatMap(({ defects }) => defects.map((each) => each.description))
    .sort();

test.runIf(sandboxed)(
  "a commit is a fix only if its message says so, though a feature's tests fail too",
  async () => {
    const fixes = [
      "Count bytes\n\nThe length was incorrect.",
      "[sums] Prevent a wrong sum",
      "fix(sums): count one",
    ];
    const others = [
      "Allow a limit of nil\n\nThe old way was broken.",
      "Make the limit configurable\n\nFixes #12",
      "feat(sums): fix the order of columns",
      "sums: add a prefix",
      "New limits (#13)\n\n* Add limits\n\n* fix lint",
      "Use a fixed time in fixtures",
    ];
    const cwd = answers(...fixes, ...others);

    await mine(cwd);

    expect(fixesIn(cwd)).toEqual(fixes.map((message) => message.split("\n")[0]));
  },
);

test.runIf(sandboxed)("--grep says which messages mark a fix", async () => {
  const cwd = answers("Fehler behoben", "Fix one");

  const [refused] = [await mine(cwd, "--grep", "("), await mine(cwd, "--grep", "fehler")];

  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("regular expression")]);
  expect(fixesIn(cwd)).toEqual(["Fehler behoben"]);
});

test.runIf(sandboxed)(
  "a merged branch is one fix, whether its code and tests share a commit or not",
  async () => {
    const cwd = repository(lib(ONE, DOUBLE));
    const merge = (message, ...commits) => {
      git(cwd, "checkout", "-B", "topic");
      for (const files of commits) commit(cwd, files, "Fix it");
      git(cwd, "checkout", "main");
      git(cwd, "merge", "--no-ff", "--message", message, "topic");
    };
    merge("Merge pull request #1 from a/fix-double", lib(ONE, FIXED_DOUBLE), {
      "a.test.sh": check("double 3", 6),
    });
    merge("Merge branch 'topic' into 'main'\n\nFix one", {
      ...lib("one() { echo 1; }", FIXED_DOUBLE),
      "b.test.sh": check("one", 1),
    });

    const { stdout } = await mine(cwd);
    const server = await modelServer([]);
    const live = await evaluate(cwd, ["--live", "--runs", "1", "--max-tokens", "1"], modelEnv(server));

    expect(fixesIn(cwd)).toEqual(["(#1 from a/fix-double)", "Fix one ('topic')"]);
    expect(stdout).toContain("0 blamed, 2 reversed, 0 clean");
    expect(live.report.reversedFixes.verified.reviews).toBe(2);
  },
);

test.runIf(sandboxed)(
  "a runner is given no settings, data or helpers, and settings are not code",
  async () => {
    const cwd = repository(lib(ONE));
    const others = (text) => ({
      ".github/workflows/test.yaml": text,
      "tsconfig.test.json": text,
      "test/testUtils.sh": text,
      "test/cases/one.txt": text,
    });
    commit(
      cwd,
      { ...lib("one() { echo 1; }"), ...others("1"), "test/spec_one.sh": check("one", 1) },
      "Fix one",
    );
    commit(cwd, { ...lib("one() { echo 2; }"), ...others("2") }, "Fix two");
    commit(cwd, { ...lib("one() { echo 3; }"), ".github/workflows/test.yaml": "3" }, "Fix three");
    commit(cwd, { "vitest.config.js": "4", "test/spec_one.sh": check("one", 3) }, "Fix four");
    // With no file, it runs the whole suite.
    const test =
      'case "$*" in "") source lib.sh; test $(one) = $(cat test/cases/*);; test/spec_one.sh) bash "$1";; *) false;; esac';

    const { stderr } = await mine(cwd, "--test", test);

    expect(fixesIn(cwd)).toEqual(["Fix one", "Fix two"]);
    expect(stderr).not.toContain("its tests");
    expect(JSON.stringify(casesIn(cwd))).not.toMatch(/workflows|tsconfig/);
  },
);

test.runIf(sandboxed)(
  "ten failures in a row end the search only while the command has never passed",
  async () => {
    const cwd = answers(...Array.from({ length: 12 }, (_, index) => `Fix ${index + 1}`));
    const passingFor = (numbers) => mine(cwd, "--test", `grep -E '= (${numbers})$' "$1" && bash "$1"`);

    const [never, once] = [await passingFor("1"), await passingFor("1|12")];

    expect(never.stderr).toContain("Stopped, since the tests of 10 commits in a row did not pass.");
    expect([once.code, fixesIn(cwd)]).toEqual([0, ["Fix 1", "Fix 12"]]);
  },
);

test.runIf(sandboxed)("--count ends the search, and a case that exists is left as it is", async () => {
  const { cwd, one } = history();
  const name = `reversed-${one.slice(0, 10)}.yaml`;
  writeFiles(cwd, { [`evals/${name}`]: "corrected" });

  const { stdout, stderr } = await mine(cwd, "--count", "1");

  expect(stdout).toContain("0 blamed, 1 reversed, 1 clean");
  expect([casesIn(cwd)[name], stderr]).toEqual(["corrected", expect.stringContaining("left as it is")]);
});

test.runIf(sandboxed)(
  "the working tree's bench.yml builds and tests the commits that came before it",
  async () => {
    const cwd = repository(lib(ONE));
    commit(
      cwd,
      {
        ...lib("one() { echo 1; }"),
        "one.test.sh": check("one", 1).replace("lib.sh", "built.sh"),
      },
      "Fix one",
    );
    writeFiles(cwd, { ".agents/bench.yml": stringify({ build: "cp lib.sh built.sh", test: TEST }) });

    const { stdout } = await mino(["eval", "mine", "--out", "evals"], { cwd });

    expect(stdout).toContain("0 blamed, 1 reversed");
  },
);

test.runIf(sandboxed)("a set-up that fails without the code is not taken for a failing test", async () => {
  const cwd = repository(lib(ONE));
  commit(cwd, { ...lib("one() { echo 1; }"), "checks/one.sh": check("one", 1) }, "Fix one");

  const { code, stderr } = await mine(cwd, "--test-files", "checks", "--setup", "grep 1 lib.sh");

  expect(stderr).toMatch(/its tests cannot be set up without its code\nmino: No fix was found in 1 commit/);
  expect([code, casesIn(cwd)]).toEqual([1, {}]);
});

test.runIf(sandboxed)(
  "the reviewer gets the packages and nothing later, and reversed fixes are scored apart",
  async () => {
    const { cwd, buggy, one } = history();
    const point = (commit, lines, more) =>
      stringify({ commit, defects: [{ path: "lib.sh", lines }], setup: "touch ready", ...more });
    writeFiles(cwd, {
      ".agents/bench.yml": "env: { FILE: ready }\n",
      "evals/blamed.yaml": point(buggy, 2),
      "evals/reversed.yaml": point(one, 2, { reverse: ["lib.sh"] }),
      "node_modules/dep/index.js": "Installed\n",
      "tools/node_modules/dep/index.js": "Nested\n",
      "node_modules/.cache/lib.sh": "Later build\n",
      "dist/lib.sh": "Later build\n",
    });
    const look = `ls "$FILE"; cat {.,tools}/node_modules/dep/* node_modules/.cache/* dist/* ${cwd}/dist/*
    git cat-file --batch-all-objects --batch | grep -a -e Mend -e 'echo 1;' -e '"$(one)' -e '/ 2'`;
    const seen = [];
    const usage = { inputTokens: 1000, outputTokens: 100 };
    const call = (tool, input) => ({ calls: [{ tool, input }], usage });
    const server = await modelServer(({ messages }) => {
      const task = messages[0].text;
      const role = /^Subagent role "(\w+)"/m.exec(task)?.[1];
      const isReversed = task.includes("echo 1;");
      if (!role) return call("submit_result", { findings: [] });
      if (role === "verifier") {
        const script = isReversed ? undefined : "source lib.sh; ! type double || test $(double 3) = 6";
        return call("submit_result", { verdict: "confirmed", evidence: "Ran it.", script });
      }
      if (messages.length === 1) return call("bash", { command: look });
      seen.push(messages.at(-1).text);
      const quote = isReversed ? ONE : DOUBLE;
      const finding = { path: "lib.sh", line: 2, quote, severity: "major", title: "Wrong", body: "Wrong." };
      return call("submit_result", { findings: [finding] });
    });

    const args = ["--live", "--runs", "1", "--readable", cwd];
    // The scripted model takes a name that has a price.
    const env = { ...modelEnv(server), MINO_MODEL: "gpt-4o" };
    const { stdout, report, failures } = await evaluate(cwd, args, env);

    expect(failures).toEqual({ blamed: [], reversed: [] });
    for (const output of seen) {
      expect(output).toContain("ready\nInstalled\nNested\n");
      expect(output).not.toMatch(/Later build|Mend|\$\(one\)/);
    }
    expect(seen.map((output) => output.includes(FIXED_HALF))).toEqual([false, true]);
    expect(JSON.stringify(server.requests)).not.toContain("made-up-secret");
    expect(report).toMatchObject({
      review: { verified: { reviews: 1, recall: 1, proved: 1 }, unverified: { proved: 0 } },
      reversedFixes: { verified: { reviews: 1, recall: 1, proved: 0 } },
    });
    expect(stdout).toMatch(/Cost( +\$0\.\d{4}){3}\nShare of findings proved +n\/a +0.00 +1.00\n\nReversed/);
    const [request, { review, reversedFixes }] = [report.review.baseline.cost, report];
    expect([review.verified.cost / request, report.cost / request]).toEqual([
      expect.closeTo(3),
      expect.closeTo(8),
    ]);
    expect(reversedFixes.unverified.cost / request).toBeCloseTo(2);
    expect(stdout).toContain("was not made readable, because it holds later commits");
  },
);

test("a case that its repository does not bear out is refused before any request, and a replay skips it", async () => {
  const cwd = repository(lib(ONE));
  const id = commit(cwd, lib(DOUBLE));
  writeFiles(cwd, {
    "evals/absent.yaml": stringify({ commit: "1234567", defects: [] }),
    "evals/line.yaml": stringify({ commit: id, defects: [{ path: "lib.sh", lines: 9 }] }),
    "evals/path.yaml": stringify({ commit: id, reverse: "other.sh", defects: [] }),
    "evals/greets.yaml": stringify(GREETING),
  });
  const server = await modelServer([]);

  const [live, replay] = [await evaluate(cwd, ["--live"], modelEnv(server)), await evaluate(cwd)];

  expect(live.stderr).toMatch(/absent.*--unshallow.*\n.*no line 9 in lib.sh.*\n.*does not change other.sh/);
  expect([live.code, replay.code, server.requests]).toEqual([2, 0, []]);
});

test("a folder of cases that is named mine runs as ./mine", async () => {
  const { stdout } = await mino(["eval", "./mine"], { cwd: project({ "mine/a.yaml": stringify(GREETING) }) });

  expect(stdout).toContain("1 passed");
});
