import { type Mode, readSession, type SessionOptions } from "mino-sdk";
import { plural } from "../../util/text.js";
import { describeRoles } from "../commands/agents.js";
import { usageError } from "../exit.js";
import { type Flags, MODES } from "../flags.js";
import { findSession, sessionLine, usedSessions } from "../saved.js";
import { paint } from "../terminal.js";
import { tokens } from "../words.js";
import { indent } from "../wrap.js";
import type { Conversation } from "./conversation.js";
import type { Dialogue } from "./dialogue.js";

export interface Chat {
  dialogue: Dialogue;
  conversation: Conversation;
  /** Opens another session, and closes this one only when that has worked. */
  switchTo(flags: Flags, extra?: Pick<SessionOptions, "fork">): Promise<void>;
}

interface SlashCommand {
  argument?: string;
  summary: string;
  /** Returns what to print. */
  run(chat: Chat, argument: string): Promise<string> | string;
}

const LISTED_SESSIONS = 15;

const MEANINGS: Record<Mode, string> = {
  manual: "Reads run; everything else asks.",
  "accept-edits": "Edits and sandboxed commands run without asking.",
  bypass: "Every call runs without asking, even a command outside the sandbox.",
};

const KEYS = `Type during a turn to steer it. Ctrl+C cancels the turn, clears the line, or at an empty prompt exits. ↑ brings back earlier lines, and Tab completes a command.`;

export const COMMANDS = new Map<string, SlashCommand>([
  ["/new", { summary: "Start a new session", run: startNew }],
  ["/sessions", { summary: "List this project's sessions", run: listRecent }],
  ["/resume", { argument: "ID", summary: "Continue a session; the start of its id will do", run: resume }],
  ["/fork", { summary: "Continue in a copy of this session", run: fork }],
  ["/clear", { summary: "Delete this conversation and its subagent logs", run: clear }],
  ["/compact", { summary: "Summarise older turns to make room", run: compact }],
  ["/mode", { argument: "[MODE]", summary: `Show or set the mode: ${MODES.join(", ")}`, run: mode }],
  ["/agents", { summary: "List the roles", run: ({ conversation }) => describeRoles(conversation.session) }],
  [
    "/usage",
    {
      summary: "Show this session's tokens and cost",
      run: ({ conversation }) => tokens(conversation.session.usage),
    },
  ],
  ["/help", { summary: "Show this list", run: help }],
  ["/exit", { summary: "Leave", run: () => "" }],
]);

async function startNew(chat: Chat): Promise<string> {
  await chat.switchTo({ cwd: chat.conversation.session.cwd });
  return "Started a new session.";
}

async function listRecent({ conversation: { session } }: Chat): Promise<string> {
  const saved = await usedSessions(session.cwd);
  const lines = saved
    .slice(0, LISTED_SESSIONS)
    .map((info) =>
      sessionLine(info.id === session.id ? { ...info, title: `(this one) ${info.title}` } : info),
    );
  if (saved.length > LISTED_SESSIONS) lines.push(paint("dim", `mino sessions lists all ${saved.length}.`));
  return lines.join("\n") || "No saved sessions yet.";
}

async function resume(chat: Chat, start: string): Promise<string> {
  if (!start) throw usageError("Say which one, as in /resume 5d0e. /sessions lists them.");
  const { id } = await findSession(start);
  if (id === chat.conversation.session.id) return "That is this session.";
  await chat.switchTo({ resume: id, cwd: undefined });
  return "";
}

async function fork(chat: Chat): Promise<string> {
  const { id, cwd } = chat.conversation.session;
  await chat.switchTo({ cwd }, { fork: id });
  return `This is a copy. The original is at /resume ${id}`;
}

async function clear({ conversation: { session }, dialogue }: Chat): Promise<string> {
  const { subagents } = await readSession(session.id);
  const logs = subagents.map(({ id, agent }) => paint("dim", `  ${id}  ${agent ?? ""}`.trimEnd()));
  const question = `Delete this conversation${logs.length > 0 ? ` and its ${plural(logs.length, "subagent log")}` : ""}?`;
  if (!(await dialogue.confirm(question, logs.join("\n")))) return "Nothing was deleted.";
  await session.clear();
  return "Cleared.";
}

async function compact({ conversation }: Chat): Promise<string> {
  const before = JSON.stringify(conversation.session.messages);
  await conversation.work("Summarising", (signal) => conversation.session.compact({ signal }));
  return JSON.stringify(conversation.session.messages) === before ? "The conversation is as it was." : "";
}

async function mode({ conversation: { session }, dialogue }: Chat, name: string): Promise<string> {
  const wanted = name ? MODES.find((mode) => mode === name.toLowerCase()) : session.mode;
  if (!wanted) throw usageError(`There is no mode "${name}". The modes are ${MODES.join(", ")}.`);
  const looser = MODES.indexOf(wanted) > MODES.indexOf(session.mode);
  if (!looser || (await dialogue.confirm(`Switch to ${wanted}?`, paint("yellow", MEANINGS[wanted]))))
    session.mode = wanted;
  return `Mode: ${session.mode}. ${MEANINGS[session.mode]}`;
}

function help(): string {
  const lines = [...COMMANDS].map(
    ([name, { argument = "", summary }]) => paint("cyan", `${name} ${argument}`.padEnd(14)) + summary,
  );
  return `${lines.join("\n")}\n\n${paint("dim", indent(KEYS, ""))}`;
}
