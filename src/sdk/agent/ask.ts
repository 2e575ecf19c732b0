import { randomBytes } from "node:crypto";
import { hasCode } from "../../util/errors.js";
import type { ToolCall } from "../core/messages.js";
import { fitContext, recoverFromOverflow } from "./context.js";
import { type Response, request } from "./request.js";
import type { Turn } from "./turn.js";

/** Below this, an estimate is too rough to tell a service that cut the prompt. */
const TELLING_TOKENS = 4096;

/** Gets the conversation's next response, and logs it. */
export async function askModel(turn: Turn): Promise<Response> {
  const { log, model } = turn.agent;
  await fitContext(turn);
  const response = await send(turn).catch(async (error: unknown) => {
    if (!hasCode(error, "context_overflow")) throw error;
    await recoverFromOverflow(turn);
    return send(turn);
  });
  const { text, providerData, usage } = response;
  const calls = withOwnIds(response.calls, log.state.callIds);
  turn.requests++;
  turn.text = turn.cutOff ? turn.text + text : text || turn.text;
  turn.cutOff = response.truncated && calls.length === 0 && (turn.cutOff || text !== "");
  noteCount(turn, usage.inputTokens);
  log.append({ kind: "response", model: model.name, text, calls, providerData, usage });
  return { ...response, calls };
}

function send(turn: Turn): Promise<Response> {
  const { agent, scope, definitions: tools } = turn;
  const messages = scope.preface.concat(agent.log.state.messages);
  return request(
    turn,
    { instructions: agent.instructions, messages, tools, emit: scope.emit },
    turn.estimate,
  );
}

/** Some services send no ids, and some reuse them. */
function withOwnIds(calls: readonly ToolCall[], earlier: ReadonlySet<string>): ToolCall[] {
  const taken = new Set([""]);
  return calls.map((call) => {
    const id =
      taken.has(call.id) || earlier.has(call.id) ? `call_${randomBytes(12).toString("hex")}` : call.id;
    taken.add(id);
    return { ...call, id };
  });
}

const warned = new WeakSet<object>();

function noteCount({ agent, estimate, notice }: Turn, counted: number): void {
  const believable = counted >= estimate / 2;
  agent.drift = believable ? counted - estimate : 0;
  if (believable || counted === 0 || estimate < TELLING_TOKENS || warned.has(agent.model)) return;
  warned.add(agent.model);
  notice(
    `The service counted ${counted} input tokens of about ${estimate} sent, so it may be cutting the prompt. Raise its context size, or lower contextWindow to match.`,
  );
}
