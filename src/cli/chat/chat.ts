import { interruption, usageError } from "../exit.js";
import type { Flags } from "../flags.js";
import { paint } from "../terminal.js";
import { type Chat, COMMANDS } from "./commands.js";
import { Conversation } from "./conversation.js";
import { Dialogue } from "./dialogue.js";
import { Screen } from "./screen.js";
import { setUp } from "./setup.js";

export async function chat(flags: Flags): Promise<void> {
  if (process.stdin.isTTY) await setUp(flags);
  const screen = new Screen([...COMMANDS.keys()]);
  const dialogue = new Dialogue(screen);
  let chat: Chat | undefined;
  let leaving = false;

  const leave = () => {
    leaving = true;
    chat?.conversation.cancel();
    screen.close();
  };
  const interrupt = () => {
    if (chat?.conversation.cancel() || dialogue.dismiss()) return;
    if (screen.typing) screen.discardTyping();
    else leave();
  };
  screen.on("interrupt", interrupt);
  if (dialogue.interactive) {
    screen.once("close", leave);
    process.on("SIGINT", interrupt);
  }
  interruption(dialogue.interactive ? ["SIGTERM", "SIGHUP"] : undefined).addEventListener("abort", leave);

  try {
    chat = await start(dialogue, flags);
    if (dialogue.interactive) dialogue.print(paint("dim", "Ask about this project, or type /help."));
    await chat.conversation.answerPending();
    dialogue.gap();
    while (!leaving) {
      const line = await dialogue.next();
      if (line === undefined || /^\/(exit|quit)$/i.test(line.trim())) break;
      await handle(chat, line);
    }
  } finally {
    screen.close();
    await chat?.conversation.session.close();
  }
  const { id, messages } = chat.conversation.session;
  if (dialogue.interactive && messages.length > 0)
    dialogue.print(paint("dim", `To continue: mino --resume ${id}`));
}

async function start(dialogue: Dialogue, flags: Flags): Promise<Chat> {
  const chat: Chat = {
    dialogue,
    conversation: await Conversation.open(dialogue, flags),
    async switchTo(changes, extra) {
      const { session } = chat.conversation;
      chat.conversation = await Conversation.open(
        dialogue,
        { ...flags, resume: undefined, continue: false, mode: session.mode, ...changes },
        extra,
      );
      await session.close();
      await chat.conversation.answerPending();
    },
  };
  return chat;
}

/** Handles one typed line. An error is reported, and the chat goes on. */
async function handle(chat: Chat, line: string): Promise<void> {
  const { dialogue, conversation } = chat;
  const [, name, argument = ""] = /^(\/\w+)(?: +(.*))?$/.exec(line.trim()) ?? [];
  try {
    if (name) {
      const command = COMMANDS.get(name.toLowerCase());
      if (!command) throw usageError(`There is no command ${name}. /help lists them.`);
      const reply = await command.run(chat, argument);
      if (reply) dialogue.print(reply);
    } else {
      await conversation.send(line);
    }
  } catch (error) {
    dialogue.report(error);
  }
  dialogue.gap();
}
