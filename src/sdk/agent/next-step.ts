import type { ErrorCode } from "../core/codes.js";
import type { ToolCall } from "../core/messages.js";
import type { State } from "../log/state.js";
import { SUBMIT_RESULT } from "../log/turn-state.js";
import type { AgentTool } from "../tools/agent-tool.js";
import type { AgentSpec } from "./agent.js";
import { CUT_OFF, lastRequest, SUBMIT_REMINDER } from "./prompts.js";

const MAX_PARALLEL_CALLS = 8;
const MAX_REJECTIONS = 2;
const MAX_EMPTY_CUT_OFFS = 2;
const OUTPUT_ADVICE = "Raise the model's maxOutputTokens, or lower its effort.";

/** `tool` is absent if the model made the name up. `skipped` says why the call must not run. */
export type PlannedCall = { call: ToolCall; tool?: AgentTool; skipped?: string };

type NextStep =
  | { type: "ask_model"; limitWarning?: string }
  | { type: "run_calls"; calls: PlannedCall[] }
  | { type: "tell_model"; text: string }
  | { type: "end"; submission?: ToolCall }
  | { type: "fail"; code: ErrorCode; message: string };

/** What stays the same through a turn. A `typed` turn ends only with a call of `submit_result`. */
type TurnRules = { limits: AgentSpec["limits"]; tools: readonly AgentTool[]; typed: boolean };

/** Says what a turn does next. It changes nothing, and knows the turn only from the log's state. */
export function nextStep(state: State, rules: TurnRules): NextStep {
  if (state.openCalls.size > 0) return { type: "run_calls", calls: nextCalls(state, rules) };
  const step = stepAfterResponse(state, rules);
  // A steered message was promised an answer, so the turn goes on for it, even past the limits.
  if (step && !(step.type === "end" && state.inbox.some(({ kind }) => kind === "steer"))) return step;
  const { requests, toolCalls, warnedOfLimit } = state.turn;
  const last = requests + 1 >= rules.limits.requests || toolCalls >= rules.limits.toolCalls;
  return { type: "ask_model", ...(last && !warnedOfLimit && { limitWarning: lastRequest(rules.typed) }) };
}

/** Calls run in the model's order: neighbouring read-only calls together, and any other call alone. */
function nextCalls({ openCalls, turn }: State, { limits, tools, typed }: TurnRules): PlannedCall[] {
  const group: PlannedCall[] = [];
  for (const { call } of openCalls.values()) {
    const tool = tools.find(({ name }) => name === call.name);
    const joins = tool?.readOnly && group[0]?.tool?.readOnly && group.length < MAX_PARALLEL_CALLS;
    if (group.length > 0 && !joins) break;
    const atLimit = turn.response?.last || turn.toolCalls + group.length >= limits.toolCalls;
    const limited = atLimit && !(typed && call.name === SUBMIT_RESULT);
    if (turn.response?.truncated) group.push({ call, tool, skipped: "the response was cut off" });
    else group.push({ call, tool, ...(limited && { skipped: "this turn's limit is reached" }) });
  }
  return group;
}

/** Judges a response whose calls all have results. Undefined means that the model is simply asked again. */
function stepAfterResponse({ turn, header }: State, { limits, typed }: TurnRules): NextStep | undefined {
  if (!turn.response) return undefined;
  const {
    hasCalls,
    empty,
    truncated,
    last,
    accepted,
    rejection = `It did not call ${SUBMIT_RESULT}`,
  } = turn.response;
  const submission = accepted ?? (last || !hasCalls ? turn.disputed : undefined);
  if (empty && !truncated && !typed) {
    return {
      type: "fail",
      code: "model_error",
      message: "The model's answer was empty. Try again, or use another model.",
    };
  }
  if (!truncated && (typed ? submission : !hasCalls)) return { type: "end", submission };
  if (typed && turn.rejected && (last || turn.rejections >= MAX_REJECTIONS)) {
    const message = `The model gave no answer that fits the schema. ${rejection}. Simplify the schema, or use a stronger model.`;
    return { type: "fail", code: "invalid_output", message };
  }
  if (truncated && (last || turn.emptyCutOffs >= MAX_EMPTY_CUT_OFFS)) {
    const cause = last ? "cut the turn's last response short" : "was reached twice before any answer began";
    return {
      type: "fail",
      code: last ? "limit_reached" : "model_error",
      message: `The output limit ${cause}. ${OUTPUT_ADVICE}`,
    };
  }
  if (last) {
    const names = header?.subagent
      ? "limits.subagentRequests and limits.subagentToolCalls"
      : "limits.requests and limits.toolCalls";
    const message = `Tool limit reached. Raise ${names} (now ${limits.requests} and ${limits.toolCalls}).`;
    return { type: "fail", code: "limit_reached", message };
  }
  if (truncated) return { type: "tell_model", text: CUT_OFF };
  return hasCalls ? undefined : { type: "tell_model", text: SUBMIT_REMINDER };
}
