import { abortable } from "../../util/abort.js";
import { truncateMiddle } from "../../util/text.js";
import { approvalPending, describeError, MinoError, stopped } from "../core/errors.js";
import { MAX_RESULT_BYTES } from "../core/limits.js";
import type { RunResult } from "../core/results.js";
import type { RecordOf } from "../log/records.js";
import { closeInterruptedCalls, endTurn } from "../log/recover.js";
import { userMessage } from "../log/state.js";
import { inputBudget, messageTokens } from "../models/tokens.js";
import type { Agent } from "./agent.js";
import { announceOpenCalls, askModel } from "./ask.js";
import { runCalls } from "./call.js";
import { limitMessage, nextStep } from "./next-step.js";
import { GO_ON } from "./prompts.js";
import { traced, usageAttributes } from "./trace.js";
import type { Turn } from "./turn.js";

export type Question = Omit<RecordOf<"question">, "kind">;

/** Carries out what `nextStep` says until the turn ends or must wait. */
async function loop<T>(turn: Turn<T>): Promise<T | undefined> {
  const { agent, scope, answer } = turn;
  for (;;) {
    // After an abort no call waits any longer, so that every open call gets a result before the turn ends.
    if (scope.signal.aborted) turn.waitingCalls.clear();
    const step = nextStepOf(turn);
    if (step.type !== "run_calls") scope.signal.throwIfAborted();
    switch (step.type) {
      case "ask_model":
        await askModel(turn, step.limitWarning);
        break;
      case "run_calls":
        await runCalls(turn, step.calls);
        break;
      case "wait":
        agent.log.append({ kind: "turn_wait" });
        throw approvalPending();
      case "tell_model":
        agent.log.append({ kind: "note", text: step.text, writtenCall: step.writtenCall });
        break;
      case "end": {
        const output = step.submission && (await answer?.outputOf(step.submission));
        if (agent.beforeEnd) await runBeforeEnd(turn, output);
        // An objection, or a message that was steered in during the check, takes the turn further.
        if (nextStepOf(turn).type !== "end") break;
        turn.steerable = false;
        return output;
      }
      case "fail":
        throw new MinoError(step.code, step.message);
    }
  }
}

function nextStepOf({ agent: { log, limits }, tools, answer, waitingCalls }: Turn) {
  return nextStep(log.state, { limits, tools, waitingCalls, typed: answer !== undefined });
}

/** Gives the model the objection of `beforeEnd`, if any. Throws if the model has no request left to answer it. */
async function runBeforeEnd({ agent, scope, state }: Turn, output: unknown): Promise<void> {
  const { signal } = scope;
  const objection = await abortable(agent.beforeEnd?.({ text: state.text, output, signal }), signal);
  if (!objection) return;
  const wasLast = state.response?.last;
  agent.log.append({ kind: "note", text: truncateMiddle(objection, MAX_RESULT_BYTES).toWellFormed() });
  if (wasLast) throw new MinoError("limit_reached", limitMessage(agent.log.state.header, agent.limits));
}

/**
 * Answers the question, or without one goes on with the log's unfinished turn. Rejects with a `MinoError` that
 * says how far the turn got. However it ends, the history stays valid.
 */
export function runTurn<T>(turn: Turn<T>, question?: Question): Promise<RunResult<T>> {
  const { agent, scope } = turn;
  const subject = agent.subagent ? (agent.subagent.agent ?? "subagent") : "mino";
  const attributes = {
    "gen_ai.agent.name": subject,
    "gen_ai.conversation.id": agent.id,
    "gen_ai.provider.name": agent.model.provider,
    "gen_ai.request.model": agent.model.name,
  };
  const endAttributes = () => usageAttributes(turn.usage);
  return traced({ operation: "invoke_agent", subject, attributes, endAttributes }, async () => {
    try {
      // Without a schema, `T` is `undefined`.
      const output = (await takeTurn(turn, question)) as T;
      return { ...turn.progress, output };
    } catch (error) {
      throw withProgress(turn, scope.signal.aborted ? stopped(scope.signal) : error);
    }
  });
}

async function takeTurn<T>(turn: Turn<T>, question?: Question): Promise<T | undefined> {
  const { agent, scope } = turn;
  const { log } = agent;
  let begun = false;
  try {
    scope.signal.throwIfAborted();
    if (question) logQuestion(turn, question);
    else logContinuation(turn);
    begun = true;
    turn.state = log.state.turn;
    // If two processes take the same turn, the store refuses the record of one, which must stop here.
    await log.written();
    const output = await loop(turn);
    endTurn(log);
    return output;
  } catch (thrown) {
    const error = scope.signal.aborted ? stopped(scope.signal) : thrown;
    if (begun && !log.state.waiting) endTurn(log, describeError(error));
    throw error;
  } finally {
    turn.steerable = false;
    await log.sync();
  }
}

function logQuestion({ agent }: Turn, question: Question): void {
  checkQuestion(agent, question);
  agent.log.append({ kind: "question", ...question });
}

/** Throws if a turn for this question could make no request. */
export function checkQuestion({ runtime, model }: Agent, question: Question): void {
  runtime.budget.throwIfSpent();
  refuseOversized(question, model.contextWindow);
}

function logContinuation(turn: Turn): void {
  const { log } = turn.agent;
  announceOpenCalls(turn);
  closeInterruptedCalls(log, turn.scope.emit);
  const { inTurn, turn: earlier } = log.state;
  // After a turn that failed, the model must be told to go on if it was told to stop, or has nothing to reply to.
  const modelHasStopped = earlier.metLimit || earlier.response?.hasCalls === false;
  const tellToGoOn = !inTurn && modelHasStopped && nextStepOf(turn).type !== "end";
  log.append({ kind: "turn_continue", text: tellToGoOn ? GO_ON : undefined });
}

/** A prompt that can never fit is refused before it is logged, since no compaction can make room for it. */
export function refuseOversized(question: Question, contextWindow: number): void {
  const [tokens, capacity] = [messageTokens([userMessage(question)]), inputBudget(contextWindow)];
  if (tokens <= capacity) return;
  throw new MinoError(
    "context_overflow",
    `The prompt has about ${tokens} tokens, and the model takes ${capacity}. Shorten it, put it in a file for the agent to read, or set a larger contextWindow.`,
  );
}

/** Adds the turn's progress to a copy of the error, since one error can end many turns. */
function withProgress(turn: Turn, error: unknown): unknown {
  if (!(error instanceof MinoError)) return error;
  const options = { ...("cause" in error && { cause: error.cause }), outOfSteps: turn.state.outOfSteps };
  return Object.assign(new MinoError(error.code, error.message, options), { partial: turn.progress });
}
