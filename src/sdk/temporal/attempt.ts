// An attempt is one worker's try at one task. Temporal makes another if the worker dies or the model fails.
import type { Context } from "@temporalio/activity";
import type { ErrorCode } from "../core/codes.js";
import { describeError, MinoError, stopped } from "../core/errors.js";
import type { Usage } from "../core/usage.js";
import { type CheckedOptions, findPrices, refuseConflicts } from "../session/options.js";
import { progressOf, waitsForApproval } from "../subagents/result.js";
import type { Assignment } from "./batch.js";
import { LedgerBudget } from "./budget.js";
import { runInCheckout } from "./in-checkout.js";
import { failure, type Result, type Waiting } from "./results.js";
import { openTaskLog, type TaskLog } from "./task-log.js";

const LOG_MISSING =
  "This worker cannot find the log of a task that has waited. Give all workers the same store.";

/**
 * Runs a task, or what its log shows to be left of it. Never rejects: a failure is the result's status.
 * `reported` is what the heartbeats of earlier attempts said that they had used.
 */
export async function runAttempt(task: Assignment, given: CheckedOptions, context: Context, reported: Usage) {
  const signal = context.cancellationSignal;
  const budget = task.budget && new LedgerBudget(task.budget, context);
  const options = { ...given, budget };

  function failed(error: unknown): Result {
    const { code, message } = describeError(signal.aborted ? stopped(signal) : error);
    return failure({ agent: task.agent }, code, message);
  }

  async function run(log: TaskLog): Promise<Result> {
    const { state, logKey } = log;
    // A task that has waited must not begin again, since its approved calls would run twice.
    if (task.resume && !state.header) throw new MinoError("session_not_found", LOG_MISSING);
    const stop = state.whyStopped(task);
    if (stop)
      return {
        ...failed(new MinoError(stop.code as ErrorCode, stop.message)),
        ...progressOf(null, state.turn),
      };
    if (!state.header) await budget?.check(signal);
    return runInCheckout(task, options, { ...log, signal, usedEarlier: logKey ? state.usage : reported });
  }

  try {
    await findPrices(options);
    refuseConflicts(options);
    const log = await openTaskLog(task, options, context);
    const result = await run(log).catch(failed);
    await log.logs.close({ discard: !log.logKey && !log.state.header });
    return withAllAttempts(result, log);
  } catch (error) {
    return failed(error);
  }
}

/** Takes the counts and the patch from the log, which covers every attempt if the workers share it. */
function withAllAttempts(result: Result, { logs, state, logKey }: TaskLog): Result | Waiting {
  if (!state.header) return result;
  const { requests, toolCalls, usage } = state;
  const patch = logKey ? state.diffs.join("") : result.patch;
  const whole = { ...result, sessionId: logs.id, requests, toolCalls, usage, patch };
  return logKey && waitsForApproval(result) ? { ...whole, logKey, pending: state.pendingCalls } : whole;
}
