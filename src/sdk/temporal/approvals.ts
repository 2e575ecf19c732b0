import type { WorkflowHandle } from "@temporalio/client";
import { checkInput } from "../check.js";
import { MinoError } from "../core/errors.js";
import type { Answer, PendingCall } from "../permissions/request.js";
import { answer as answerSchema } from "./batch.js";
import { refuseKeys } from "./keys.js";
import { ANSWER_UPDATE, CALLS_QUERY, notPending, PARTS_QUERY, WAITING_QUERY } from "./messages.js";
import { isNotFound, queryEach } from "./query.js";

/** Lists the calls of a batch that wait for an answer, in the order of their tasks. */
export async function listPendingCalls(
  handle: WorkflowHandle,
): Promise<(PendingCall & { taskIndex: number })[]> {
  const parts = await handle.query<string[]>(PARTS_QUERY);
  const waiting = await queryEach(
    handle.client,
    parts.length > 0 ? parts : [handle.workflowId],
    WAITING_QUERY,
  );
  const calls = await queryEach(handle.client, waiting.flat(), CALLS_QUERY);
  return calls.flat().sort((a, b) => a.taskIndex - b.taskIndex);
}

/** Answers a call that `listPendingCalls` gave. Rejects with `invalid_input` if it is not pending. */
export async function answerPendingCall(
  handle: WorkflowHandle,
  id: string,
  answer: Exclude<Answer, undefined | { defer: true }>,
): Promise<void> {
  const checked = checkInput(answerSchema, answer, "answer");
  refuseKeys(checked, "The answer");
  // A call's id begins with the id of the workflow that it waits in, and that with its batch's.
  const workflowId = String(id).replace(/\/[^/]*$/, "");
  if (!workflowId.startsWith(`${handle.workflowId}/`)) throw new MinoError("invalid_input", notPending(id));
  try {
    await handle.client.getHandle(workflowId).executeUpdate(ANSWER_UPDATE, { args: [id, checked] });
  } catch (error) {
    if (isNotFound(error)) throw new MinoError("invalid_input", notPending(id));
    const { type, message } = Object(Object(error).cause);
    throw type === "invalid_input" ? new MinoError(type, message) : error;
  }
}
