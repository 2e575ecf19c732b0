import { join } from "node:path";
import { explain } from "../exit.js";
import { note, withStatus } from "../progress.js";
import { isLive, oneLine } from "../terminal.js";
import { secondsSince } from "../words.js";
import type { Case } from "./cases.js";
import { type CaseResult, type Outcome, type Run, spent } from "./results.js";
import { inScratch, type Scratch } from "./scratch.js";

type Work = (scratch: Scratch) => Promise<Outcome>;

export interface Job extends Case {
  /** What one run of this case does, or why there is none. */
  work: Work | string;
}

interface Plan {
  /** Beats a case's own `runs`, which beats `usualRuns`. */
  runs?: number;
  usualRuns: number;
  seconds: number;
  out?: string;
  signal: AbortSignal;
}

/** One run at a time. An interruption keeps the runs that had ended. */
export async function runSuite(jobs: readonly Job[], plan: Plan): Promise<CaseResult[]> {
  const results: CaseResult[] = [];
  const total = jobs.filter(({ work }) => typeof work !== "string").length;
  let position = 0;
  for (const { work, ...test } of jobs) {
    if (typeof work === "string") results.push(skipped(test, work));
    else results.push(resultOf(test, await repeat(test, work, plan, `${++position}/${total}`)));
  }
  return results;
}

function skipped({ name, file }: Case, reason: string): CaseResult {
  return { name, file, status: "skipped", reason, runs: [] };
}

function resultOf(test: Case, runs: Run[]): CaseResult {
  if (runs.length === 0) return skipped(test, "interrupted");
  return {
    name: test.name,
    file: test.file,
    status: runs.every((run) => run.passed) ? "passed" : "failed",
    runs,
  };
}

async function repeat({ name, content }: Case, work: Work, plan: Plan, position: string): Promise<Run[]> {
  const times = plan.runs ?? content.runs ?? plan.usualRuns;
  const runs: Run[] = [];
  for (let number = 1; number <= times && !plan.signal.aborted; number++) {
    const label = `[${position}] ${oneLine(name)}${times > 1 ? `, run ${number}/${times}` : ""}`;
    const run = await runOnce(work, plan, label, `logs/${name}/run-${number}`);
    if (plan.signal.aborted) break;
    // A terminal has had the status line; a CI log needs its own sign of life.
    if (!isLive(process.stderr)) note(`${label}: ${run.passed ? "passed" : "failed"}`);
    runs.push(run);
  }
  return runs;
}

async function runOnce(
  work: Work,
  { seconds, signal, out }: Plan,
  label: string,
  logs: string,
): Promise<Run> {
  const start = performance.now();
  const outcome = await withStatus(
    () => `${label} · ${secondsSince(start, 0)}`,
    () => inScratch({ seconds, signal, logs: out && join(out, logs) }, work),
  ).catch((error): Outcome => ({ failures: [explain(error)], usage: spent([]) }));
  return {
    passed: outcome.failures.length === 0,
    seconds: Math.round(performance.now() - start) / 1000,
    ...outcome,
    ...(out && { logs }),
  };
}
