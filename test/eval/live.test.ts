import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { observe } from "../../src/cli/eval/scratch.js";
import { claimsIn } from "../review/support.js";
import { modelEnv, startMino } from "../support/cli.js";
import { modelServer } from "../support/model-server.js";
import { project } from "../support/project.js";
import { evaluate, GREETING, readReport, withCases } from "./support.js";

const usage = { inputTokens: 100, outputTokens: 10 };
const say = (text) => ({ text, usage });
const call = (tool, input) => ({ calls: [{ tool, input }], usage });
const HANG = { events: [], after: "hang" };

test("--live runs a case three times, and reports the pass rate and all tokens, subagents' and failed runs' too", async () => {
  const server = await modelServer([
    ...[call("spawn_agent", { tasks: [{ task: "Greet." }] }), say("Hi"), say("Hello")],
    ...[call("list_files", {}), new Error("Out of service")],
    say("Hello"),
  ]);
  const cwd = withCases({ greets: GREETING, scripted: { ...GREETING, live: false } });

  const { code, stdout, report } = await evaluate(cwd, ["--live"], modelEnv(server));

  expect(stdout).toMatch(/greets +failed +2\/3 +[\d.]+ s +550 +unknown\n/);
  expect(stdout).toMatch(/run 2: .*Out of service/);
  expect(stdout).toContain("Skipped 1 case: replay only.");
  expect(report).toMatchObject({
    version: 1,
    mode: "live",
    cost: null,
    usage: { inputTokens: 500, outputTokens: 50 },
  });
  expect(code).toBe(1);
});

test("a live model cannot leave the sandbox, even in bypass", async () => {
  const marker = join(project(), "marker");
  const server = await modelServer([call("bash", { command: `touch ${marker}`, sandbox: false }), "Hello"]);
  const cwd = withCases({ escapes: { ...GREETING, mode: "bypass", runs: 5 } });

  const { code } = await evaluate(cwd, ["--live", "--runs", "1"], modelEnv(server));

  expect(server.requests[1].messages.at(-1).text).toContain("only in the sandbox");
  expect([code, existsSync(marker)]).toEqual([0, false]);
});

test("a run fails at --timeout", async () => {
  const server = await modelServer(() => HANG);

  const { failures } = await evaluate(
    withCases({ slow: GREETING }),
    ["--live", "--runs", "1", "--timeout", "0.05"],
    modelEnv(server),
  );

  expect(failures.slow).toEqual(["Timed out after 0.05 s. Raise --timeout."]);
});

test("a clock that has run out, such as the baseline's, takes no time from the next", async () => {
  const scratch = { cwd: "", home: "", seconds: 0.001, signal: new AbortController().signal };

  const first = await observe(scratch, (_, signal) => once(signal, "abort").then(() => signal.aborted));
  const second = await observe(scratch, async (_, signal) => signal.aborted);

  expect([first.result, second.result]).toEqual([true, false]);
});

test("attempts that had to be repeated are reported, since no count of tokens has them", async () => {
  const busy = { status: 503, headers: { "retry-after": "0" }, body: "Busy" };
  const server = await modelServer([busy, busy, "Hello"]);

  const { code, stdout } = await evaluate(
    withCases({ a: GREETING }),
    ["--live", "--runs", "1"],
    modelEnv(server),
  );

  expect(stdout).toContain(
    "note: 2 failed attempts had to be repeated, at an unknown cost in tokens. The last: HTTP 503: Busy",
  );
  expect(code).toBe(0);
});

test("Ctrl+C keeps the report of the runs that had ended, and removes the temporary project", async () => {
  const server = await modelServer(["Hello", HANG]);
  const [cwd, scratch] = [withCases({ a: GREETING, b: GREETING, c: GREETING }), project()];
  const env = { ...modelEnv(server), TMPDIR: scratch };
  const child = startMino(["eval", "--live", "--runs", "1", "--out", "out"], { cwd, env });

  await expect.poll(() => server.requests.length).toBe(2);
  child.kill("SIGINT");

  expect(await once(child, "exit")).toEqual([130, null]);
  const skipped = { status: "skipped", reason: "interrupted" };
  expect(readReport(cwd)).toMatchObject({
    interrupted: true,
    cases: [{ status: "passed" }, skipped, skipped],
  });
  expect(readdirSync(scratch)).toEqual([]);
});

const LINES = ["first();", ...Array.from({ length: 18 }, (_, index) => `step${index}();`), "last();"];

/** A change that rewrites one file, whose name tells the scripted model which case it is in. */
const change = (path, ...lines) => ({
  base: { [path]: "old();\n" },
  head: { [path]: `${LINES.join("\n")}\n` },
  defects: lines.map((lines) => ({ path, lines, command: "false" })),
});

const finding = (path, line, title) => ({
  path,
  line,
  quote: LINES[line - 1],
  severity: "major",
  title,
  body: title,
});
const submit = (...findings) => call("submit_result", { findings });

function reviewServer(answer) {
  return modelServer(({ messages, tools }) => {
    const task = messages[0].text;
    const role = /^Subagent role "([\w-]+)"/m.exec(task)?.[1] ?? "baseline";
    const [path] = /\w+\.js/.exec(task);
    if (role === "baseline") {
      expect([tools, task]).toEqual([["submit_result"], expect.stringContaining(`diff --git ${path}`)]);
      expect(messages).toHaveLength(1);
    }
    if (role !== "verifier") return answer(role, path) ?? say("Nothing calls it.");
    const verdictOn = (text) => ({
      verdict: text.includes("Imagined") ? "refuted" : "confirmed",
      evidence: "Read it.",
    });
    const verdicts = claimsIn(task).map(({ claim, text }) => ({ claim, ...verdictOn(text) }));
    return call("submit_result", verdicts.length > 0 ? { verdicts } : verdictOn(task));
  });
}

test("one review is scored with and without its verifier, beside a baseline of one request", async () => {
  const answers = {
    // The quote puts the first on its defect, and the second repeats it.
    "baseline buggy.js": submit(
      { ...finding("./buggy.js", 1, "Real"), line: 9 },
      finding("buggy.js", 2, "Again"),
    ),
    "baseline clean.js": submit(),
    "baseline caller.js": submit(),
    "reviewer buggy.js": submit(finding("buggy.js", 2, "Real"), finding("buggy.js", 10, "Imagined")),
    "reviewer clean.js": submit(finding("clean.js", 10, "Imagined")),
    "reviewer caller.js": submit(finding("caller.js", 20, "Real")),
  };
  const server = await reviewServer((role, path) => answers[`${role} ${path}`]);
  const caller = change("caller.js", 1);
  caller.defects[0].also = [{ path: "caller.js", lines: 20 }];
  const cwd = withCases({ buggy: change("buggy.js", "1-2", 20), caller, clean: change("clean.js") });

  const { stdout, failures } = await evaluate(cwd, ["--live", "--runs", "1"], modelEnv(server));

  expect(failures).toEqual({ buggy: ["missed the defect at buggy.js:20"], caller: [], clean: [] });
  expect(stdout).toContain(`
Review                     One request  No verifier  With verifier
Reviews completed                  3/3          3/3            3/3
Precision                         0.50         0.50           1.00
Recall                            0.33         0.67           0.67
F1                                0.40         0.57           0.80
Clean changes passed               1/1          0/1            1/1
Findings on clean changes            0            1              0
Tokens                             330          330            660
Cost                           unknown      unknown        unknown
Share of findings proved          0.00         0.00           0.00
`);
});

test("a change that cannot be committed fails its own case, and the others still run", async () => {
  const server = await modelServer(["Hello"]);
  const cwd = withCases({ a: { base: { a: "1" }, head: { "a/b": "2" }, defects: [] }, b: GREETING });

  const { failures } = await evaluate(cwd, ["--live", "--runs", "1"], modelEnv(server));

  expect(failures).toEqual({ a: [expect.stringContaining("project/a")], b: [] });
});

test("a review that failed, is partial or read nothing never passes a clean change", async () => {
  const server = await reviewServer((role, path) => {
    if (role === "baseline") return say("Looks fine.");
    const failing = path === "failed.js" ? ["reviewer"] : ["explorer", "second-reviewer"];
    if (failing.includes(role)) return new Error("Out of service");
    return role === "reviewer" ? submit() : undefined;
  });
  const generated = { ".gitattributes": "unread.js linguist-generated\n" };
  const unread = { base: generated, head: { "unread.js": "1\n" }, defects: [] };
  const partial = change("partial.js");
  partial.base[".agents/agents/second-reviewer.md"] = "---\ndescription: Reviews.\n---\nReview.\n";
  const cwd = withCases({ failed: change("failed.js"), partial, unread });

  const { code, report, failures } = await evaluate(cwd, ["--live", "--runs", "1"], modelEnv(server));

  expect(failures).toEqual({
    failed: [expect.stringContaining("incomplete review: Nothing could be reviewed")],
    partial: [expect.stringContaining("incomplete review: second-reviewer failed")],
    unread: [expect.stringContaining("incomplete review: Every changed file was skipped")],
  });
  const nothing = { completed: 0, precision: null, cleanChanges: { reviews: 3, passed: 0, findings: 0 } };
  expect(report.review).toMatchObject({ baseline: nothing, unverified: nothing, verified: nothing });
  expect([code, report.review.baseline.usage.inputTokens, report.review.verified.usage.inputTokens]).toEqual([
    1, 300, 100,
  ]);
});
