import { abortable } from "../../util/abort.js";
import { isObject } from "../../util/json.js";
import { asText, ellipsize, firstLine } from "../../util/text.js";
import type { CallRequest, Fields } from "../core/calls.js";
import { ToolFailure } from "../core/errors.js";
import type { ToolCall } from "../core/messages.js";
import type { SubagentRef } from "../core/results.js";
import type { OpenCall } from "../log/state.js";
import type { Action, AgentTool, CallContext } from "../tools/agent-tool.js";
import { parseArguments } from "../tools/arguments.js";
import type { Turn } from "./turn.js";

/** A call whose arguments fit its tool. `json` is what was sent, and `request` what policies see. */
export interface Inspected {
  json: Record<string, unknown>;
  action: Action;
  request: CallRequest;
}

/** Works out what a call would do, and changes nothing. Throws a `ToolFailure` if it cannot run. */
export async function inspectCall(
  turn: Turn,
  call: ToolCall,
  tool: AgentTool | undefined,
  noteFile?: CallContext["noteFile"],
): Promise<Inspected> {
  if (!tool) throw unknownTool(call.name, turn.tools);
  const { subagent, workspace, sandbox, log } = turn.agent;
  const context = contextOf(turn, call);
  const parsing = parseArguments(tool, call.arguments);
  // A `spawn_agent` call that began earlier has results to report, so an abort must not stop it here.
  const hasBegun = log.state.openCalls.get(call.id)?.start?.subagents;
  const { json, input } = await (hasBegun ? parsing : abortable(parsing, context.signal));
  const validated = frozenCopy(isObject(input) ? input : json);
  const action = await tool.inspect(input, {
    ...context,
    workspace,
    sandbox,
    knownFiles: log.state.knownFiles,
    noteFile,
    async guardFile(path, shown) {
      await guardCallOnFile(turn, call, { ...validated, path });
      if (shown === "text") await guardCallOnFile(turn, { ...call, name: "read_file" }, { path });
    },
  });
  const { warning, path, sandboxed = false, writesGit } = action;
  const caller: Fields = subagent
    ? [{ kind: "subagent", label: "Subagent", value: subagentLabel(subagent) }]
    : [];
  const fields = frozenCopy([...caller, ...(action.fields ?? argumentFields(validated))]);
  const shown = {
    fields,
    sandboxed,
    ...(writesGit && { writesGit }),
    ...(warning && { warning }),
    ...(path !== undefined && { path }),
  };
  const request = Object.freeze({ ...context, ...shown, tool: tool.name, input: validated });
  return { json: frozenCopy(json), action, request };
}

function guardCallOnFile(turn: Turn, call: ToolCall, input: { path: string }): Promise<void> {
  const shown = frozenCopy({ input, path: input.path, fields: argumentFields(input), sandboxed: false });
  return turn.agent.runtime.gate.guard({ ...contextOf(turn, call), ...shown, tool: call.name }, turn.notice);
}

/** Describes a call that fails before it is inspected. A deferred call is described as its approver saw it. */
export function uninspectedRequest(turn: Turn, { call, deferred }: OpenCall): CallRequest {
  const bare = { ...contextOf(turn, call), tool: call.name, input: {}, fields: [], sandboxed: false };
  if (!deferred) return bare;
  const { id, ...shown } = deferred.call;
  return { ...bare, ...frozenCopy(shown) };
}

function contextOf({ agent: { id, subagent }, scope }: Turn, call: ToolCall) {
  return { sessionId: id, callId: call.id, signal: scope.signal, ...(subagent && { subagent }) };
}

function unknownTool(name: string, offered: readonly AgentTool[]): ToolFailure {
  const names = offered.map((tool) => tool.name).join(", ") || "none";
  return new ToolFailure("unknown_tool", `Unknown tool "${ellipsize(name, 80)}". The tools are: ${names}.`);
}

export function subagentLabel({ position, total, agent, task, cwd }: SubagentRef): string {
  return `${position}/${total}${agent ? ` ${agent}` : ""}${cwd ? ` in ${cwd}` : ""}: ${ellipsize(firstLine(task), 60)}`;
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
