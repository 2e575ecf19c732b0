import type { Context } from "@temporalio/activity";
import { abortable } from "../../util/abort.js";
import { MinoError } from "../core/errors.js";
import type { Model } from "../core/model.js";
import { addUsage, NO_USAGE } from "../core/usage.js";
import type { Budget } from "./batch.js";
import { PARTS_QUERY, SPENT_QUERY } from "./messages.js";
import { queryEach } from "./query.js";

/** A spent budget stays spent, so the further tasks of that workflow run need no queries. */
let lastSpent: { runId: string; error: MinoError } | undefined;

/**
 * Throws `budget_spent` if a task must not start. The worker asks, because the workflow queues all its tasks
 * at once, and does not learn when one starts.
 */
export async function checkBudget(budget: Budget, context: Context): Promise<void> {
  const { workflowId = "", runId = "" } = context.info.workflowExecution ?? {};
  if (lastSpent?.runId === runId) throw lastSpent.error;
  const usage = await abortable(spentBy(workflowId, context), context.cancellationSignal);
  const { tokens = Infinity, cost = Infinity } = budget;
  const isOverTokens = usage.inputTokens + usage.outputTokens >= tokens;
  if (!isOverTokens && (usage.cost ?? 0) < cost) return;
  const amount = isOverTokens ? `${tokens} tokens` : `$${cost}`;
  const message = `The batch's budget of ${amount} is spent, so this task did not start. Run it in a new batch.`;
  lastSpent = { runId, error: new MinoError("budget_spent", message) };
  throw lastSpent.error;
}

async function spentBy(workflowId: string, { client: { workflow } }: Context) {
  const parts = (await queryEach(workflow, [workflowId], PARTS_QUERY)).flat();
  const usages = await queryEach(workflow, parts.length > 0 ? parts : [workflowId], SPENT_QUERY);
  return usages.reduce(addUsage, NO_USAGE);
}

/** A budget in dollars would never run out for a model with no price. */
export function requirePrices({ cost }: Budget, models: readonly Model[]): void {
  const unpriced = cost !== undefined && models.find(({ price }) => !price);
  if (!unpriced) return;
  const message = `budget.cost needs a price, and this worker knows none for ${unpriced.name}. Give the model a price, or use budget.tokens.`;
  throw new MinoError("invalid_options", message);
}
