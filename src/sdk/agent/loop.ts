import { MinoError, stopped } from "../core/errors.js";
import type { RunResult } from "../core/results.js";
import type { RecordOf } from "../log/records.js";
import { endTurn } from "../log/recover.js";
import { userMessage } from "../log/state.js";
import { inputBudget, messageTokens } from "../models/tokens.js";
import { askModel } from "./ask.js";
import { runCalls } from "./call.js";
import { nextStep } from "./next-step.js";
import { traced, usageAttributes } from "./trace.js";
import type { Turn } from "./turn.js";

export type Question = Omit<RecordOf<"question">, "kind">;

/** Carries out what `nextStep` says until the turn ends. It keeps nothing from one step to the next. */
async function loop<T>(turn: Turn<T>): Promise<T | undefined> {
  const { agent, scope, tools, answer } = turn;
  for (;;) {
    const step = nextStep(agent.log.state, { limits: agent.limits, tools, typed: answer !== undefined });
    // After an abort, the open calls still get their results before the turn ends.
    if (step.type !== "run_calls") scope.signal.throwIfAborted();
    switch (step.type) {
      case "ask_model":
        await askModel(turn, step.limitWarning);
        break;
      case "run_calls":
        await runCalls(turn, step.calls);
        break;
      case "tell_model":
        agent.log.append({ kind: "note", text: step.text });
        break;
      case "end":
        turn.steerable = false;
        return step.submission && answer?.outputOf(step.submission);
      case "fail":
        throw new MinoError(step.code, step.message);
    }
  }
}

/** Rejects with a `MinoError` that says how far the turn got. However it ends, the history stays valid. */
export function runTurn<T>(turn: Turn<T>, question: Question): Promise<RunResult<T>> {
  const { agent, scope } = turn;
  const subject = agent.subagent ? (agent.subagent.agent ?? "subagent") : "mino";
  const attributes = {
    "gen_ai.agent.name": subject,
    "gen_ai.conversation.id": agent.id,
    "gen_ai.provider.name": agent.model.provider,
    "gen_ai.request.model": agent.model.name,
  };
  const closing = () => usageAttributes(scope.meter.usage);
  return traced({ operation: "invoke_agent", subject, attributes, closing }, async () => {
    try {
      // Without a schema, `T` is `undefined`.
      const output = (await answerQuestion(turn, question)) as T;
      return { ...turn.progress, output };
    } catch (error) {
      throw withProgress(turn, scope.signal.aborted ? stopped(scope.signal) : error);
    }
  });
}

async function answerQuestion<T>(turn: Turn<T>, question: Question): Promise<T | undefined> {
  const { agent, scope } = turn;
  try {
    scope.signal.throwIfAborted();
    scope.meter.throwIfSpent();
    refuseOversized(question, agent.model.contextWindow);
    agent.log.append({ kind: "question", ...question });
    turn.state = agent.log.state.turn;
    return await loop(turn);
  } finally {
    turn.steerable = false;
    endTurn(agent.log);
    await agent.log.sync();
  }
}

/** A prompt that can never fit is refused before it is logged, since no compaction can make room for it. */
export function refuseOversized(question: Question, contextWindow: number): void {
  const [tokens, budget] = [messageTokens([userMessage(question)]), inputBudget(contextWindow)];
  if (tokens <= budget) return;
  throw new MinoError(
    "context_overflow",
    `The prompt has about ${tokens} tokens, and the model takes ${budget}. Shorten it, put it in a file for the agent to read, or set a larger contextWindow.`,
  );
}

/** Adds the turn's progress to a copy of the error, since one error can end many turns. */
function withProgress(turn: Turn, error: unknown): unknown {
  if (!(error instanceof MinoError)) return error;
  const options = error.cause === undefined ? undefined : { cause: error.cause };
  return Object.assign(new MinoError(error.code, error.message, options), { partial: turn.progress });
}
