import {
  ActivityCancellationType,
  ActivityFailure,
  ApplicationFailure,
  CancellationScope,
  defineQuery,
  scheduleActivity,
  setHandler,
  TimeoutFailure,
} from "@temporalio/workflow";
import { messageOf } from "../../../util/errors.js";
import { ellipsize } from "../../../util/text.js";
import { checkOptions } from "../../check.js";
import { MinoError } from "../../core/errors.js";
import type { BatchResult } from "../../core/results.js";
import { addUsage, NO_USAGE, type Usage } from "../../core/usage.js";
import {
  type Assignment,
  type BatchOptions,
  batchOptions,
  checkTasks,
  type RepositoryTask,
} from "../batch.js";
import {
  allCompleted,
  CANCELLED,
  failure,
  page,
  RESULTS_QUERY,
  type Result,
  withinPayload,
} from "../results.js";

/** How many tasks are in each state, and the tokens of those that have ended. */
export interface Progress {
  /** Waiting or running. */
  pending: number;
  completed: number;
  failed: number;
  cancelled: number;
  usage: Usage;
}

export const progress = defineQuery<Progress>("progress");

/** This workflow runs each task as one activity. A failed task is a status, and so is a cancelled batch. */
export async function spawnBatch(
  tasks: readonly RepositoryTask[],
  options: BatchOptions = {},
): Promise<BatchResult<unknown>> {
  const batch = checkBatch(tasks, options);
  const total = batch.tasks.length;
  const state: Progress = { pending: total, completed: 0, failed: 0, cancelled: 0, usage: NO_USAGE };
  setHandler(progress, () => state);

  const whole = await Promise.all(
    batch.tasks.map(async (task, index) => {
      const result = await runTask({ ...task, output: batch.output, total }, index, batch);
      state.pending--;
      state[result.status]++;
      state.usage = addUsage(state.usage, result.usage);
      return result;
    }),
  );
  setHandler(defineQuery<Result[], [number]>(RESULTS_QUERY), (start) => page(whole, start));
  const results = withinPayload(whole);
  const status = allCompleted(results) ? "completed" : isCancelled() ? "cancelled" : "failed";
  return { status, results, usage: state.usage };
}

function checkBatch(tasks: unknown, options: unknown) {
  try {
    const settings = checkOptions(batchOptions, options, "spawnBatch");
    return { ...settings, tasks: checkTasks(tasks, settings) };
  } catch (error) {
    // Temporal takes any other error for a bug, and waits for a mended worker.
    throw error instanceof MinoError ? ApplicationFailure.nonRetryable(error.message, error.code) : error;
  }
}

type Timing = Required<Omit<BatchOptions, "output">>;

function runTask(assignment: Assignment, index: number, timing: Timing): Promise<Result> {
  return scheduleActivity<Result>("runMinoTask", [assignment], {
    activityId: `task-${index + 1}`,
    startToCloseTimeout: timing.timeoutSeconds * 1000,
    heartbeatTimeout: timing.heartbeatSeconds * 1000,
    retry: { maximumAttempts: timing.attempts, initialInterval: "5s", backoffCoefficient: 4 },
    // The batch ends only when its commands have stopped and its checkouts are gone.
    cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  }).catch((error) => unanswered(assignment, error instanceof ActivityFailure ? error.cause : error, timing));
}

/** Makes the result of a task for which no worker gave one. */
function unanswered({ agent }: Assignment, cause: unknown, timing: Timing): Result {
  if (isCancelled()) return failure({ agent }, "cancelled", CANCELLED);
  const timeout = cause instanceof TimeoutFailure ? cause.timeoutType : undefined;
  if (timeout === "START_TO_CLOSE") {
    const message = `Its last attempt took over ${timing.timeoutSeconds} s. Raise timeoutSeconds.`;
    return failure({ agent }, "limit_reached", message);
  }
  const reason = timeout
    ? `It was silent for ${timing.heartbeatSeconds} s.`
    : ellipsize(messageOf(cause), 200);
  return failure({ agent }, "agent_unavailable", `The last worker gave no result: see its log. ${reason}`);
}

const isCancelled = () => CancellationScope.current().consideredCancelled;
