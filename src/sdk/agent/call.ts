import { abortable } from "../../util/abort.js";
import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { asText, ellipsize, firstLine, truncateMiddle } from "../../util/text.js";
import { ToolFailure } from "../core/errors.js";
import type { Fields } from "../core/events.js";
import { MAX_RESULT_BYTES } from "../core/limits.js";
import type { Image, ToolCall, ToolStatus } from "../core/messages.js";
import type { SubagentRef } from "../core/results.js";
import type { CallRequest } from "../permissions/request.js";
import type { AgentTool } from "../tools/agent-tool.js";
import { parseArguments } from "../tools/arguments.js";
import type { PlannedCall } from "./next-step.js";
import { traced } from "./trace.js";
import type { Turn } from "./turn.js";

type Outcome = { status: ToolStatus; text: string; images?: Image[] };

/** Runs the calls together, and logs their results in the order given. */
export async function runCalls(turn: Turn, calls: readonly PlannedCall[]): Promise<void> {
  const { agent, scope } = turn;
  await scope.waitForReader?.();
  const running = calls.map(({ call, tool, skipped }) => {
    const reason = scope.signal.aborted ? "the turn was cancelled" : skipped;
    const notRun: Outcome = { status: "not_executed", text: `Not run: ${reason}.` };
    return { call, outcome: reason ? notRun : outcomeOf(turn, call, tool) };
  });
  for (const { call, outcome } of running) {
    const { status, text, images } = await outcome;
    // Only a crash makes the next turn wait for `acknowledge`. Here the caller itself stopped the call.
    const acknowledged = status === "unknown" || undefined;
    agent.log.append({ kind: "tool_result", callId: call.id, status, text, images, acknowledged });
    scope.emit({ type: "tool_result", callId: call.id, tool: call.name, status, output: text });
  }
}

/** Never rejects: whatever goes wrong is the call's result. */
function outcomeOf(turn: Turn, call: ToolCall, tool: AgentTool | undefined): Promise<Outcome> {
  const { signal } = turn.scope;
  // A name that was not offered is text from the model, and traces must hold no such text.
  const name = tool?.name ?? "unknown";
  const attributes = {
    "gen_ai.tool.name": name,
    "gen_ai.tool.call.id": call.id,
    "gen_ai.tool.type": "function",
  };
  const closing = ({ status }: Partial<Outcome> = {}) => ({
    "error.type": status === "completed" ? undefined : status,
  });
  return traced<Outcome>({ operation: "execute_tool", subject: name, attributes, closing }, async () => {
    const outcome = await runCall(turn, call, tool).catch((error) => failure(error, signal));
    return { ...outcome, text: truncateMiddle(outcome.text, MAX_RESULT_BYTES).toWellFormed() };
  });
}

/** Every call takes these steps: parse, inspect, decide and ask, log the start, run. */
async function runCall(turn: Turn, call: ToolCall, tool: AgentTool | undefined): Promise<Outcome> {
  if (!tool) throw unknownTool(call.name, turn.tools);
  const { id: sessionId, subagent, workspace, runtime, log } = turn.agent;
  const { signal, emit } = turn.scope;
  const context = { sessionId, callId: call.id, signal, ...(subagent && { subagent }) };

  const { json, input } = await abortable(parseArguments(tool, call.arguments), signal);
  const { effect, run, ...shown } = await tool.inspect(input, { ...context, workspace });
  const validated = frozenCopy(isObject(input) ? input : json);
  const caller = subagent ? [{ label: "Subagent", value: subagentLabel(subagent) }] : [];
  const fields = frozenCopy([...caller, ...(shown.fields ?? argumentFields(validated))]);
  const sandboxed = shown.sandboxed ?? false;
  const request: CallRequest = { ...context, ...shown, tool: tool.name, input: validated, fields, sandboxed };
  const asked = await runtime.gate.admit(Object.freeze(request), effect, turn.notice);

  signal.throwIfAborted();
  log.append({ kind: "tool_start", callId: call.id, readOnly: effect === "read" });
  await (effect === "read" ? log.written() : log.sync());
  emit({ type: "tool_start", callId: call.id, tool: tool.name, input: frozenCopy(json), fields, asked });
  signal.throwIfAborted();
  const output = await run();
  if (typeof output === "string") return { status: "completed", text: output };
  return { status: "completed", text: output.text, images: output.images.length ? output.images : undefined };
}

function failure(error: unknown, signal: AbortSignal): Outcome {
  if (error instanceof ToolFailure) return { status: error.status, text: error.message };
  if (signal.aborted) return { status: "cancelled", text: "Cancelled before it finished." };
  return { status: "failed", text: messageOf(error) };
}

function unknownTool(name: string, offered: readonly AgentTool[]): ToolFailure {
  const names = offered.map((tool) => tool.name).join(", ") || "none";
  return new ToolFailure("unknown_tool", `Unknown tool "${ellipsize(name, 80)}". The tools are: ${names}.`);
}

export function subagentLabel({ position, total, agent, task }: SubagentRef): string {
  return `${position}/${total}${agent ? ` ${agent}` : ""}: ${ellipsize(firstLine(task), 60)}`;
}

function argumentFields(input: Record<string, unknown>): Fields {
  return Object.entries(input).map(([label, value]) => ({ label, value: asText(value) }));
}

/** Policies and listeners get a frozen copy, so that they cannot change the input that the tool runs with. */
function frozenCopy<T>(value: T): T {
  if (Array.isArray(value)) return Object.freeze(value.map(frozenCopy)) as T;
  if (!isObject(value) || Object.getPrototypeOf(value) !== Object.prototype) return value;
  const entries = Object.entries(value).map(([key, item]) => [key, frozenCopy(item)]);
  return Object.freeze(Object.fromEntries(entries));
}
