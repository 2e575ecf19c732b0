import { expect, test } from "vitest";
import { commit, git } from "../support/project.js";
import { branch, claim, confirm, lines, reasonsOf, refute, reviewed } from "./support.js";

const broken = lines(20, { 10: "bad();" });
const bad = claim("a.js", 10, "bad();", { suggestion: "good();" });

/** A branch with one open finding, and a function that reviews it again after the last review. */
async function underReview() {
  const cwd = branch({ "a.js": lines(20), "base.js": "1\n" }, { "a.js": broken });
  let previous = await reviewed(cwd, { reviewer: [bad] });
  const [finding] = previous.findings;
  async function again(roles = {}, options = {}) {
    previous = await reviewed(cwd, roles, { previous, ...options });
    return previous;
  }
  return { cwd, finding, again };
}

test("a finding keeps its id through a move, an unrelated change and a rename, until it is fixed", async () => {
  const { cwd, finding, again } = await underReview();

  commit(cwd, { "a.js": `one\ntwo\n${broken}` });
  const moved = await again({ reviewer: [claim("a.js", 12, "bad();", { title: "In other words" })] });
  expect(moved.findings).toMatchObject([{ id: finding.id, line: 12, title: finding.title, inDiff: true }]);
  expect(moved.tasksOf("reviewer")[0]).toContain(`> "a.js", line 12: ${finding.title}`);
  expect(moved.tasksOf("verifier")).toHaveLength(1);

  commit(cwd, { "other.js": "1\n" });
  const unrelated = await again();
  expect(unrelated).toMatchObject({ reviewed: ["other.js"], findings: [{ id: finding.id }] });
  expect(reasonsOf(unrelated)).toEqual({ "a.js": "unchanged since the last review" });

  git(cwd, "mv", "a.js", "b.js");
  commit(cwd, {});
  const renamed = await again({ reviewer: [claim("b.js", 12, "bad();")] });
  expect(renamed.findings).toMatchObject([{ id: finding.id, path: "b.js", line: 12 }]);

  commit(cwd, { "b.js": lines(20, { 10: "good();" }) });
  const fixed = await again({ verifier: refute }, { verify: false });
  expect(fixed).toMatchObject({ findings: [], refuted: [], fixed: [{ id: finding.id }] });
});

test("merging the base adds nothing to review, and an untouched finding stays as it was", async () => {
  const { cwd, finding, again } = await underReview();
  git(cwd, "checkout", "--quiet", "main");
  const base = commit(cwd, { "base.js": "2\n" });
  git(cwd, "checkout", "--quiet", "topic");
  git(cwd, "merge", "--quiet", "--no-edit", "main");

  const result = await again();
  expect(result).toMatchObject({ status: "completed", base, reviewed: [] });
  expect([result.findings, result.tasksOf("reviewer")]).toEqual([[finding], []]);
});

test("after a force-push all is reviewed, whether or not the old head can be had", async () => {
  const { cwd, finding, again } = await underReview();
  git(cwd, "commit", "--quiet", "--amend", "--message", "Reworded");
  for (const options of [{}, { previous: { head: "1".repeat(40), findings: [finding] } }]) {
    const result = await again({ reviewer: [bad] }, options);
    expect(result).toMatchObject({ reviewed: ["a.js"], findings: [{ id: finding.id }] });
    expect(result.notes).toEqual([expect.stringContaining("whole change")]);
  }
});

test("only a verdict closes a finding: not a failed check, nor the loss of its line", async () => {
  const { cwd, finding, again } = await underReview();
  commit(cwd, { "a.js": lines(20, { 10: "stillBad();" }) });
  expect(await again({ verifier: new Error("Down.") })).toMatchObject({
    status: "partial",
    findings: [{ id: finding.id, line: null, inDiff: false }],
    fixed: [],
  });
});

test("a copy of the line above an open finding is a finding of its own", async () => {
  const { cwd, finding, again } = await underReview();
  commit(cwd, { "a.js": `${lines(8)}bad();\n${lines(30)}${broken}` });
  const { findings } = await again({ reviewer: [claim("a.js", 9, "bad();")] });
  expect(findings.map(({ id, line }) => [line, id === finding.id])).toEqual([
    [9, false],
    [49, true],
  ]);
});

test("a worse defect on an open finding's line raises it, and one on a fixed line is open", async () => {
  const { cwd, finding, again } = await underReview();
  commit(cwd, { "a.js": `one\n${broken}` });
  const worse = await again({ reviewer: [{ ...bad, severity: "critical" }] });
  expect(worse.findings).toMatchObject([{ id: finding.id, severity: "critical" }]);

  commit(cwd, { "a.js": broken });
  const verifier = ({ subagent }) => (subagent.task.includes("Another fault") ? confirm : refute);
  const other = await again({ reviewer: [{ ...bad, title: "Another fault" }], verifier });
  expect(other).toMatchObject({ findings: [{ title: "Another fault" }], fixed: [] });
});

test("with no earlier head all is reviewed, so a review of the working tree can be passed on", async () => {
  const cwd = branch({ "a.js": lines(20) }, { "a.js": broken });
  const previous = await reviewed(cwd, { reviewer: [bad] }, { head: undefined });
  const result = await reviewed(cwd, { reviewer: [bad] }, { previous });
  expect(result).toMatchObject({
    reviewed: ["a.js"],
    findings: [{ id: previous.findings[0].id }],
    notes: [],
  });
});

test("a line that a later, partial review has already moved is not moved twice", async () => {
  const { cwd, finding, again } = await underReview();
  const head = git(cwd, "rev-parse", "HEAD");
  commit(cwd, { "a.js": `${"new;\n".repeat(11)}${broken}bad();\n` });
  const { findings } = await again({}, { previous: { head, findings: [{ ...finding, line: 21 }] } });
  expect(findings).toMatchObject([{ id: finding.id, line: 21 }]);
});
