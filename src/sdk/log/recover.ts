import type { SessionEvent } from "../core/events.js";
import type { Message } from "../core/messages.js";
import type { Log } from "./log.js";
import type { RecordOf } from "./records.js";
import type { OpenCall, State } from "./state.js";

const NOT_STARTED = { status: "not_executed", text: "Not run: the turn ended first." } as const;
const READ_STOPPED = {
  status: "cancelled",
  text: "The turn ended before this call did. Call it again.",
} as const;
const UNKNOWN = {
  status: "unknown",
  text: "The program stopped while this call ran. It may have taken effect: check before you repeat it.",
} as const;

export const INTERRUPTED = { code: "cancelled", message: "The program stopped during this turn." };

function resultOf({ call, start, acknowledged }: OpenCall): RecordOf<"tool_result"> {
  const outcome = start ? (start.readOnly ? READ_STOPPED : UNKNOWN) : NOT_STARTED;
  return { kind: "tool_result", callId: call.id, ...outcome, acknowledged };
}

/** The results that `endTurn` would give to the open calls. */
export function closingResults({ openCalls }: State): Message[] {
  return [...openCalls.values()].map(resultOf).map(({ callId, status, text }) => {
    return { role: "tool", callId, status, text };
  });
}

/** Gives every call a result, since services refuse a history in which one has none. */
export function endTurn(log: Log, error?: RecordOf<"turn_end">["error"]): void {
  for (const open of [...log.state.openCalls.values()]) log.append(resultOf(open));
  if (log.state.inTurn) log.append({ kind: "turn_end", error });
}

/** The calls with effects that have begun and not ended. In a turn that nothing runs, a crash cut them off. */
export function callsUnderWay({ openCalls, waiting }: State): OpenCall[] {
  return waiting ? [] : [...openCalls.values()].filter(({ start }) => start && !start.readOnly);
}

/** Closes the calls that must not run again. A batch stays open, since its subagents' logs say what is left. */
export function closeInterruptedCalls(log: Log, emit: (event: SessionEvent) => void): void {
  for (const open of callsUnderWay(log.state).filter(({ start }) => !start?.subagents)) {
    const result = resultOf(open);
    log.append(result);
    const { callId, status, text: output } = result;
    emit({ type: "tool_result", callId, tool: open.call.name, status, output });
  }
}

/** Ends the background subagents that an earlier process left unfinished. */
export function reportLostSubagents(log: Log): void {
  for (const [id, label] of [...log.state.background]) {
    if (label === null) continue;
    const text = `[Mino] Background subagent ${id} (${label}) was lost when the program stopped. No result will come.`;
    log.append({ kind: "background_result", id, text });
  }
}
