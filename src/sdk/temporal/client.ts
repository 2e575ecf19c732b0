import { randomUUID } from "node:crypto";
import type { Client, WorkflowHandle } from "@temporalio/client";
import * as z from "zod";
import { checkOptions } from "../check.js";
import type { BatchResult } from "../core/results.js";
import { type BatchOptions, batchOptions, checkTasks, type RepositoryTask } from "./batch.js";
import { refuseKeys } from "./keys.js";
import { type BatchEnd, type InParts, resultsQuery, tasksSignal } from "./messages.js";
import { allCompleted, isLeftOut } from "./results.js";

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
  options: BatchOptions & { taskQueue: string; workflowId?: string | undefined },
): Promise<WorkflowHandle> {
  const { taskQueue, workflowId, ...batch } = checkOptions(startOptions, options, "startBatch");
  const parts = checkTasks(tasks, batch);
  refuseKeys([parts, batch], "The batch");
  const start = (...args: unknown[]) => client.workflow.start("spawnBatch", { taskQueue, workflowId, args });
  if (parts.length === 1) return start(parts[0], batch);
  const handle = await start([], batch, { kind: "in parts", count: parts.length } satisfies InParts);
  for (const [index, part] of parts.entries()) await handle.signal(tasksSignal, index, part);
  return handle;
}

/** Waits for a batch, and returns its results whole, even when one payload cannot hold them. */
export async function readBatch<T = undefined>(handle: WorkflowHandle): Promise<BatchResult<T>> {
  const { status, results, usage, parts = [] }: BatchEnd = await handle.result();
  for (const [index, result] of results.entries()) {
    if (!isLeftOut(result)) continue;
    const whole = await handle.query(resultsQuery, index);
    results.splice(index, whole.length, ...whole);
  }
  for (const { workflowId, tasks } of parts) {
    const [part, offset] = [handle.client.getHandle(workflowId), results.length];
    while (results.length < offset + tasks)
      results.push(...(await part.query(resultsQuery, results.length - offset)));
  }
  return { status: allCompleted(results) ? "completed" : status, results, usage } as BatchResult<T>;
}
