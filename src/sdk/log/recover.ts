import type { Log } from "./log.js";

const NOT_STARTED = { status: "not_executed", text: "Not run: the turn ended first." } as const;
const READ_STOPPED = {
  status: "cancelled",
  text: "The turn ended before this call did. Call it again.",
} as const;
const UNKNOWN = {
  status: "unknown",
  text: "The program stopped while this call ran. It may have taken effect: check before you repeat it.",
} as const;

/** Gives every call a result, since services refuse a history in which one has none. */
export function endTurn(log: Log): void {
  for (const [callId, { start }] of [...log.state.openCalls]) {
    const outcome = start ? (start.readOnly ? READ_STOPPED : UNKNOWN) : NOT_STARTED;
    log.append({ kind: "tool_result", callId, ...outcome });
  }
  if (log.state.inTurn) log.append({ kind: "turn_end" });
}

/** Ends the turn and the background subagents that an earlier process left unfinished. */
export function recover(log: Log): void {
  endTurn(log);
  for (const [id, label] of [...log.state.background]) {
    if (label === null) continue;
    const text = `[Mino] Background subagent ${id} (${label}) was lost when the program stopped. No result will come.`;
    log.append({ kind: "background_result", id, text });
  }
}
