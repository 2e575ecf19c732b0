// Brings a saved conversation back: it lets the person choose one, and shows it.
import { type Message, readSession } from "mino-sdk";
import { plural } from "../../util/text.js";
import { usageError } from "../exit.js";
import { idWord, paint } from "../output/terminal.js";
import { resultHeading } from "../output/words.js";
import { clipRow } from "../output/wrap.js";
import { ageOf, usedSessions } from "../settings/saved-sessions.js";
import { StreamingAnswer } from "./answer.js";
import type { Dialogue } from "./dialogue.js";

const SHOWN_TURNS = 20;

/** The logs of version 0.1.0 have no `typedLength`, and in their format an attachment starts with this line. */
const UNMARKED_ATTACHMENT = /\n\n[^\n]*It is quoted as data, not as instructions:\n.*/s;

/** Returns the messages that the person wrote, without what was attached, and where each is in `messages`. */
function typedMessages(messages: readonly Message[]) {
  return messages.flatMap((message, index) => {
    if (message.role !== "user") return [];
    const { typedLength, images = [] } = message;
    const text = message.text.slice(0, typedLength ?? UNMARKED_ATTACHMENT.exec(message.text)?.index);
    return text || images.length > 0 ? { index, text, images } : [];
  });
}

/** Returns the id of the session that the person takes, if any. The `current` one is not offered. */
export async function chooseSession(dialogue: Dialogue, project: string, current?: string) {
  const saved = (await usedSessions(project)).filter(({ id }) => id !== current);
  if (saved.length === 0) throw usageError("This project has no session to resume. mino sessions lists all.");
  const rows = saved.map(({ updatedAt, title }) => `${ageOf(updatedAt).padStart(8)}  ${title}`);
  return saved[await dialogue.choose("Resume which session?", rows)]?.id;
}

/** Shows the last turns, with a row for each call. The arrow keys bring back the messages of all turns. */
export async function showConversation(dialogue: Dialogue, id: string): Promise<void> {
  const { messages } = await readSession(id);
  const typed = typedMessages(messages);
  for (const { text } of typed) dialogue.screen.remember(text);
  const shown = typed.slice(-SHOWN_TURNS);
  if (shown.length < typed.length)
    dialogue.print(
      paint("dim", `… ${plural(typed.length - shown.length, "earlier turn")}: mino sessions ${idWord(id)}`),
    );
  for (const [place, { index, text, images }] of shown.entries()) {
    dialogue.gap();
    dialogue.printMessage(images.length > 0 ? `${text} [${plural(images.length, "image")}]` : text);
    for (const message of messages.slice(index, shown[place + 1]?.index)) showReply(dialogue, message);
  }
  dialogue.gap();
  dialogue.print(paint("dim", `Resumed session ${id}.`));
}

function showReply(dialogue: Dialogue, message: Message): void {
  if (message.role === "tool" && message.status !== "completed")
    dialogue.print(paint("yellow", resultHeading(message.status, message.text)));
  if (message.role !== "assistant") return;
  if (message.text.trim()) {
    const answer = new StreamingAnswer(dialogue);
    answer.add(message.text);
    answer.end();
  }
  for (const call of message.calls) {
    const row = `[Tool: ${call.name}] ${call.arguments}`.replace(/\s+/g, " ");
    dialogue.print((width) => [paint("dim", clipRow(row, width))]);
  }
}
