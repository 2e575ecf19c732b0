// An activity is a function that Temporal has a worker run. Mino has one, which makes an attempt at one task.
import { ApplicationFailure, Context } from "@temporalio/activity";
import { matcher } from "../../util/globs.js";
import { ellipsize } from "../../util/text.js";
import { checkOptions, describeIssues } from "../check.js";
import type { SessionEvent } from "../core/events.js";
import { addUsage, NO_USAGE, type Usage } from "../core/usage.js";
import { globs } from "../permissions/policies.js";
import { sessionOptions } from "../session/options.js";
import type { SessionOptions } from "../session/types.js";
import { startingIn } from "../tools/mcp/config.js";
import { isSecureRemote } from "./address.js";
import { runAttempt } from "./attempt.js";
import { type Assignment, assignment } from "./batch.js";
import { withoutKeys } from "./keys.js";
import { failure, isTransient, type Result, withinShare } from "./results.js";

export interface ActivityOptions
  extends Omit<SessionOptions, "cwd" | "id" | "resume" | "fork" | "background" | "budget" | "approveHost"> {
  /** Globs of the repositories that a task may name. Default: any over https or ssh. */
  repositories?: readonly string[] | undefined;
}

const activityOptions = sessionOptions
  .omit({ cwd: true, id: true, resume: true, fork: true, background: true, budget: true, approveHost: true })
  .extend({ repositories: globs.optional() });

/** Frequent heartbeats cost little, since Temporal sends on only as many as the batch's time-out needs. */
const HEARTBEAT_MS = 500;

/** Makes the `activities` of a Temporal worker. Each task gets an agent with these options. */
export function createActivities(options: ActivityOptions = {}): object {
  const { repositories, ...checked } = checkOptions(activityOptions, options, "createActivities");
  const mcpServers = startingIn(".", checked.mcpServers);
  const taskOptions = { ...checked, mcpServers, background: false, checkpoints: false };
  const allows = repositories ? matcher(repositories) : isSecureRemote;

  async function runMinoTask(input: unknown): Promise<Result> {
    const { data: task, error } = assignment.safeParse(input);
    if (error)
      throw ApplicationFailure.nonRetryable(`Invalid task. ${describeIssues(error)}`, "invalid_input");
    if (!allows(task.repository)) {
      const message = `This worker may not fetch ${task.repository}. Add it to the option repositories.`;
      return failure({ agent: task.agent }, "invalid_input", message);
    }
    const context = Context.current();
    // If the last attempt gives no result, the workflow takes the task's usage from its heartbeats.
    const usedEarlier: Usage = context.info.heartbeatDetails ?? NO_USAGE;
    let used = usedEarlier;
    const onEvent = (event: SessionEvent) => {
      if (event.type === "usage") used = addUsage(used, event.usage);
      return checked.onEvent(event);
    };
    const beating = setInterval(() => context.heartbeat(used), HEARTBEAT_MS);
    const attempt = await runAttempt(task, { ...taskOptions, onEvent }, context, usedEarlier).finally(() => {
      clearInterval(beating);
      context.heartbeat(used);
    });
    // With a store, the task's log says what all its attempts have used.
    const result = checked.store && checked.persist ? attempt : { ...attempt, usage: used };
    return finalOrRetry(withoutKeys(result, checked.sandbox.env), task, context);
  }

  return { runMinoTask };
}

/** Returns a result that is final, and throws to have Temporal try again. */
function finalOrRetry(result: Result, task: Assignment, { info, cancellationDetails }: Context): Result {
  if (result.status === "cancelled" && !cancellationDetails?.cancelRequested) {
    throw ApplicationFailure.retryable("It shut down, or ran out of time.", "cancelled");
  }
  const isLast = info.attempt === info.retryPolicy?.maximumAttempts;
  if (result.status === "failed" && isTransient(result.error.code) && !isLast) {
    throw ApplicationFailure.retryable(ellipsize(result.error.message, 1000), result.error.code);
  }
  return withinShare(result, task);
}
