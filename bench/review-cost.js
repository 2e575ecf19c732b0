// A review's time as its change grows, and what a later push asks of the model. The model is scripted.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { review } from "../dist/review.js";
import { scriptedModel } from "../dist/testing.js";
import { goal, inTurns } from "./measure.js";

const scratch = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

const IDENTITY = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"];
const submit = (input) => ({ calls: [{ tool: "submit_result", input }] });
const repeated = (count, write) => Array.from({ length: count }, (_, n) => write(n)).join("");
const constants = (count) => repeated(count, (n) => `export const LIMIT_${n} = ${n};\n`);

/** Returns a function that commits files, and gives the options for a review of all since `base`. */
function projectWith(base) {
  const cwd = mkdtempSync(join(scratch, "project-"));
  const git = (...args) => execFileSync("git", [...IDENTITY, ...args], { cwd });
  const commit = (files) => {
    for (const [path, text] of Object.entries(files)) writeFileSync(join(cwd, path), text);
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message", "Work");
    return { cwd, base: "start", head: "HEAD", persist: false, home: join(scratch, "home") };
  };
  git("init", "--quiet");
  commit(base);
  git("tag", "start");
  return commit;
}

function reviewOf(base, count) {
  const options = projectWith(base(count))({ "limits.js": constants(count) });
  return async () => {
    const { status, reviewed } = await review({
      ...options,
      model: scriptedModel(() => submit({ findings: [] })),
    });
    assert.deepEqual([status, reviewed], ["completed", ["limits.js"]]);
  };
}

/** A bundle holds every name of the change, so it grows with it. */
const BESIDE = {
  alone: () => ({}),
  "beside a bundle": (count) => ({
    "app.js": repeated(count * 5, (n) => `var a${n} = f(LIMIT_${n % count});\n`),
  }),
  "beside a bundle of one line": (count) => ({
    "app.js": repeated(count * 5, (n) => `f(LIMIT_${n % count});`),
  }),
};
for (const [name, base] of Object.entries(BESIDE)) {
  const { few, many } = await inTurns(
    { few: reviewOf(base, 1000), many: reviewOf(base, 10_000) },
    { rounds: 3 },
  );
  goal(
    `review of 10,000 constants ${name}, as a multiple of 1,000`,
    many / few,
    12,
    `${(many / 1000).toFixed(2)} s`,
  );
}

const findings = [0, 1, 2].map((n) => {
  const quote = `export const LIMIT_${n} = ${n};`;
  return {
    path: "limits.js",
    line: n + 1,
    quote,
    severity: "major",
    title: `Too low: ${n}`,
    body: "Always.",
  };
});
const verdicts = findings.map((_, index) => ({
  claim: index + 1,
  verdict: "confirmed",
  evidence: "Read it.",
}));
const model = scriptedModel(({ subagent: { agent, task } }) =>
  submit(
    agent === "verifier" ? { verdicts } : { findings: task.includes('### "limits.js"') ? findings : [] },
  ),
);
const verifierRequests = () =>
  model.requests.splice(0).filter(({ subagent }) => subagent.agent === "verifier").length;
const commit = projectWith({});
const previous = await review({ ...commit({ "limits.js": constants(3) }), model });
goal("requests of verifiers for three findings", verifierRequests(), 1);
const next = await review({
  ...commit({ "README.md": "Limits.\n", "other.js": "run();\n" }),
  model,
  previous,
});
assert.deepEqual([next.reviewed.length, next.findings.length], [2, 3]);
goal("requests of verifiers after a push that touches no finding's code", verifierRequests(), 0);
