import type { Runtime, Scope } from "../agent/agent.js";
import type { AnswerOptions } from "../agent/answer.js";
import { Meter } from "../agent/meter.js";
import type { BatchResult, TaskResult } from "../core/results.js";
import type { Job } from "./jobs.js";
import { runJob } from "./subagent.js";

interface BatchOptions<T> extends AnswerOptions<T> {
  onResult?(result: TaskResult<T>, index: number): void;
}

/** Runs the jobs as subagents. A failed job is a status: this rejects only if a log cannot be written. */
export async function runBatch<T>(
  runtime: Runtime,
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
      const result = await runJob(runtime, job, scope, options);
      results[index] = result;
      options.onResult?.(result, index);
    }
  };
  await Promise.all(
    Array.from({ length: Math.min(jobs.length, runtime.limits.concurrentSubagents) }, worker),
  );
  await runtime.logs.main.written();

  const completed = results.every(({ status }) => status === "completed");
  const status = completed ? "completed" : scope.signal.aborted ? "cancelled" : "failed";
  return { status, results, usage: scope.meter.usage };
}
