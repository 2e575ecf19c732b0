import type { ErrorCode } from "../core/codes.js";
import type { TaskResult } from "../core/results.js";
import { NO_USAGE } from "../core/usage.js";
import { bytesOf, HISTORY_LIMIT, PAYLOAD_BYTES, PAYLOAD_LIMIT, resultBytes } from "./limits.js";

export type Result = TaskResult<unknown>;

export const CANCELLED = "Cancelled before it finished.";

/** Makes a result that holds only an error and the counts of what was `done`. */
export function failure(done: Partial<Result>, code: ErrorCode, message: string): Result {
  const { agent = null, sessionId = null, requests = 0, toolCalls = 0, usage = NO_USAGE } = done;
  const status = code === "cancelled" ? code : "failed";
  const error = { code, message };
  return { agent, sessionId, text: "", requests, toolCalls, usage, missingTools: [], status, error };
}

/** Replaces a result by a failure if it is larger than the share of one task among `total`. */
export function withinShare(result: Result, total: number): Result {
  const [bytes, share] = [bytesOf(result), resultBytes(total)];
  if (bytes <= share) return result;
  const reason =
    share === PAYLOAD_BYTES
      ? `${PAYLOAD_LIMIT}. Split the task`
      : `the ${share} that each of ${total} tasks has under ${HISTORY_LIMIT}. Run it in a smaller batch`;
  return failure(result, "limit_reached", `The result takes ${bytes} bytes: more than ${reason}.`);
}

const LEFT_OUT = `Together the results pass ${PAYLOAD_LIMIT}, so this one is left out here. readBatch() returns it whole.`;

/** Leaves out the large results if together they exceed one payload. They stay in the workflow's history. */
export function withinPayload(results: Result[]): Result[] {
  if (bytesOf(results) <= PAYLOAD_BYTES) return results;
  const fits = (result: Result) => bytesOf(result) <= PAYLOAD_BYTES / results.length;
  return results.map((result) => (fits(result) ? result : failure(result, "limit_reached", LEFT_OUT)));
}

export const isLeftOut = (result: Result) => result.status === "failed" && result.error.message === LEFT_OUT;

/** This query returns a `page` of results. Fetching the history would exceed a client's 4 MB a message. */
export const RESULTS_QUERY = "results";

/** Returns as many results from `start` on as fit one payload, and at least one. */
export function page(results: Result[], start: number): Result[] {
  let bytes = 0;
  const rest = results.slice(start);
  const end = rest.findIndex((result, index) => {
    bytes += bytesOf(result);
    return index > 0 && bytes > PAYLOAD_BYTES;
  });
  return end < 0 ? rest : rest.slice(0, end);
}

export const allCompleted = (results: Result[]) => results.every(({ status }) => status === "completed");
