import { plural } from "../../util/text.js";
import type { Question } from "../agent/loop.js";
import { rewound } from "../agent/prompts.js";
import { MinoError } from "../core/errors.js";
import type { Prompt } from "../core/messages.js";
import type { SessionLogs } from "../log/session-logs.js";
import { abandonTurn } from "./unfinished.js";

/** Gives a logged question in the form that `run` takes. */
export function promptOf({ text, images, typedLength = text.length }: Question): Exclude<Prompt, string> {
  const attachment = text.slice(typedLength).replace(/^\n\n/, "");
  return {
    text: text.slice(0, typedLength),
    ...(images && { images: structuredClone(images) }),
    ...(attachment && { attachment }),
  };
}

/** Takes the conversation back to just before a turn. A negative `index` counts from the end. */
export function rewind(logs: SessionLogs, index: number): void {
  const { turnStarts, effects } = logs.main.state;
  const start = Number.isInteger(index) && turnStarts.at(index);
  if (!start) {
    const message = `There is no prompt at index ${String(index)}: session.prompts has ${plural(turnStarts.length, "prompt")}.`;
    throw new MinoError("invalid_input", message);
  }
  abandonTurn(logs);
  const tools = [...new Set(effects.slice(start.lengths.effects))];
  const warning = tools.length > 0 ? [{ kind: "note", text: rewound(tools) } as const] : [];
  // In one write, so that a crash cannot remove the turns and leave the model unwarned.
  logs.main.append({ kind: "rewind", turns: turnStarts.indexOf(start) }, ...warning);
}
