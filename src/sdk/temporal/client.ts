import { randomUUID } from "node:crypto";
import type { Client, WorkflowHandle } from "@temporalio/client";
import { z } from "zod";
import { checkOptions } from "../check.js";
import { MinoError } from "../core/errors.js";
import type { BatchResult } from "../core/results.js";
import { type BatchOptions, batchOptions, checkTasks, type RepositoryTask } from "./batch.js";
import { keyIn } from "./keys.js";
import { allCompleted, isLeftOut, RESULTS_QUERY, type Result } from "./results.js";

const startOptions = batchOptions.extend({
  taskQueue: z.string().min(1),
  workflowId: z
    .string()
    .min(1)
    .default(() => `mino-${randomUUID()}`),
});

/** Starts the workflow. It checks the batch first, so that nothing refused enters Temporal's history. */
export async function startBatch(
  client: Client,
  tasks: readonly RepositoryTask[],
  options: BatchOptions & { taskQueue: string; workflowId?: string },
): Promise<WorkflowHandle> {
  const { taskQueue, workflowId, ...batch } = checkOptions(startOptions, options, "startBatch");
  const args = [checkTasks(tasks, batch), batch];
  const key = keyIn(args, [process.env]);
  if (key) {
    const message = `The batch holds the value of ${key}, which would stay in Temporal's history. Give it to the workers.`;
    throw new MinoError("invalid_input", message);
  }
  return client.workflow.start("spawnBatch", { taskQueue, workflowId, args });
}

/** Waits for a batch, and returns its results whole, even when one payload cannot hold them. */
export async function readBatch<T = undefined>(handle: WorkflowHandle): Promise<BatchResult<T>> {
  const { status, results, usage }: BatchResult<unknown> = await handle.result();
  for (const [index, result] of results.entries()) {
    if (!isLeftOut(result)) continue;
    const whole = await handle.query<Result[], [number]>(RESULTS_QUERY, index);
    results.splice(index, whole.length, ...whole);
  }
  return { status: allCompleted(results) ? "completed" : status, results, usage } as BatchResult<T>;
}
