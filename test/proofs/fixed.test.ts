import { checkSandbox } from "mino-sdk";
import { toMarkdown } from "mino-sdk/review";
import { describe, expect, test } from "vitest";
import { branch, claim, confirm, lines, refute, reviewed } from "../review/support.js";
import { needs } from "../support/needs.js";
import { commit, git } from "../support/project.js";
import { call } from "../support/session.js";

const sandbox = needs("a sandbox", (await checkSandbox()).available);

const [GOOD, BAD, REWORDED, MENDED] = ["$1 + $2", "$1 - $2", "0 + $1 - $2", "$2 + $1"].map(
  (sum) => `echo $((${sum}))\n`,
);
const TEST = 'sum=$(bash add.sh 2 1); echo "got $sum"; test "$sum" = 3\n';
const RUNNER = "for file in test/*.sh; do bash $file || exit 1; done\n";
const SCRIPT = "bash check.sh";
const wrongSign = claim("add.sh", 1, BAD.trim(), { suggestion: GOOD.trim() });

const verdict = (verdict, more = {}) => call("submit_result", { evidence: "Ran it.", verdict, ...more });

/** Returns a function that pushes files, and reviews the branch again after the last review. */
async function found(before, after, roles, options) {
  const cwd = branch(before, after);
  let previous = await reviewed(cwd, roles, options);
  const first = previous;
  async function push(files, verifier = refute, more = {}) {
    commit(cwd, files);
    previous = await reviewed(cwd, { verifier }, { ...options, previous, ...more });
    return previous;
  }
  return { cwd, first, push };
}

const countsOf = ({ findings, fixed }) => ({ open: findings.length, fixed: fixed.length });
const [OPEN, FIXED] = [
  { open: 1, fixed: 0 },
  { open: 0, fixed: 1 },
];

describe.runIf(sandbox)("on a later push, a proved finding", () => {
  async function proved(options = {}) {
    const base = { "add.sh": GOOD, "check.sh": RUNNER, "test/add.sh": TEST, "test/other.sh": "true\n" };
    const roles = { reviewer: [wrongSign], verifier: verdict("confirmed", { script: SCRIPT }) };
    const life = await found(base, { "add.sh": BAD }, roles, { commands: true, explore: false, ...options });
    expect(life.first.findings[0].proof.script).toBe(SCRIPT);
    return life;
  }

  test("is open while its script fails, fixed by its own fix, and reopened by its script, with no verifier", async () => {
    const { first, push } = await proved();
    const open = await push({ "other.txt": "1\n" });
    const fixed = await push({ "add.sh": GOOD }, confirm);
    const still = await push({ "add.sh": `${GOOD}true\n` }, confirm);
    const back = await push({ "add.sh": BAD, "test/add.sh": `# ${TEST}` });

    const runs = [open, fixed, still, back];
    expect(runs.map(countsOf)).toEqual([OPEN, FIXED, FIXED, OPEN]);
    expect(runs.flatMap(({ tasksOf }) => tasksOf("verifier"))).toEqual([]);
    expect([open.findings, back.findings[0].id]).toEqual([first.findings, first.findings[0].id]);
  });

  test.each([
    ["comments the test out", { "test/add.sh": `# ${TEST}` }],
    ["deletes the test", { "test/add.sh": null }],
    ["makes the test expect the wrong sum", { "test/add.sh": TEST.replace("= 3", "= 1") }],
    ["turns the runner off", { "check.sh": "true\n" }],
    ["turns the runner off and rewords the line", { "check.sh": "true\n", "add.sh": REWORDED }],
    ["rewords the line", { "add.sh": REWORDED }],
    ["moves the line to another file", { "add.sh": "bash sum.sh $1 $2\n", "sum.sh": BAD }],
    ["renames the file", { "add.sh": null, "sum.sh": BAD }],
  ])("stays open after a push that %s, whatever the verifier says", async (_, files) => {
    const { push } = await proved();
    expect([await push(files), await push({ "notes.txt": "1\n" })].map(countsOf)).toEqual([OPEN, OPEN]);
  });

  test.each([
    ["check.sh", "true\n", SCRIPT],
    ["Makefile", "bash add.sh 2 1\n", "bash Makefile"],
  ])(
    "stays open when the verifier names %s, which stopped running the test",
    async (runner, text, script) => {
      const roles = { reviewer: [wrongSign], verifier: verdict("confirmed", { script }) };
      const base = { "add.sh": GOOD, [runner]: RUNNER, "test/add.sh": TEST };
      const { push } = await found(base, { "add.sh": BAD }, roles, { commands: true });
      const namesIt = verdict("refuted", { evidence: `${runner}:1 passes.` });
      expect(countsOf(await push({ [runner]: text }, namesIt))).toEqual(OPEN);
    },
  );

  test("stays open when a test inside its own file is skipped, and is fixed beside a new test", async () => {
    const source = (sum, body) => `add() { ${sum.trim()}; }\n#[test]\n${body}\n`;
    const check = '[ "$(add 2 1)" = 3 ]';
    const [line, suggestion] = [BAD, GOOD].map((sum) => source(sum, "").split("\n")[0]);
    const roles = {
      reviewer: [claim("add.sh", 1, line, { suggestion })],
      verifier: verdict("confirmed", { script: "bash add.sh" }),
    };
    const [before, after] = [GOOD, BAD].map((sum) => ({ "add.sh": source(sum, check) }));
    const { first, push } = await found(before, after, roles, { commands: true });
    const skipped = await push({ "add.sh": source(BAD, "true") });
    const mended = await push({ "add.sh": source(MENDED, `${check} && add 1 1`) });
    expect([first.findings[0].proof.script, countsOf(skipped), countsOf(mended)]).toEqual([
      "bash add.sh",
      OPEN,
      FIXED,
    ]);
    expect(toMarkdown(first)).toContain("· proved\n");
    expect(toMarkdown(skipped)).toContain("· proved, with the tests as they were\n");
  });

  test("is not fixed by a new script when its own differs only in how long it took", async () => {
    const script = `echo "took $(date +%N) ns"; ${SCRIPT}`;
    const roles = { reviewer: [wrongSign], verifier: verdict("confirmed", { script }) };
    const base = { "add.sh": GOOD, "check.sh": RUNNER, "test/add.sh": TEST };
    const { push } = await found(base, { "add.sh": BAD }, roles, { commands: true });
    const another = verdict("refuted", { script: 'test "$(bash add.sh 2 1 5)" = 6' });
    expect(countsOf(await push({ "add.sh": "echo $(($1 - $2 + 0$3))\n" }, another))).toEqual(OPEN);
  });

  test("is fixed even if git cannot read its stored patch", async () => {
    const { first, push } = await proved();
    const { fix } = first.findings[0].proof;
    fix.patch = fix.patch.replace(/\n-echo.*/s, "\n-[redacted]\n");
    expect(countsOf(await push({ "add.sh": GOOD }))).toEqual(FIXED);
  });

  test("that got its proof from a test of a later push is fixed with that test", async () => {
    const { push } = await found({ "add.sh": GOOD }, { "add.sh": BAD }, { reviewer: [wrongSign] });
    const fix = [{ path: "add.sh", old_string: "-", new_string: "+" }];
    const proves = verdict("confirmed", { script: "bash test/add.sh", fix });
    const { findings } = await push({ "test/add.sh": TEST }, proves, { commands: true });
    const mended = await push({ "add.sh": GOOD }, refute, { commands: true });
    expect([findings[0].proof.script, countsOf(mended)]).toEqual(["bash test/add.sh", FIXED]);
  });

  test("whose own fix only adds a line stays fixed through later edits, with no verifier", async () => {
    const fix = [{ path: "add.sh", old_string: "echo", new_string: "set -- $1 -1\necho" }];
    const roles = { reviewer: [wrongSign], verifier: verdict("confirmed", { script: TEST, fix }) };
    const { push } = await found({ "add.sh": GOOD }, { "add.sh": BAD }, roles, { commands: true });
    await push({ "add.sh": `set -- $1 -1\n${BAD}` }, confirm);
    expect(countsOf(await push({ "add.sh": `set -- $1 -1\n${BAD}true\n` }, confirm))).toEqual(FIXED);
  });

  test("needs the verifier's word for another fix than its own, once", async () => {
    const { push } = await proved();
    const runs = [
      await push({ "add.sh": MENDED }, confirm),
      await push({}),
      await push({ "add.sh": `${MENDED}:\n` }, confirm),
    ];
    expect(runs.map(countsOf)).toEqual([OPEN, FIXED, FIXED]);
  });

  test("whose script is out of date is fixed by a new one that passes now and fails on the defect", async () => {
    const { push } = await proved();
    const byFlag = 'test "$(bash add.sh --sum 2 1)" = 3';
    const open = await push({ "add.sh": `shift; ${GOOD}` }, verdict("refuted", { script: "true" }));
    expect(open.tasksOf("verifier")[0]).toContain("it still fails");
    const fixed = await push({ "notes.txt": "1\n" }, verdict("refuted", { script: byFlag }));
    expect([open, fixed, await push({}, confirm)].map(countsOf)).toEqual([OPEN, FIXED, FIXED]);
  });

  test.each([
    ["its own script fails as it did", REWORDED, '[[ $(bash add.sh 2 1; cat add.sh) == *"0 +"* ]]'],
    ["the new one only searches the file", "echo $(($1 * $2))\n", "! grep -q -e - add.sh"],
  ])("is not fixed by a new script if %s", async (_, line, script) => {
    const { push } = await proved();
    expect(countsOf(await push({ "add.sh": line }, verdict("refuted", { script })))).toEqual(OPEN);
  });

  test("is fixed by deleting its code, if the verifier agrees", async () => {
    const { push } = await proved();
    const runs = [
      await push({ "add.sh": null }, confirm),
      await push({ "notes.txt": "1\n" }),
      await push({}, confirm),
    ];
    expect(runs.map(countsOf)).toEqual([OPEN, FIXED, FIXED]);
  });

  test.each([{ commands: false }, { setup: "false" }])(
    "stays open where no script can run: %j",
    async (options) => {
      const { push } = await proved();
      expect(countsOf(await push({ "add.sh": GOOD }, refute, options))).toEqual(OPEN);
    },
  );

  test.each([GOOD, MENDED])(
    "in a working tree is not fixed by skipping the test, but by %j",
    async (line) => {
      const { push } = await proved({ head: undefined });
      const skipped = await push({ "test/add.sh": "true\n", "add.sh": REWORDED });
      expect([skipped, await push({ "test/add.sh": TEST, "add.sh": line })].map(countsOf)).toEqual([
        OPEN,
        FIXED,
      ]);
    },
  );
});

describe("a finding with no proof, which the verifier now refutes,", () => {
  const file = (replaced = {}) => lines(60, { 10: "bad();", ...replaced });
  const unproved = () =>
    found(
      { "a.js": lines(60), "lib/b.js": "one;\n" },
      { "a.js": file() },
      { reviewer: [claim("a.js", 10, "bad();")] },
    );

  test.each([
    ["a comment 40 lines away", { "a.js": file({ 50: "line 50;\n// Note." }) }, "See a.js:51.", OPEN],
    ["other code 40 lines away", { "a.js": file({ 50: "other();" }) }, "a.js is fine.", OPEN],
    ["a comment on its line", { "a.js": file({ 10: "bad(); // Fine." }) }, "See a.js:10.", OPEN],
    ["indenting its line", { "a.js": file({ 10: "  bad();" }) }, "See line 10.", OPEN],
    ["moving its line away", { "a.js": lines(60), "c.js": "bad();\n" }, "See c.js:1.", OPEN],
    ["a file that the evidence does not name", { "lib/b.js": "two(a);\n" }, "See data.js.", OPEN],
    ["a test that the evidence names", { "test/a.js": "bad();\nok();\n" }, "test/a.js:2 expects it.", OPEN],
    ["its line", { "a.js": file({ 10: "good();" }) }, "It is gone.", FIXED],
    ["a guard that the evidence names", { "a.js": file({ 8: "guard();" }) }, "a.js:8 guards it.", FIXED],
    ["another file that the evidence names", { "lib/b.js": "two(a);\n" }, "lib/b.js:1 guards it.", FIXED],
  ])("after a change of %s", async (_, files, evidence, counts) => {
    const { push } = await unproved();
    expect(countsOf(await push(files, verdict("refuted", { evidence })))).toEqual(counts);
  });

  test.each([
    ["a.py", "n = total // count", "n = total // (count or 1)", FIXED],
    ["a.sh", "git checkout -- $file", "git checkout -- ./$file", FIXED],
    ["a.js", 'words.join("");', 'words.join(" ");', FIXED],
    ["a.js", "bad();", "bad(); // It's fine.", OPEN],
    ["a.js", "bad();", "/* Fine. */ bad();//Yes.", OPEN],
    ["a.py", "bad()", "bad()  #noqa", OPEN],
  ])("in %s, after %j becomes %j", async (path, before, after, counts) => {
    const { push } = await found({}, { [path]: `${before}\n` }, { reviewer: [claim(path, 1, before)] });
    expect(countsOf(await push({ [path]: `${after}\n` }))).toEqual(counts);
  });

  test("is fixed by taking another file out of the change", async () => {
    const roles = { reviewer: [claim("a.js", 1, "bad();")] };
    const { push } = await found({ "b.js": "one;\n" }, { "a.js": "bad();\nb();\n", "b.js": "two;\n" }, roles);
    const namesIt = verdict("refuted", { evidence: "b.js:1 is as it was." });
    expect(countsOf(await push({ "b.js": "one;\n" }, namesIt))).toEqual(FIXED);
  });

  test.each([
    ["never matched a line", "bad();", "elsewhere();"],
    ["is cut short", `bad(${"1, ".repeat(300)});`, undefined],
  ])("stays open with no commit to go back to, if its quote %s", async (_, line, quote) => {
    const roles = { reviewer: [claim("a.js", 1, quote ?? line)] };
    const { push } = await found({}, { "a.js": `${line}\n` }, roles, { head: undefined });
    expect(countsOf(await push({ "c.js": "1\n" }))).toEqual(OPEN);
  });

  test("stays open if its stored quote lost a secret", async () => {
    const { first, push } = await unproved();
    const previous = { ...first, findings: [{ ...first.findings[0], quote: "[redacted]();" }] };
    expect(countsOf(await push({ "c.js": "1\n" }, refute, { previous }))).toEqual(OPEN);
  });

  test("stays fixed with no verifier while its mend lasts, and is reopened by a force-push that takes it back", async () => {
    const { cwd, first, push } = await unproved();
    await push({ "a.js": file({ 8: "guard();" }) }, verdict("refuted", { evidence: "a.js:8 guards it." }));
    const still = await push({ "a.js": file({ 8: "guard();", 30: "more();" }) }, confirm);
    git(cwd, "reset", "--quiet", "--hard", first.head);

    expect([countsOf(still), still.tasksOf("verifier")]).toEqual([FIXED, []]);
    expect(countsOf(await push({}))).toEqual(OPEN);
  });
});
