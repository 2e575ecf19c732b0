import { MinoError, stopped } from "../core/errors.js";
import type { RunResult } from "../core/results.js";
import { inputBudget, messageTokens } from "../core/tokens.js";
import type { RecordOf } from "../log/records.js";
import { endTurn } from "../log/recover.js";
import { userMessage } from "../log/state.js";
import type { Answer, Verdict } from "./answer.js";
import { askModel } from "./ask.js";
import { runCalls } from "./calls.js";
import { CUT_OFF, lastRequest } from "./prompts.js";
import { traced, usageAttributes } from "./trace.js";
import type { Turn } from "./turn.js";

export type Question = Omit<RecordOf<"question">, "kind">;

/** The one loop, of sessions and subagents alike. */
async function loop<T>(turn: Turn, answer: Answer<T>): Promise<{ output: T }> {
  const { log, limits } = turn.agent;
  for (;;) {
    await turn.scope.pace?.();
    deliverInbox(turn);
    const last = turn.requests + 1 >= limits.requests || turn.toolCalls >= limits.toolCalls;
    if (last) log.append({ kind: "note", text: lastRequest(answer.tool?.name) });

    const { calls, truncated } = await askModel(turn);
    const step = await runCalls(turn, calls, { truncated, last, exempt: answer.tool });
    turn.scope.signal.throwIfAborted();

    const verdict: Verdict<T> = truncated ? { note: CUT_OFF } : answer.judge(step, last);
    if ("output" in verdict) {
      // A steered message was promised an answer, even past the limits.
      turn.open = log.state.inbox.some(({ kind }) => kind === "steer");
      if (!turn.open) return verdict;
    } else if (last) throw limitReached(turn);
    else if (verdict.note) log.append({ kind: "note", text: verdict.note });
  }
}

/** Rejects with a `MinoError` that says how far the turn got. However it ends, the history stays valid. */
export function runTurn<T>(turn: Turn, question: Question, answer: Answer<T>): Promise<RunResult<T>> {
  const { agent, scope } = turn;
  const name = agent.subagent ? (agent.subagent.agent ?? "subagent") : "mino";
  return traced<RunResult<T>>(
    () => ({
      operation: "invoke_agent",
      subject: name,
      attributes: {
        "gen_ai.agent.name": name,
        "gen_ai.conversation.id": agent.id,
        "gen_ai.request.model": agent.model.name,
      },
      closing: () => usageAttributes(scope.meter.usage),
    }),
    async () => {
      try {
        const { output } = await logged(turn, question, () => loop(turn, answer));
        return { ...turn.progress, output };
      } catch (error) {
        throw unfinished(turn, scope.signal.aborted ? stopped(scope.signal) : error);
      }
    },
  );
}

async function logged<T>(turn: Turn, question: Question, work: () => Promise<T>): Promise<T> {
  const { agent, scope } = turn;
  try {
    scope.signal.throwIfAborted();
    scope.meter.throwIfSpent();
    refuseOversized(question, agent.model.contextWindow);
    agent.log.append({ kind: "question", ...question });
    return await work();
  } finally {
    turn.open = false;
    endTurn(agent.log);
    await agent.log.sync();
  }
}

export function deliverInbox({ agent: { log } }: Turn): void {
  if (log.state.inbox.length > 0) log.append({ kind: "deliver" });
}

/** Checked before it is logged, since no compaction can make room for it. */
export function refuseOversized(question: Question, contextWindow: number): void {
  const [tokens, budget] = [messageTokens([userMessage(question)]), inputBudget(contextWindow)];
  if (tokens <= budget) return;
  throw new MinoError(
    "context_overflow",
    `The prompt has about ${tokens} tokens, and the model takes ${budget}. Shorten it, put it in a file for the agent to read, or set a larger contextWindow.`,
  );
}

function limitReached({ agent }: Turn): MinoError {
  const names = agent.subagent
    ? "limits.subagentRequests and limits.subagentToolCalls"
    : "limits.requests and limits.toolCalls";
  const { requests, toolCalls } = agent.limits;
  return new MinoError(
    "limit_reached",
    `Tool limit reached. Raise ${names} (now ${requests} and ${toolCalls}).`,
  );
}

/** A new error, since one failure can end many turns. */
function unfinished(turn: Turn, error: unknown): unknown {
  if (!(error instanceof MinoError)) return error;
  const options = error.cause === undefined ? undefined : { cause: error.cause };
  return Object.assign(new MinoError(error.code, error.message, options), { partial: turn.progress });
}
