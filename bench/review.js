// Mino's own time and memory for a whole review, with a scripted model that answers at once.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { review } from "../dist/review.js";
import { scriptedModel } from "../dist/testing.js";
import { goal, inTurns } from "./measure.js";

const scratch = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const IDENTITY = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];
const gitIn =
  (cwd) =>
  (...args) =>
    execFileSync("git", [...IDENTITY, ...args], { cwd });

/** A repository whose last commit changes one line in each of `count` files of 80 lines. */
function changeOf(count) {
  const cwd = mkdtempSync(join(scratch, "project-"));
  const git = gitIn(cwd);
  git("init", "--quiet");
  for (const middle of ["before();", "after();"]) {
    for (let file = 0; file < count; file++) {
      const lines = Array.from({ length: 80 }, (_, line) => `export const value${line} = compute(${file});`);
      mkdirSync(join(cwd, `package${file % 30}`), { recursive: true });
      writeFileSync(join(cwd, `package${file % 30}`, `file${file}.js`), lines.with(40, middle).join("\n"));
    }
    git("add", "--all");
    git("commit", "--quiet", "--message", middle);
  }
  return cwd;
}

/** Finds one defect in each part. */
function answer({ subagent }) {
  if (subagent.agent === "explorer") return "Nothing calls it.";
  const submit = (input) => ({ calls: [{ tool: "submit_result", input }] });
  if (subagent.agent === "verifier") return submit({ verdict: "confirmed", evidence: "Traced it." });
  const [, path] = subagent.task.match(/^### "(.+)"/m);
  const words = { severity: "major", title: "It fails", body: "Always." };
  return submit({ findings: [{ path, line: 41, quote: "after();", ...words }] });
}

function reviewOf(count) {
  const options = { cwd: changeOf(count), base: "HEAD~", head: "HEAD", home: join(scratch, "home") };
  return async () => {
    const { status, reviewed, findings } = await review({ ...options, model: scriptedModel(answer) });
    const found = new Set(findings.map(({ line, inDiff, verified }) => inDiff && verified && line));
    assert.deepEqual([status, reviewed.length, [...found]], ["completed", count, [41]]);
  };
}

/** Reviews in a process of its own, and returns its peak memory in MB. */
function peakOf(options, skipped) {
  const script = fileURLToPath(new URL("review-once.js", import.meta.url));
  const result = JSON.parse(execFileSync(process.execPath, [script, JSON.stringify(options)]));
  // A few megabytes of text do find room.
  assert.ok(result.reviewed.includes("package0/file0.js") && result.skipped.length >= skipped - 4);
  return result.peakBytes / 1e6;
}

/** The peak memory of a review of one edit and these files, first in the working tree and then committed. */
function peaksWith(names, content) {
  const cwd = changeOf(1);
  for (const name of names) writeFileSync(join(cwd, name), content(name));
  const uncommitted = peakOf({ cwd, base: "HEAD~" }, names.length);
  gitIn(cwd)("add", "--all");
  gitIn(cwd)("commit", "--quiet", "--message", "Add large files");
  const committed = peakOf({ cwd, base: "HEAD~2", head: "HEAD" }, names.length);
  rmSync(cwd, { recursive: true });
  return { uncommitted, committed };
}

const { few, many } = await inTurns({ few: reviewOf(300), many: reviewOf(3000) }, { rounds: 5 });
goal("review of 300 files, seconds", few / 1000, 3);
goal("review of 3,000 files, as a multiple of 300", many / few, 12, `${(many / 1000).toFixed(2)} s`);
goal("peak memory of those reviews, MB", process.resourceUsage().maxRSS / 1024, 400);

const numbered = (count, ending) => Array.from({ length: count }, (_, n) => `skipped${n}${ending}`);
const filled = (megabytes, line) => (name) => Buffer.alloc(megabytes * 1e6, `${name}${line}`);
const SHORT_LINE = ": a line of some forty characters\n";
/** Each gives the names and the content of files with that many megabytes in all. */
const SKIPPED = {
  "a lock file": (megabytes) => [["yarn.lock"], filled(megabytes, SHORT_LINE)],
  "one text that is too large": (megabytes) => [["data.js"], filled(megabytes, SHORT_LINE)],
  "texts that find no room": (megabytes) => [numbered(megabytes, ".csv"), filled(1, SHORT_LINE)],
  "minified files": (megabytes) => [numbered(megabytes, ".js"), filled(1, `${"call();".repeat(1000)}\n`)],
  "binary files": (megabytes) => [numbered(megabytes, ".dat"), () => randomBytes(1e6)],
};
for (const [kind, filesOf] of Object.entries(SKIPPED)) {
  const [small, large] = [10, 95].map((megabytes) => peaksWith(...filesOf(megabytes)));
  for (const [state, peak] of Object.entries(large)) {
    const name = `peak memory with 95 MB skipped as ${kind}, ${state}, as a multiple of 10 MB`;
    goal(name, peak / small[state], 1.6, `${peak.toFixed(0)} MB`);
  }
}
