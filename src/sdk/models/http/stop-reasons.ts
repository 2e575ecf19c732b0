// Why a response ended, in the words of every API. A gateway may pass on those of the service behind it.
import { AttemptError } from "./failure.js";

const DONE = ["stop", "stop_sequence", "end_turn", "eos", "tool_calls", "tool_use", "function_call"];
/** A paused turn is unfinished too. The agent sends it back, and asks the model to go on. */
const CUT_OFF = ["length", "model_length", "max_tokens", "model_context_window_exceeded", "pause_turn"];
const FILTERED = ["content_filter", "sensitive", "refusal"];
const BROKEN = ["error", "insufficient_system_resource", "aborted", "abort", "interrupted"];

/** Makes a name that the service gave safe to show. */
export const oneWord = (name: string) => name.replace(/[^\w./-]/g, "_").slice(0, 64);

/** Throws if the response must not be used, and otherwise says whether it is whole. */
export function judgeStop(reason: string): { truncated: boolean; warning?: string } {
  const isAmong = (reasons: string[]) => reasons.includes(reason.toLowerCase().replaceAll("-", "_"));
  if (isAmong(FILTERED)) throw new AttemptError("filtered", "a content filter stopped the response");
  if (isAmong(BROKEN)) throw endedEarly();
  if (isAmong(DONE) || isAmong(CUT_OFF)) return { truncated: isAmong(CUT_OFF) };
  const warning = `The service ended a response for the unknown reason "${oneWord(reason)}", so it may be incomplete.`;
  return { truncated: false, warning };
}

/** Only a classifier's refusal has a category, by which the service chooses a model to fall back on. */
export function claudeRefusal(details: { category?: unknown; explanation?: unknown } | null | undefined) {
  const message = `the model refused to answer. ${details?.explanation ?? ""}`;
  return new AttemptError(details?.category ? "declined" : "filtered", message);
}

export const endedEarly = (why?: string) =>
  new AttemptError("connection", `the response ended early${why ? ` (${why})` : ""}`);
