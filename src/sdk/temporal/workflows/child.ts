import { startChild, uuid4, workflowInfo } from "@temporalio/workflow";
import type { RepositoryTask, Settings } from "../batch.js";
import type { WorkflowVariant } from "../messages.js";

/** A child's id begins with its batch's. The random end tells it from those of an earlier batch with that id. */
export const childId = (name: string) => `${workflowInfo().workflowId}/${name}-${uuid4().slice(0, 8)}`;

/** Starts a workflow of this one's type, under whatever name the worker exports it. */
export function startChildVariant<T>(
  workflowId: string,
  tasks: RepositoryTask[],
  settings: Settings,
  variant: WorkflowVariant,
) {
  return startChild<(...args: unknown[]) => Promise<T>>(workflowInfo().workflowType, {
    workflowId,
    args: [tasks, settings, variant],
  });
}
