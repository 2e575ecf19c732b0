// Mino's own time for a whole review, with a scripted model that answers at once.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { review } from "../dist/review.js";
import { scriptedModel } from "../dist/testing.js";
import { goal, inTurns } from "./measure.js";

const scratch = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** A repository whose last commit changes one line in each of `count` files of 80 lines. */
function changeOf(count) {
  const cwd = mkdtempSync(join(scratch, "project-"));
  const identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd });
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

const { few, many } = await inTurns({ few: reviewOf(300), many: reviewOf(3000) }, { rounds: 5 });
goal("review of 300 files, seconds", few / 1000, 3);
goal("review of 3,000 files, as a multiple of 300", many / few, 12, `${(many / 1000).toFixed(2)} s`);
goal("peak memory of those reviews, MB", process.resourceUsage().maxRSS / 1024, 400);
