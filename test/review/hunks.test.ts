// Git's own diff is the judge of which lines a comment can sit on.
import fc from "fast-check";
import { expect, test } from "vitest";
import { git } from "../support/project.js";
import { seededHistory } from "./history.js";
import { branch, claim, reviewed } from "./support.js";

/** The first and last head line of each hunk, by path. */
function hunksByGit(cwd, base, head) {
  const hunks = new Map();
  let path = "";
  const diff = git(cwd, "-c", "core.quotePath=false", "diff", "--find-renames", base, head);
  const headers = /^--- .*\n\+\+\+ (?:b\/)?(.*?)\t?$|^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm;
  for (const [, name, start, count = 1] of diff.matchAll(headers)) {
    if (name) path = name;
    else hunks.set(path, [...(hunks.get(path) ?? []), [Number(start), Number(start) + Number(count) - 1]]);
  }
  return ({ path, line, startLine = line }) =>
    line !== null && (hunks.get(path) ?? []).some(([first, last]) => first <= startLine && line <= last);
}

/** Claims about the first and last numbered line of each stretch that the task shows. */
function edgesShown({ subagent }) {
  return subagent.task
    .split(/^### (?=")/m)
    .slice(1)
    .flatMap((section) => {
      const path = JSON.parse(section.match(/^"(\\.|[^"])*"/)[0]);
      return section.split("\n@@\n").flatMap((stretch) => {
        const rows = [...stretch.matchAll(/^ *(\d+) [+ ] (.*\S.*)$/gm)].filter(([row]) => row.length < 500);
        const edges = rows.filter((_, index) => index === 0 || index === rows.length - 1);
        return edges.map(([, line, text]) => claim(path, Number(line), text));
      });
    });
}

const direct = { explore: false, verify: false, reviewers: ["reviewer"] };

test("a finding is in the diff exactly when its lines are in one of git's hunks", async () => {
  const text = fc.oneof(
    fc.nat(60).map((n) => `step(${n});`),
    fc.constantFrom("", "}", "-- x", "++ x", "@@ -1 +1 @@", "\\ x"),
  );
  const fates = ["same", "same", "same", "same", "same", "same", "same", "same", "added", "removed"];
  const file = fc.record({
    rows: fc.array(fc.tuple(text, fc.constantFrom(...fates)), { maxLength: 60, size: "max" }),
    end: fc.constantFrom("\n", "\r\n"),
    last: fc.tuple(fc.boolean(), fc.boolean()),
    renamed: fc.boolean(),
    aims: fc.array(fc.tuple(fc.nat(60), fc.integer({ min: -2, max: 2 }), fc.nat(9)), {
      minLength: 8,
      maxLength: 8,
    }),
  });
  const [before, after, reviewer] = [{}, {}, []];
  for (const [index, { rows, end, last, renamed, aims }] of fc
    .sample(file, { seed: 7, numRuns: 200 })
    .entries()) {
    const side = (absent) => rows.filter(([, fate]) => fate !== absent).map(([text]) => text);
    const [old, head, path] = [side("added"), side("removed"), `${renamed ? "new" : "old"} ${index}.js`];
    before[`old ${index}.js`] = old.join(end) + (last[0] ? end : "");
    Object.assign(after, { [`old ${index}.js`]: null }, { [path]: head.join(end) + (last[1] ? end : "") });
    for (const [aim, error, span] of aims) {
      const line = (aim % (head.length || 1)) + 1;
      reviewer.push(claim(path, line + error, head[line - 1] ?? "", { start_line: line - span }));
    }
  }
  const cwd = branch(before, after);
  const once = () => reviewer.splice(0);
  const { findings } = await reviewed(cwd, { reviewer: once }, direct);

  const isInHunk = hunksByGit(cwd, "main", "topic");
  expect(findings.filter((finding) => finding.inDiff !== isInHunk(finding))).toEqual([]);
  for (const inDiff of [true, false]) {
    expect(
      findings.filter((finding) => finding.inDiff === inDiff && finding.startLine).length,
    ).toBeGreaterThan(10);
  }
});

test("in a history of code, each line shown is placed, and is in the diff if it is in one of git's hunks", async () => {
  const { cwd, changes } = seededHistory();
  const results = [];
  for (const { base, head } of changes) {
    const claimed = [];
    const reviewer = (request) => {
      const claims = edgesShown(request);
      claimed.push(...claims.map(({ path, line }) => `${path}:${line}`));
      return claims;
    };
    const result = await reviewed(cwd, { reviewer }, { ...direct, base, head });

    const isInHunk = hunksByGit(cwd, base, head);
    const placed = result.findings.filter((finding) => finding.inDiff === isInHunk(finding));
    expect(placed.map(({ path, line }) => `${path}:${line}`).sort(), head).toEqual(claimed.sort());
    const changed = git(cwd, "diff", "--name-only", "--find-renames", "-z", base, head)
      .split("\0")
      .filter(Boolean);
    expect([...result.reviewed, ...result.skipped.map(({ path }) => path)].sort(), head).toEqual(
      changed.sort(),
    );
    results.push(result);
  }
  // The history is hard enough to tell something: it has many findings, skipped files and a split change.
  expect(results.flatMap(({ findings }) => findings).length).toBeGreaterThan(300);
  expect(results.flatMap(({ skipped }) => skipped).length).toBeGreaterThan(5);
  expect(results.some(({ tasksOf }) => tasksOf("reviewer").length > 1)).toBe(true);
});
