import { deleteSession, type Message, readSession, type Transcript } from "mino-sdk";
import { plural } from "../../util/text.js";
import { usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { note } from "../output/progress.js";
import { idWord, oneLine, paint, print, safe, toJson } from "../output/terminal.js";
import { resultHeading } from "../output/words.js";
import { indent } from "../output/wrap.js";
import { projectOf } from "../settings/options.js";
import { findSession, sessionLine, usedSessions } from "../settings/saved-sessions.js";

export async function sessions(ids: string[], flags: Flags & { delete?: boolean }): Promise<void> {
  if (flags.delete) return deleteSessions(ids);
  const [id, another] = ids;
  if (another) throw usageError("Name one session to print, or add --delete to delete them all.");
  if (id !== undefined) {
    const transcript = await readSession((await findSession(id)).id);
    return print(flags.json ? toJson(transcript, 2) : describeTranscript(transcript));
  }
  const saved = await usedSessions(flags.cwd && projectOf(flags));
  if (flags.json) return print(toJson(saved, 2));
  if (saved.length === 0) return note("No saved sessions yet. Start one with mino.");
  const groups = [...new Set(saved.map(({ cwd }) => cwd))].map((project) => {
    const lines = saved.filter(({ cwd }) => cwd === project).map(sessionLine);
    return [paint("bold", oneLine(project)), ...lines].join("\n");
  });
  print(groups.join("\n\n"));
}

/** Every id is looked up first, so that a mistyped one deletes nothing. */
async function deleteSessions(ids: string[]): Promise<void> {
  if (ids.length === 0) throw usageError("Name the sessions to delete. List them with mino sessions.");
  const found = await Promise.all(ids.map(findToDelete));
  for (const id of new Set(found.map((session) => session.id))) {
    await deleteSession(id);
    print(`Deleted ${idWord(id)}`);
  }
}

/** A program's own id, such as "chat-1" or "7", must not fall on another session once its own is gone. */
async function findToDelete(typed: string) {
  const found = await findSession(typed);
  if (found.id === typed || (typed.length >= 4 && /^[0-9a-f]{32}$/.test(found.id))) return found;
  throw usageError(`Nothing was deleted. If ${idWord(found.id)} is meant, give its whole id.`);
}

/** A subagent stands before the result of the call that started it. Those started from code come last. */
function describeTranscript({ messages, subagents }: Transcript, asker = "You"): string {
  const waiting = new Set(subagents);
  const blocks: string[] = [];
  for (const message of messages) {
    for (const child of waiting) {
      if (message.role !== "tool" || message.callId !== child.callId) continue;
      blocks.push(describeSubagent(child));
      waiting.delete(child);
    }
    blocks.push(...describeMessage(message, asker));
  }
  return [...blocks, ...[...waiting].map(describeSubagent)].join("\n\n");
}

function describeSubagent(child: Transcript["subagents"][number]): string {
  const title = `[subagent${child.agent ? ` ${child.agent}` : ""}] session ${child.id}`;
  const margin = paint("magenta", "│ ");
  return [paint("magenta", title), ...describeTranscript(child, "Task").split("\n")].join(`\n${margin}`);
}

function describeMessage(message: Message, asker: string): string[] {
  const { text } = message;
  if (message.role === "tool")
    return [`${paint("bold", resultHeading(message.status, text))}\n${indent(text.trimEnd(), "  ")}`];
  if (message.role === "user") {
    const { images, typedLength } = message;
    const count = images?.length ? paint("dim", ` [${plural(images.length, "image")}]`) : "";
    return [`${paint("cyan", typedLength === 0 && !count ? "Mino>" : `${asker}>`)} ${safe(text)}${count}`];
  }
  const calls = message.calls.map(
    (call) => `${paint("bold", `[Tool: ${call.name}]`)} ${safe(call.arguments)}`,
  );
  return text ? [`${paint("green", "Assistant>")} ${safe(text)}`, ...calls] : calls;
}
