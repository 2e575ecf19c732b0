import { createSession, deleteSession } from "mino-sdk";
import { hasCode } from "../../util/errors.js";
import { usageError } from "../exit.js";
import { oneLine, paint } from "../output/terminal.js";
import { withoutBranchNews } from "../settings/surroundings.js";
import type { Conversation } from "./conversation.js";

/**
 * Goes back to before an earlier message, and puts that message in the editor. It changes no file: the person may
 * want the later work and not the talk about it, and /undo is there if they want neither.
 */
export async function rewind(chat: Conversation): Promise<string> {
  const { session, dialogue } = chat;
  const prompts = session.prompts.toReversed();
  if (prompts.length === 0) return "There is no message to go back to.";
  const rows = prompts.map(({ text }) => oneLine(text, 400));
  const back = await dialogue.choose("Go back to before which message?", rows);
  const prompt = prompts[back];
  if (!prompt) return "";
  const hasChanges = !chat.current.whyUnrecorded && (await session.diff());
  // The copy holds the later turns. This session goes on, so that it keeps its checkpoints and its sandbox.
  const copy = await createSession({ fork: session.id, model: session.model });
  await copy.close();
  await session.rewind(-1 - back).catch(async (error: unknown) => {
    if (!hasCode(error, "session_busy")) throw error;
    await deleteSession(copy.id);
    throw usageError("A background subagent is still at work. Wait for it, or have the model stop it.");
  });

  chat.view.spending.estimateContext(session.messages);
  chat.images.push(...(prompt.images ?? []));
  chat.attachments.unshift(withoutBranchNews(prompt.attachment ?? ""));
  dialogue.screen.setTyping(prompt.text);
  const files = "No file was put back. /diff shows the changes, and /undo takes them back.";
  return [
    `Went back to before: ${oneLine(prompt.text, 50)}`,
    paint("dim", `The later turns are kept at /resume ${copy.id}`),
    ...(hasChanges ? [paint("yellow", files)] : []),
  ].join("\n");
}
