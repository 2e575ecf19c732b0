import type { ToolCall } from "../core/messages.js";
import type { AgentTool } from "../tools/agent-tool.js";
import { type Outcome, perform } from "./call.js";
import type { Turn } from "./turn.js";

const MAX_TOGETHER = 8;

interface Planned {
  call: ToolCall;
  tool: AgentTool | undefined;
}

interface Rules {
  truncated: boolean;
  last: boolean;
  /** The one tool that no limit stops. */
  exempt: AgentTool | undefined;
}

/** Gives each call of one response its result, in the model's order. */
export async function runCalls(
  turn: Turn,
  calls: readonly ToolCall[],
  rules: Rules,
): Promise<(Outcome & Planned)[]> {
  const step = [];
  const planned = calls.map((call) => ({ call, tool: turn.tools.find(({ name }) => name === call.name) }));
  for (const group of groupsOf(planned)) {
    await turn.scope.pace?.();
    const running = group.map(async (item) => ({ ...item, ...(await start(turn, item, rules)) }));
    for (const pending of running) {
      const result = await pending;
      const { call, status, text } = result;
      turn.agent.log.append({ kind: "tool_result", callId: call.id, status, text });
      turn.scope.emit({ type: "tool_result", callId: call.id, tool: call.name, status, output: text });
      step.push(result);
    }
  }
  return step;
}

function start(
  turn: Turn,
  { call, tool }: Planned,
  { truncated, last, exempt }: Rules,
): Outcome | Promise<Outcome> {
  if (turn.scope.signal.aborted) return notRun("the turn was cancelled");
  if (truncated) return notRun("the response was cut off");
  const limited = last || turn.toolCalls >= turn.agent.limits.toolCalls;
  if (limited && !(tool && tool === exempt)) return notRun("this turn's limit is reached");
  turn.toolCalls++;
  return perform(turn, call, tool);
}

const notRun = (reason: string): Outcome => ({ status: "not_executed", text: `Not run: ${reason}.` });

/** Neighbouring read-only calls run together, any other call alone. */
function groupsOf(calls: Planned[]): Planned[][] {
  const groups: Planned[][] = [];
  for (const item of calls) {
    const group = groups.at(-1);
    if (item.tool?.readOnly && group?.[0]?.tool?.readOnly && group.length < MAX_TOGETHER) group.push(item);
    else groups.push([item]);
  }
  return groups;
}
