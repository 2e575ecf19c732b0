import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { checkSandbox, createBudget } from "mino-sdk";
import { explain, interruption, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { note, withTimer } from "../output/progress.js";
import { isLive, oneLine, print, toJson } from "../output/terminal.js";
import { modelOptions, reviewLimits } from "../settings/options.js";
import { type Case, loadCases } from "./cases.js";
import { toJunit } from "./junit.js";
import { type CaseResult, type RunOutcome, spent } from "./results.js";
import { runLive, runReplay } from "./run-agent.js";
import { runReview } from "./run-review.js";
import { toReport } from "./score.js";
import { inScratch, makeOutFolder, type Scratch } from "./scratch.js";
import { stageCommit, stageFiles } from "./stage.js";
import { reportTables } from "./table.js";

interface EvalFlags extends Flags {
  live?: boolean;
  runs?: number;
  filter?: string;
  out?: string;
}

/** Is the function that runs a case once, or the reason why the case is skipped. */
type Runner = ((scratch: Scratch) => Promise<RunOutcome>) | string;

/** Runs the cases one at a time. After an interruption, the runs that had ended are still reported. */
export async function evaluate(path: string, flags: EvalFlags): Promise<void> {
  const { live, out } = flags;
  const cases = await loadCases(path, flags);
  const { model, runnerFor } = live ? await liveMode(flags) : replayMode(flags);
  const jobs = cases.map((test) => ({ ...test, runner: runnerFor(test) }));
  const runnable = jobs.filter(({ runner }) => typeof runner !== "string");
  if (runnable.length === 0)
    throw usageError(
      `No case in ${path} can run: ${[...new Set(jobs.map(({ runner }) => runner))].join("; ")}.`,
    );
  if (out) makeOutFolder(out, "logs");
  const sandbox = await checkSandbox();
  if (!sandbox.available)
    note(`Commands ${live ? "are refused" : "run unconfined"}. ${sandbox.reason}`, "yellow");

  const signal = interruption();
  const results: CaseResult[] = [];
  for (const job of jobs)
    results.push(await runCase(job, `${runnable.indexOf(job) + 1}/${runnable.length}`, flags, signal));
  const report = toReport(results, model, signal.aborted);
  print(reportTables(report));
  if (out) {
    await writeFile(join(out, "report.json"), `${toJson(report, 2)}\n`);
    await writeFile(join(out, "junit.xml"), toJunit(report));
  }
  if (results.some(({ status }) => status === "failed")) process.exitCode ??= 1;
}

async function liveMode(flags: EvalFlags) {
  const options = await modelOptions(flags);
  const { tokens, cost } = options.limits;
  const service = { ...options, budget: createBudget({ tokens, cost }) };
  const reviewService = { ...service, limits: reviewLimits(options.limits, flags) };
  const runnerFor = ({ content }: Case): Runner => {
    if (!("defects" in content))
      return content.live ? (scratch) => runLive(content, scratch, service) : "replay only";
    return async (scratch) => {
      const { cwd } = scratch;
      const staging =
        "commit" in content ? stageCommit(content, cwd, flags) : stageFiles(content, cwd, flags);
      const outcome = await runReview(await staging, content.defects, scratch, reviewService);
      return "commit" in content && content.reverse ? { ...outcome, reversed: true } : outcome;
    };
  };
  return { model: options.model.name, runnerFor };
}

/** In a replay, each case's own script stands in for the model. */
function replayMode(flags: EvalFlags) {
  // Without this error, a replay's passes might be credited to the model that a flag names.
  if (flags.model || flags.baseUrl)
    throw usageError("A replay asks no model. Add --live, or leave out --model and --base-url.");
  const runnerFor = ({ content }: Case): Runner => {
    if ("defects" in content) return "reviews need --live";
    return content.model ? (scratch) => runReplay(content, scratch, flags) : "no script, so --live is needed";
  };
  return { model: undefined, runnerFor };
}

async function runCase(
  { name, file, content, runner }: Case & { runner: Runner },
  position: string,
  { live, out, timeout: seconds = 600, runs: times = content.runs ?? (live ? 3 : 1) }: EvalFlags,
  signal: AbortSignal,
): Promise<CaseResult> {
  const runs: CaseResult["runs"] = [];
  if (typeof runner === "string") return { name, file, status: "skipped", reason: runner, runs };
  for (let number = 1; number <= times && !signal.aborted; number++) {
    const label = `[${position}] ${oneLine(name)}${times > 1 ? `, run ${number}/${times}` : ""}`;
    const logs = out && `logs/${name}/run-${number}`;
    const start = performance.now();
    const outcome = await withTimer(label, () =>
      inScratch({ seconds, signal, logs: logs && join(out, logs) }, runner),
    ).catch((error): RunOutcome => ({ failures: [explain(error)], usage: spent([]) }));
    if (signal.aborted) break;
    const passed = outcome.failures.length === 0;
    // A CI log has no status line, so it gets a line for each run.
    if (!isLive(process.stderr)) note(`${label}: ${passed ? "passed" : "failed"}`);
    runs.push({ passed, seconds: Math.round(performance.now() - start) / 1000, ...outcome, logs });
  }
  if (runs.length === 0) return { name, file, status: "skipped", reason: "interrupted", runs };
  return { name, file, status: runs.every((run) => run.passed) ? "passed" : "failed", runs };
}
