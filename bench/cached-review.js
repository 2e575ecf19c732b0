// What prompt caching saves on a review of 40 KB, with three reviewers and six findings. The model is
// scripted, and a loopback service bills it as each vendor's cache does.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { openaiModel } from "../dist/index.js";
import { review } from "../dist/review.js";
import { startModelService } from "../test/support/model-service.js";
import { goal } from "./measure.js";

const REVIEWERS = ["reviewer", "security-reviewer", "tests-reviewer"];
/** Each task reads a file this many times, and then answers. */
const READS = 5;

const cwd = mkdtempSync(join(tmpdir(), "mino-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true, force: true }));
const git = (...args) =>
  execFileSync("git", ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", ...args], { cwd });
const lineOf = (file, line) => `export const value${line} = compute(${file}, ${line});`;
git("init", "--quiet");
git("commit", "--quiet", "--allow-empty", "--message", "Start");
for (let file = 0; file < 20; file++) {
  writeFileSync(
    join(cwd, `file${file}.js`),
    Array.from({ length: 53 }, (_, line) => `${lineOf(file, line)}\n`).join(""),
  );
}
git("add", "--all");
git("commit", "--quiet", "--message", "Change");

const roleOf = ({ messages }) => /Subagent role "(.+?)"/.exec(messages.map(({ text }) => text).join())[1];
const resultsIn = ({ messages }) => messages.filter(({ role }) => role === "tool").length;

function answer(request, reads) {
  const call = (tool, input) => ({ calls: [{ tool, input }] });
  const [role, done] = [roleOf(request), resultsIn(request)];
  if (done < reads) return call("read_file", { path: `file${done}.js`, limit: 30 });
  if (role === "explorer") return "Nothing calls it.";
  if (role === "verifier") return call("submit_result", { evidence: "Traced it.", verdict: "confirmed" });
  const findings = [0, 1]
    .map((n) => 2 * REVIEWERS.indexOf(role) + n)
    .map((file) => {
      return {
        path: `file${file}.js`,
        line: 1,
        quote: lineOf(file, 0),
        severity: "major",
        title: "It fails",
        body: "Always.",
      };
    });
  return call("submit_result", { findings });
}

/** The cost as a share of that with no cache, and how many reviewers did not find the diff in it. */
async function measure(options, reads) {
  const service = await startModelService((request) => answer(request, reads), { cache: true });
  const model = openaiModel({ ...options, baseURL: service.url, apiKey: "made-up" });
  const agents = REVIEWERS.slice(1).map((name) => ({
    name,
    description: "Reviews.",
    prompt: `You are the ${name}.`,
  }));
  const { findings, usage } = await review({
    cwd,
    model,
    agents,
    base: "HEAD~",
    head: "HEAD",
    persist: false,
  });
  await service.close();
  assert.equal(findings.length, 6);
  const firsts = service.requests.filter(
    (request) => REVIEWERS.includes(roleOf(request)) && resultsIn(request) === 0,
  );
  const uncached = (usage.inputTokens * model.price.input + usage.outputTokens * model.price.output) / 1e6;
  return {
    share: usage.cost / uncached,
    paidInFull: firsts.filter(({ usage }) => usage.cachedTokens < 10_000).length,
  };
}

for (const options of [
  { model: "claude-sonnet-5-5", api: "anthropic" },
  { model: "gpt-5.6", api: "responses" },
]) {
  const [{ share, paidInFull }, atOnce] = [await measure(options, READS), await measure(options, 0)];
  goal(`${options.model}: reviewers that pay in full for the diff`, paidInFull, 1);
  goal(
    `${options.model}: cost ÷ uncached cost`,
    share,
    0.3,
    `${atOnce.share.toFixed(2)} if every task answers at once`,
  );
}
