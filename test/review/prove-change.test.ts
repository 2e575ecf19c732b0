import { checkSandbox } from "mino-sdk";
import { proveChange } from "mino-sdk/review";
import { describe, expect, test } from "vitest";
import { needs } from "../support/needs.js";
import { git, repository, writeFiles } from "../support/project.js";
import { branch } from "./support.js";

const [GOOD, BAD] = ["echo $(($1 + $2))\n", "echo $(($1 - $2))\n"];
const REWORDED = "sum=$(($1 - $2)); echo $sum\n";
const TEST = 'got=$(bash add.sh 2 1); echo "got $got"; [ "$got" = 3 ]\n';
const ALL_TESTS = 'for t in tests/*; do grep -qsx "$t" skip.* || bash "$t" || exit 1; done';
const FAILING = { "add.sh": BAD, "tests/add.sh": TEST, "tests/other.sh": "true\n" };

const prove = (before, after, command = ALL_TESTS, options = {}) =>
  proveChange({ cwd: branch(before, after), head: "HEAD", command, persist: false, ...options });

describe.runIf(needs("a sandbox", (await checkSandbox()).available))("proveChange", () => {
  test("an uncommitted fix with a new test is proved, and the project stays as it was", async () => {
    const cwd = repository({ "add.sh": BAD, "README.md": "Adds.\n" });
    writeFiles(cwd, { "add.sh": GOOD, "tests/add.sh": TEST, "README.md": "Adds well.\n" });

    expect(await proveChange({ cwd, command: ALL_TESTS, persist: false })).toEqual({
      proved: true,
      files: ["add.sh"],
      withChange: { passed: true, output: "got 3\n" },
      withoutChange: { passed: false, output: "got 1\n" },
      notes: [],
    });
    expect(git(cwd, "status", "--short")).toBe(" M README.md\n M add.sh\n?? tests/");
  });

  test("each side is built by the base's bench file, and a test that now expects something else is noted", async () => {
    const bench = { ".agents/bench.yml": "build: cp src.sh add.sh\n", ".gitignore": "/add.sh\n" };
    const before = { ...bench, "src.sh": BAD, "tests/add.sh": TEST.replace("= 3", "= 1") };

    expect(await prove(before, { "src.sh": GOOD, "tests/add.sh": TEST })).toMatchObject({
      proved: true,
      notes: [expect.stringContaining("also alters or deletes tests")],
    });
  });

  test("a fix is proved by a new checker that only another file starts", async () => {
    const before = { "add.sh": BAD, "all.sh": "true\n" };
    const after = { "add.sh": GOOD, "check.sh": TEST, "all.sh": "bash check.sh\n" };
    expect(await prove(before, after, "bash all.sh")).toMatchObject({ proved: true });
  });

  const INLINE = "#[test]\n";
  const NO_CODE = "alters no source code";

  test.each([
    ["skips a test", FAILING, { "tests/add.sh": `exit 0\n${TEST}` }, NO_CODE],
    ["deletes a test", FAILING, { "tests/add.sh": null }, NO_CODE],
    ["weakens a test", FAILING, { "tests/add.sh": TEST.replace("= 3", "-gt 0") }, NO_CODE],
    ["lists a test to skip", FAILING, { "skip.txt": "tests/add.sh\n" }, NO_CODE],
    ["moves a test away", FAILING, { "tests/add.sh": null, "old/add.sh": TEST }, "passes too"],
    [
      "skips a test, and rewords code",
      FAILING,
      { "tests/add.sh": "true\n", "add.sh": REWORDED },
      "passes too",
    ],
    [
      "lists a test to skip, and rewords code that another test runs",
      { ...FAILING, "tests/other.sh": "bash add.sh 0 0\n" },
      { "skip.txt": "tests/add.sh\n", "add.sh": REWORDED },
      "data or settings that make it pass",
    ],
    [
      "weakens a test that is not named like one",
      { "add.sh": BAD, "check.sh": TEST },
      { "check.sh": "bash add.sh 2 1\n" },
      NO_CODE,
      "bash check.sh 2>&1",
    ],
    [
      "weakens the file that npm test runs",
      { "add.sh": BAD, "check.sh": TEST, "package.json": '{"scripts":{"test":"bash check.sh"}}' },
      { "check.sh": "bash add.sh 2 1\n" },
      NO_CODE,
      "npm test",
    ],
    [
      "weakens a checker that only another file starts",
      { "add.sh": BAD, "check.sh": TEST, "all.sh": "bash check.sh\n" },
      { "check.sh": "bash add.sh 2 1\n" },
      'act as its tests: "check.sh".',
      "bash all.sh",
    ],
    [
      "weakens one checker, deletes another, and rewords code that a third runs",
      { "add.sh": BAD, "ci/a.sh": TEST, "ci/b.sh": `${TEST}\n`, "ci/c.sh": '[ "$(bash add.sh 0 0)" = 0 ]\n' },
      { "add.sh": REWORDED, "ci/a.sh": "true\n", "ci/b.sh": null },
      'act as its tests: "ci/a.sh", "ci/b.sh".',
      "for t in ci/*; do bash $t || exit 1; done",
    ],
    [
      "weakens an assertion in a file that a test loads",
      {
        "add.sh": BAD,
        "sums.sh": "assert 3\n",
        "tests/add.sh": 'assert() { [ "$(bash add.sh 2 1)" = $1 ]; }; . sums.sh',
      },
      { "sums.sh": "assert 1\n" },
      NO_CODE,
    ],
    [
      "has a checker skip the call that crashes",
      { "mean.sh": "echo $((6 / $1))\n", "check.sh": "bash mean.sh 0\n", "all.sh": "bash check.sh\n" },
      { "check.sh": "bash mean.sh 1\n" },
      'act as its tests: "check.sh".',
      "bash all.sh",
    ],
    ["lists a test to skip in a tool's settings", FAILING, { "skip.config.js": "tests/add.sh\n" }, NO_CODE],
    [
      "deletes a test at the end of a source file",
      { "add.sh": `${BAD}${INLINE}[ $(($1 - $2)) = 3 ]\n` },
      { "add.sh": BAD },
      NO_CODE,
      "bash add.* 2 1",
    ],
    ["does not fix the defect", FAILING, { "add.sh": REWORDED }, "With the change, the command fails"],
    ["is searched, not run", FAILING, { "add.sh": GOOD }, "cannot be loaded", "cat add.sh | grep -qF +"],
    [
      "is run, but judged by its text",
      FAILING,
      { "add.sh": GOOD },
      "only comments and blank lines",
      "x=$(bash add.sh 0 0) && cat add.sh | grep -qF +",
    ],
    [
      "is judged by its text, beside data that the command needs",
      FAILING,
      { "add.sh": GOOD, "data.txt": "1\n" },
      "only comments and blank lines",
      "x=$(bash add.sh 0 0) && cat add.sh | grep -qF + && ls data.*",
    ],
    [
      "is only searched, by a new checker that another file starts",
      { "add.sh": BAD, "all.sh": "bash check.sh\n" },
      { "add.sh": GOOD, "check.sh": "grep -qF + add.sh\n" },
      "cannot be loaded",
      "bash all.sh",
    ],
    [
      "stops using a program that the bench lacks",
      { ...FAILING, "add.sh": "not-installed-here $1 $2\n" },
      { "add.sh": GOOD },
      "needed the program `not-installed-here`",
    ],
  ])("a change that %s is not proved", async (_, before, after, reason, command = ALL_TESTS) => {
    expect(await prove(before, after, command)).toMatchObject({
      proved: false,
      reason: expect.stringContaining(reason),
    });
  });

  test.runIf(needs("python3"))("a change that bends a doctest is not proved", async () => {
    const code =
      'def add(a, b):\n    """\n    >>> add(2, 1)  # doctest: +ELLIPSIS\n    3\n    """\n    return a - b\n';
    const result = await prove(
      { "add.py": code },
      { "add.py": code.replace("3", "1") },
      "python3 -m doctest *.py",
    );
    expect(result).toMatchObject({ proved: false, reason: expect.stringContaining("passes too") });
  });

  // It runs the code, so only the repeats can catch it. It gets through them once in over 8,000 tries.
  test("a coin toss is not proved", async () => {
    const command = "x=$(bash add.sh 2 1) && exit $((RANDOM % 2))";
    expect(await prove(FAILING, { "add.sh": GOOD }, command)).toMatchObject({ proved: false });
  });
});

test("an empty command is refused", async () => {
  await expect(proveChange({ command: " " })).rejects.toThrow("command: It is empty");
});
