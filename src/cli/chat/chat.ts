import { interruption, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { idWord, isLive, paint } from "../output/terminal.js";
import { projectOf } from "../settings/options.js";
import { runShell } from "./changes.js";
import { Conversation } from "./conversation.js";
import { Dialogue } from "./dialogue.js";
import { chooseSession } from "./history.js";
import { openSession } from "./open.js";
import { PlainScreen } from "./plain-screen.js";
import type { Block, Screen } from "./screen.js";
import { setUp } from "./setup.js";
import { COMMANDS, parseCommand } from "./slash-commands.js";
import { EventView } from "./view.js";

export async function chat(flags: Flags): Promise<void> {
  if (process.stdin.isTTY) await setUp(flags);
  let chat: Conversation | undefined;
  const screen = await openScreen(() => chat?.session.cwd ?? ".");
  const dialogue = new Dialogue(screen);
  dialogue.summary = () => chat?.summary ?? [];
  dialogue.runIfReadOnly = (line) => chat && runIfReadOnly(chat, line);
  let leaving = false;

  const leave = () => {
    leaving = true;
    chat?.cancel();
    void screen.close();
  };
  const cancel = () => chat?.cancel() || dialogue.dismiss();
  // Ctrl+C is often pressed once too often, to stop a turn that has just ended.
  let isWarned = false;
  const interrupt = () => {
    const wasWarned = isWarned;
    isWarned = false;
    if (cancel()) return;
    if (screen.typing) return screen.setTyping("");
    if (chat?.images.splice(0).length) return dialogue.hint("No picture is attached now.");
    if (wasWarned) return leave();
    isWarned = true;
    dialogue.hint("To exit, press Ctrl+C again, or Ctrl+D.");
  };
  screen.on("interrupt", interrupt).on("escape", cancel);
  screen.on("line", () => {
    isWarned = false;
  });
  if (dialogue.interactive) {
    screen.once("close", leave);
    process.on("SIGINT", interrupt);
  }
  interruption(dialogue.interactive ? ["SIGTERM", "SIGHUP"] : undefined).addEventListener("abort", leave);

  try {
    const choosing = flags.resume === true && dialogue.interactive;
    const resume = choosing ? await chooseSession(dialogue, projectOf(flags)) : flags.resume;
    if (choosing && !resume) return;
    const view = new EventView(dialogue);
    chat = new Conversation(dialogue, view, await openSession(view, { ...flags, resume }));
    if (dialogue.interactive) dialogue.print(paint("dim", "Ask about this project, or type /help."));
    await chat.answerPending();
    dialogue.gap();
    while (!leaving) {
      const line = await dialogue.next();
      if (line === undefined || /^\/(exit|quit)$/i.test(line.trim())) break;
      await handle(chat, line);
    }
  } finally {
    await screen.close();
    await chat?.session.close();
  }
  const { id, messages } = chat.session;
  if (dialogue.interactive && messages.length > 0)
    dialogue.print(paint("dim", `To continue: mino --resume ${idWord(id)}`));
}

/** The terminal library loads only where it can draw. */
async function openScreen(project: () => string): Promise<Screen> {
  if (!process.stdin.isTTY || !isLive(process.stdout)) return new PlainScreen();
  const { LiveScreen } = await import("./live/screen.js");
  const { Completions } = await import("./live/completions.js");
  return new LiveScreen(new Completions(COMMANDS, project));
}

function runIfReadOnly(chat: Conversation, line: string): Promise<Block> | undefined {
  const { command, argument = "" } = parseCommand(line) ?? {};
  return command?.readOnly ? Promise.resolve().then(() => command.run(chat, argument)) : undefined;
}

/** Handles one typed line. An error is reported, and the chat goes on. */
async function handle(chat: Conversation, line: string): Promise<void> {
  const { dialogue } = chat;
  const typed = parseCommand(line);
  try {
    if (typed) {
      const { name, argument, command } = typed;
      if (!command) throw usageError(`There is no command ${name}. /help lists them.`);
      if (argument && !command.argument)
        throw usageError(`Nothing was done: ${name} takes no words after it.`);
      const reply = await command.run(chat, argument);
      if (reply) dialogue.print(reply);
    } else if (dialogue.interactive && line.startsWith("!")) {
      // Piped text could come from anywhere, so only a person runs a command unasked.
      await runShell(chat, line.slice(1).trim());
    } else {
      await chat.send(line);
    }
  } catch (error) {
    dialogue.report(error);
  }
  dialogue.gap();
}
