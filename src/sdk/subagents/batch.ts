import type { z } from "zod";
import type { AnswerCheck } from "../agent/answer.js";
import { Meter } from "../agent/meter.js";
import type { Scope } from "../agent/turn.js";
import type { BatchResult, TaskResult } from "../core/results.js";
import type { Job } from "./jobs.js";
import { runJob } from "./subagent.js";
import type { Team } from "./team.js";

interface BatchOptions<T> {
  output?: z.ZodType<T>;
  checkAnswer?: AnswerCheck<T>;
  onResult?(result: TaskResult<T>, index: number): void;
}

/** Rejects only when a log cannot be written. */
export async function runBatch<T>(
  team: Team,
  jobs: readonly Job[],
  parent: Scope,
  options: BatchOptions<T> = {},
): Promise<BatchResult<T>> {
  const scope = { ...parent, meter: new Meter(parent.meter) };
  const results = new Array<TaskResult<T>>(jobs.length);
  // A few workers share one iterator, so a waiting job costs nothing and a long batch starves no other.
  const waiting = jobs.entries();
  const worker = async () => {
    for (const [index, job] of waiting) {
      const result = await runJob(team, job, scope, options.output, options.checkAnswer);
      results[index] = result;
      options.onResult?.(result, index);
    }
  };
  await Promise.all(Array.from({ length: Math.min(jobs.length, team.limits.concurrentSubagents) }, worker));
  team.store.failed.throwIfAborted();

  const completed = results.every(({ status }) => status === "completed");
  const status = completed ? "completed" : scope.signal.aborted ? "cancelled" : "failed";
  return { status, results, usage: scope.meter.usage };
}
