// What spares a review tokens, and what it lists apart from its findings.
import { gate, toCodeQuality, toMarkdown, toSarif } from "mino-sdk/review";
import { describe, expect, test } from "vitest";
import { hasSandbox } from "../sandbox/support.js";
import { commit, git, writeFiles } from "../support/project.js";
import { call } from "../support/session.js";
import { branch, claim, claimsIn, confirm, lines, refute, reviewed } from "./support.js";

const submit = (input) => call("submit_result", input);
const verdict = (claim, verdict = "confirmed", more = {}) => ({ claim, verdict, evidence: "Read.", ...more });
const titles = (findings) => findings.map(({ title }) => title);
const onLines = (count) => Array.from({ length: count }, (_, n) => claim("a.js", n + 1, `line ${n + 1};`));
const added = () => branch({}, { "a.js": lines(20) });
const inTurn =
  (...steps) =>
  ({ messages }) =>
    steps[messages.filter(({ role }) => role === "assistant").length];

test("ten claims take two verifiers, each of which sees the code once", async () => {
  const verifier = ({ subagent }) =>
    submit({
      verdicts: claimsIn(subagent.task)
        .map(({ claim, text }) => verdict(claim, text.includes("line 7;") ? "refuted" : "confirmed"))
        .reverse(),
    });
  const result = await reviewed(added(), { reviewer: onLines(10), verifier });

  expect(result.requestsOf("verifier")).toHaveLength(2);
  expect(result.tasksOf("verifier")[0].match(/\+ line 1;/g)).toHaveLength(1);
  expect([result.findings.filter(({ verified }) => verified).length, titles(result.refuted)]).toEqual([
    9,
    ["Wrong at line 7;"],
  ]);
});

test("a verifier sees a file once and in order, with each claim's line however long its neighbours are", async () => {
  const rows = Array.from({ length: 300 }, (_, n) => `line ${n + 1}; // ${"x".repeat(n < 100 ? 0 : 200)}`);
  const reviewer = [250, 20, 160, 25, 290, 5, 200, 130].map((line) =>
    claim("a.js", line, rows[line - 1].trim()),
  );
  const result = await reviewed(branch({}, { "a.js": `${rows.join("\n")}\n` }), { reviewer });

  const [task] = result.tasksOf("verifier");
  const shown = [...task.matchAll(/^ *(\d+) \+ line/gm)].map(([, number]) => Number(number));
  expect(task.match(/^### "a.js"/gm)).toHaveLength(1);
  expect(shown).toEqual([...new Set(shown)].sort((a, b) => a - b));
  expect(shown).toEqual(expect.arrayContaining(reviewer.map(({ line }) => line)));
});

test.each([
  ["gives one verdict for all", refute, []],
  ["fails", new Error("Down."), []],
  ["answers only the first", submit({ verdicts: [verdict(1, "refuted")] }), ["Wrong at line 1;"]],
])("if a shared verifier %s, each claim that is left gets its own", async (_, step, refuted) => {
  const verifier = ({ subagent }) => (claimsIn(subagent.task).length > 0 ? step : confirm);
  const result = await reviewed(added(), { reviewer: onLines(2), verifier });

  expect([result.status, titles(result.refuted)]).toEqual(["completed", refuted]);
  expect(result.findings.map(({ verified }) => verified)).toEqual(Array(2 - refuted.length).fill(true));
});

test("a verifier gets the top of the file, a test to copy, and places outside the diff", async () => {
  const before = { "a.js": lines(99), "a.test.js": "load();\n", "b.js": "one();\ntwo();\n" };
  const cwd = branch(before, { "a.js": lines(99, { 90: "bad();" }) });
  const also_at = ["two();", "invented();"].map((quote) => ({ path: "b.js", line: 1, quote }));
  const first = await reviewed(
    cwd,
    { reviewer: [claim("a.js", 90, "bad();", { also_at })] },
    { commands: true },
  );
  commit(cwd, { "b.js": "zero();\none();\ntwo();\n" });
  const second = await reviewed(cwd, {}, { previous: first });

  expect(first.tasksOf("verifier")[0]).toMatch(hasSandbox ? /2 two\(\);.*1 line 1;.*1 load\(\);/s : /2 two/);
  expect(first.findings[0].alsoAt).toEqual([{ path: "b.js", line: 2, quote: "two();" }]);
  expect(toMarkdown(second)).toContain("Also at `b.js:3`.");
  expect(toSarif(second).runs[0].results[0].relatedLocations).toHaveLength(1);
});

test("serious defects that were there before are listed apart, and trivia needs no verifier", async () => {
  const [old, slight, denied, caused] = onLines(4).map((each) => ({ ...each, preexisting: true }));
  const trivia = [{ path: "a.js", line: 9, text: "recieve is misspelt" }];
  const result = await reviewed(branch({ "a.js": lines(19) }, { "a.js": lines(20) }), {
    reviewer: submit({ findings: [old, { ...slight, severity: "minor" }, denied, caused], trivia }),
    verifier: submit({ verdicts: [verdict(1, "preexisting"), verdict(2, "refuted"), verdict(3)] }),
  });

  expect([titles(result.preexisting), titles(gate(result, "minor").blocking)]).toEqual([
    [old.title],
    [caused.title],
  ]);
  expect([result.trivia, result.model.requests.length]).toEqual([trivia, 2]);
  expect(toMarkdown(result)).toMatch(
    /There before this change.*line 1;.*1 small mistake, not checked.*recieve/s,
  );
  expect(JSON.stringify(toSarif(result).runs[0].invocations)).toContain(
    "There before this change: Wrong at line 1;",
  );
  expect(toCodeQuality(result).map(({ severity }) => severity)).toEqual(["major", "info"]);
});

test.each([true, false])(
  "a defect on a line that the change wrote is no old one (verify: %s)",
  async (verify) => {
    const cwd = branch({ "a.js": lines(9) }, { "a.js": lines(9, { 2: "bad();" }).replace("line 6;\n", "") });
    const reviewer = [claim("a.js", 2, "bad();", { severity: "minor" }), claim("a.js", 6, "line 6;")];
    const verifier = submit({ verdicts: [1, 2].map((n) => verdict(n, "preexisting")) });
    const roles = { reviewer: reviewer.map((each) => ({ ...each, preexisting: true })), verifier };

    expect(titles(gate(await reviewed(cwd, roles, { verify }), "minor").blocking)).toEqual(
      titles(reviewer).reverse(),
    );
  },
);

test.each([
  [
    "in one answer",
    [
      [verdict(1), verdict(1, "refuted")],
      [verdict(1), verdict(2, "refuted")],
    ],
  ],
  ["in the next", [[verdict(1)], [verdict(1, "refuted")]]],
])("a verdict with the wrong number %s overturns no other", async (_, answers) => {
  const shared = inTurn(...answers.map((verdicts) => submit({ verdicts })));
  const verifier = (request) => (claimsIn(request.subagent.task).length > 0 ? shared(request) : refute);
  const { findings, refuted } = await reviewed(added(), { reviewer: onLines(2), verifier });

  expect([titles(findings), titles(refuted)]).toEqual([["Wrong at line 1;"], ["Wrong at line 2;"]]);
});

test("a reviewer is sent back once to the files that its account leaves out", async () => {
  const cwd = branch({}, { "a.js": lines(900), "b.js": lines(900), "c.js": lines(9) });
  const reviewer = inTurn(
    submit({ files: [{ path: "c.js", risk: "None." }], findings: onLines(1) }),
    submit({ files: [], findings: [claim("b.js", 2, "line 2;")] }),
  );
  const result = await reviewed(cwd, { reviewer }, { verify: false });

  expect(result.model.requests.map(({ messages }) => messages.at(-1).text)).toEqual([
    expect.stringContaining("account for all of it"),
    expect.stringContaining('["b.js"]'),
  ]);
  expect(result.findings.map(({ path }) => path)).toEqual(["a.js", "b.js"]);
});

test("a long diff is spread evenly, with stubs, tests and documents beside their source", async () => {
  const source = (name) => `${lines(2200)}def ${name}(): pass\n`;
  const companions = {
    "a/z.pyi": "x\n",
    "docs/guide.md": "Call make_cart.\n",
    "tests/all.py": "make_cart()\n",
  };
  const cwd = branch({}, { ...companions, "src/m.py": source("make_cart"), "src/z.py": source("pay_up") });
  const tasks = (await reviewed(cwd)).tasksOf("reviewer");

  expect(tasks.map((task) => task.match(/(?<=^### ").*(?=")/gm)).sort()).toEqual([
    ["a/z.pyi", "src/z.py"],
    ["docs/guide.md", "src/m.py", "tests/all.py"],
  ]);
});

test("the list of uses leaves out keywords, comments, common names and another file's own variable", async () => {
  const others = {
    "own.js": "const logger = make();\nlogger.info();\n// total is nice\ntotal(1);\nimport('x');\n",
    "busy.js": "render();\n".repeat(13),
    "other.py": '"""\nThis gives the total of all the rows.\n"""\nrows.append(x.__repr__())\n',
  };
  const cwd = branch(others, {
    "a.js": "const logger = 1;\nfunction total() {}\nconst render = 2;\nimport type import_;\n",
    "b.py": "def __repr__(self): pass\ndef append(self): pass\n",
  });
  const [task] = (await reviewed(cwd)).tasksOf("reviewer");

  expect(task).toContain("names (data):\n> total:\n>   own.js:4: total(1);\n\n");
});

test("a task says that there are no rules only if there are none", async () => {
  const tasks = [];
  for (const before of [{}, { "REVIEW.md": "Be kind.\n" }])
    tasks.push(...(await reviewed(branch(before, { "a.js": "1\n" }))).tasksOf("reviewer"));

  expect(tasks.map((task) => task.includes("no written rules"))).toEqual([true, false]);
});

test("a generated copy joins its source, and only the hunks that differ are shown twice", async () => {
  const both = (text) => ({ "deno/a.txt": text("./b.ts"), "src/a.txt": text("./b") });
  const edits = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [50 + n, `new ${n};`]));
  const cwd = branch(
    both(() => lines(99)),
    { ...both((name) => lines(99, { 1: `import "${name}";`, ...edits })), "m.js": lines(4500) },
  );
  const task = (await reviewed(cwd)).tasksOf("reviewer").find((text) => text.includes('### "src/a.txt"'));

  expect(task.match(/\+ (import .*|new 7;)|@@ From.*/g)).toEqual([
    '+ import "./b.ts";',
    "+ new 7;",
    '+ import "./b";',
    '@@ From line 47, the same as "deno/a.txt" above, from line 47.',
  ]);
});

test("a push asks the verifier only if it touches a finding's file, or code that is tied to it", async () => {
  const cwd = branch({}, { "cart/index.js": lines(9, { 5: 'load("limits.json");' }) });
  let previous = await reviewed(cwd, { reviewer: [claim("cart/index.js", 1, "line 1;")] });
  const asked = [];
  for (const files of [
    { "README.md": "The cart.\n", "other.js": "1\n" },
    { "caller.js": 'import "./cart";\n' },
    { "limits.json": "{}\n" },
    { "package.json": "{}\n" },
    { "cart/index.js": lines(10) },
  ]) {
    commit(cwd, files);
    previous = await reviewed(cwd, {}, { previous });
    asked.push(previous.tasksOf("verifier").length);
  }

  expect([asked, previous.findings.length]).toEqual([[0, 1, 1, 1, 1], 1]);
});

test("a review that was cut short is not paid for twice, and one that ended is not reused", async () => {
  const [cwd, stop] = [added(), new AbortController()];
  const [reviewer, persist] = [onLines(1), true];
  const verifier = () => stop.abort() ?? confirm;
  await expect(reviewed(cwd, { reviewer, verifier }, { persist, signal: stop.signal })).rejects.toThrow();

  const otherFocus = await reviewed(cwd, { reviewer, verifier: new Error("Down.") }, { persist, focus: "x" });
  const resumed = await reviewed(cwd, {}, { persist });
  const afresh = await reviewed(cwd, {}, { persist });

  expect([otherFocus, resumed, afresh].map(({ tasksOf }) => tasksOf("reviewer").length)).toEqual([1, 0, 1]);
  expect(resumed).toMatchObject({
    findings: [{ verified: true }],
    notes: [expect.stringContaining("unfinished")],
  });
});

describe.runIf(hasSandbox)("with scripts", () => {
  const broken = () =>
    branch({ "a.sh": "echo 1\n", "b.sh": "echo 1\n" }, { "a.sh": "echo 2\n", "b.sh": "echo 2\n" });
  const reviewer = [claim("a.sh", 1, "echo 2"), claim("b.sh", 1, "echo 2")];
  const checkOf = (name) => ({ script: `[ "$(bash ${name}.sh)" = 1 ]` });

  test("only a refused proof is sent again, and one that passes on the base is no old defect", async () => {
    const verifier = inTurn(
      submit({
        verdicts: [verdict(1, "preexisting", checkOf("a")), verdict(2, "confirmed", { script: "exit 1" })],
      }),
      submit({ verdicts: [verdict(2, "confirmed", checkOf("b"))] }),
    );
    const result = await reviewed(broken(), { reviewer, verifier }, { commands: true });

    expect(result.requestsOf("verifier")[1].messages.at(-1).text).toMatch(
      /^Claim 1: Proved\..*Claim 2: No proof\..*only these claims: 2\.$/s,
    );
    expect(result.findings.map(({ proof }) => proof.script)).toEqual([
      checkOf("a").script,
      checkOf("b").script,
    ]);
  });

  test("a verifier is told of the project's Python and an empty submodule, and sees an error once", async () => {
    const cwd = broken();
    git(cwd, "update-index", "--add", "--cacheinfo", `160000,${"1".repeat(40)},lib`);
    writeFiles(cwd, { ".gitmodules": "", ".venv/pyvenv.cfg": "", ".venv/bin/python": "" });
    git(cwd, "add", ".gitmodules");
    git(cwd, "commit", "--quiet", "-m", "Add lib");
    const script = "seq -f 'frame %g' 40; bash a.sh; exit 1";
    const verifier = inTurn(submit({ verdict: "confirmed", evidence: "Ran.", script }), confirm);
    const result = await reviewed(cwd, { reviewer: reviewer.slice(0, 1), verifier }, { commands: true });

    expect(result.tasksOf("verifier")[0]).toMatch(/packages: ".venv\/bin\/python"\.\n.*are empty.*"lib"/);
    expect(
      result
        .requestsOf("verifier")[1]
        .messages.at(-1)
        .text.match(/frame 40|as above]\n> 1/g),
    ).toEqual(["frame 40", "as above]\n> 1"]);
  });

  test.each([
    ["fails on the base in the same way", "bash a.sh | grep 1 || { echo Not 1; exit 1; }", "preexisting"],
    ["fails on the base for want of new code", "bash b.sh", "findings"],
    ["is no proof, but passes on the base", "test ! -e b.sh", "findings"],
  ])("a defect that is called old, and whose script %s", async (_, script, list) => {
    const cwd = branch({ "a.sh": "echo 2\n" }, { "b.sh": '[ "$(bash a.sh)" = 1 ]\n' });
    const fix = [{ path: "a.sh", old_string: "2", new_string: "1" }];
    const answer = { verdict: "preexisting", evidence: "Old." };
    const verifier = inTurn(submit({ ...answer, script, fix }), submit(answer));
    const result = await reviewed(cwd, { reviewer: reviewer.slice(0, 1), verifier }, { commands: true });

    expect(result[list].map(({ proof }) => Boolean(proof))).toEqual([script.startsWith("bash")]);
  });

  test("a kept answer's script is run again, with no request", async () => {
    const cwd = broken();
    const options = { commands: true, persist: true };
    const verifier = ({ subagent }) =>
      claimsIn(subagent.task).length > 0
        ? submit({ verdicts: [verdict(1, "confirmed", checkOf("a"))] })
        : new Error("Down.");
    await reviewed(cwd, { reviewer, verifier }, options);
    const resumed = await reviewed(cwd, {}, options);

    expect(resumed.findings.map(({ verified, proof }) => [verified, Boolean(proof)])).toEqual([
      [true, true],
      [true, false],
    ]);
    expect(resumed.model.requests).toHaveLength(1);
  });

  test("an answer that was given on a broken bench is not kept", async () => {
    const [cwd, options] = [broken(), { commands: true, persist: true, setup: "exit 1" }];
    const shared = submit({ verdicts: [verdict(1, "confirmed", checkOf("a"))] });
    const verifier = ({ subagent }) => (claimsIn(subagent.task).length > 0 ? shared : new Error("Down."));
    await reviewed(cwd, { reviewer, verifier }, options);
    const resumed = await reviewed(cwd, { reviewer, verifier }, options);

    expect(resumed.tasksOf("verifier").map((task) => claimsIn(task).length)).toEqual([2, 0]);
  });

  test("one script for two claims of a role proves neither, and loses neither", async () => {
    const scriptFor = (n) => ({ script: `# Claim ${n}\n${checkOf("a").script}` });
    const verifier = submit({ verdicts: [1, 2].map((n) => verdict(n, "confirmed", scriptFor(n))) });
    const result = await reviewed(broken(), { reviewer, verifier }, { commands: true });

    expect(result.findings.map(({ proof }) => proof)).toEqual([undefined, undefined]);
    expect(result.requestsOf("verifier")).toHaveLength(3);
  });
});
