import { CancellationScope, defineQuery } from "@temporalio/workflow";
import type { BatchResult } from "../../core/results.js";
import { NO_USAGE, type Usage } from "../../core/usage.js";

/** How many tasks are in each state, and the tokens of those that have ended. */
export interface Progress {
  /** Running, or waiting for a worker or an approval. */
  pending: number;
  completed: number;
  failed: number;
  cancelled: number;
  usage: Usage;
}

/** Pass this to a batch's `handle.query`. */
export const progress = defineQuery<Progress>("progress");

export function allPending(pending: number): Progress {
  return { pending, completed: 0, failed: 0, cancelled: 0, usage: NO_USAGE };
}

export const isCancelled = () => CancellationScope.current().consideredCancelled;

export function batchStatus(allCompleted: boolean): BatchResult["status"] {
  return allCompleted ? "completed" : isCancelled() ? "cancelled" : "failed";
}
