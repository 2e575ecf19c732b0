import { appendFile, truncate, writeFile } from "node:fs/promises";
import type { Log } from "./log.js";
import type { LogEnd } from "./read.js";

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

/** Ends what an earlier owner of this history left unfinished. */
export function recover(log: Log): void {
  endTurn(log);
  for (const [id, label] of [...log.state.background]) {
    if (label === null) continue;
    const text = `[Mino] Background subagent ${id} (${label}) was lost when the program stopped. No result will come.`;
    log.append({ kind: "background_result", id, text });
  }
}

/** Makes the file end with a whole line. Returns a notice if something had to go. */
export async function mendTail(path: string, { tail, torn, size }: LogEnd): Promise<string | undefined> {
  if (!torn) {
    if (tail.length > 0) await appendFile(path, "\n");
    return undefined;
  }
  const copy = `${path}.torn-${Date.now()}`;
  await writeFile(copy, tail, { mode: 0o600 });
  await truncate(path, size);
  return `The log's last line was incomplete. It was moved to ${copy}.`;
}
