import { homedir } from "node:os";
import { resolve } from "node:path";
import { readSession } from "mino-sdk";
import { EFFORTS } from "../../providers/settings.js";
import { plural } from "../../util/text.js";
import { changeRules, describeRule, readRules, rulesPath } from "../approvals/saved-rules.js";
import { describeRoles } from "../commands/agents.js";
import { readImage } from "../commands/run-input.js";
import { usageError } from "../exit.js";
import { MODES } from "../flags.js";
import { oneLine, paint, safe } from "../output/terminal.js";
import { MODE_MEANINGS, shortPath } from "../output/words.js";
import { readConfig } from "../settings/config.js";
import { findSession, sessionLine, usedSessions } from "../settings/saved-sessions.js";
import { reviewAndFix, showDiff, undo } from "./changes.js";
import { wholeOutput } from "./code.js";
import type { Conversation } from "./conversation.js";
import { chooseSession } from "./history.js";
import { jobs } from "./jobs.js";
import { rewind } from "./rewind.js";
import type { Block } from "./screen.js";

interface SlashCommand {
  argument?: string;
  /** What Tab offers for the argument. */
  choices?: readonly string[];
  summary: string;
  /** It changes neither the files nor the conversation, so it runs at once even while a question is open. */
  readOnly?: boolean;
  /** Returns what to print. */
  run(chat: Conversation, argument: string): Promise<Block> | Block;
}

const LISTED_SESSIONS = 15;

const KEYS = `@ completes a file's name, and !COMMAND runs a command in the sandbox. Ctrl+J starts a new line, and ↑ brings back earlier messages. Type during a turn to steer it; Esc cancels it. Ctrl+C clears the line, and twice at an empty prompt exits.`;

export const COMMANDS: Record<string, SlashCommand> = {
  "/diff": { summary: "Show what this session has changed", readOnly: true, run: showDiff },
  "/undo": { summary: "Take back the last turn that changed files", run: undo },
  "/rewind": { summary: "Go back to an earlier message; files stay as they are", run: rewind },
  "/review": {
    argument: "[BASE]",
    summary: "Review the project's change, then offer to fix it",
    run: reviewAndFix,
  },
  "/image": { argument: "FILE", summary: "Attach a picture to your next message", run: attachImage },
  "/output": {
    argument: "[N]",
    summary: "Show all output of the last command, or the Nth last",
    readOnly: true,
    run: output,
  },
  "/jobs": {
    argument: "[open PORT|stop N]",
    summary: "Show background commands, open a port, or stop one",
    readOnly: true,
    run: jobs,
  },
  "/cost": {
    summary: "Show the cost, reviews included, and the context used",
    readOnly: true,
    run: ({ view, session }) => view.spending.describe(session),
  },
  "/new": { summary: "Start a new session", run: startNew },
  "/sessions": { summary: "List this project's sessions", run: listRecent },
  "/resume": { argument: "[ID]", summary: "Continue a session, from a list or by its id", run: resume },
  "/fork": { summary: "Continue in a copy of this session", run: fork },
  "/clear": { summary: "Delete this conversation and its subagent logs", run: clear },
  "/compact": { argument: "[WHAT TO KEEP]", summary: "Summarise older turns to make room", run: compact },
  "/mode": {
    argument: "[MODE]",
    choices: MODES,
    summary: `Show or set the mode: ${MODES.join(", ")}`,
    run: mode,
  },
  "/model": { argument: "[NAME]", summary: "Show or change the model", run: model },
  "/effort": {
    argument: "[LEVEL]",
    choices: EFFORTS,
    summary: "Show or set how much the model reasons",
    run: effort,
  },
  "/permissions": {
    argument: "[remove N]",
    summary: "List or remove what is always allowed",
    run: permissions,
  },
  "/agents": { summary: "List the roles", run: ({ session }) => describeRoles(session) },
  "/help": { summary: "Show this list", run: help },
  "/exit": { summary: "Leave", run: () => "" },
};

/** Returns undefined if the line does not have a command's form, and no `command` if its name is unknown. */
export function parseCommand(line: string) {
  // Only the words of /compact may take several lines. Other such text is a message that begins with a path.
  const form = /^\s*\/compact\s/i.test(line) ? /^(\S+)\s*(.*)/s : /^(\/\w+)(?: +(.*))?$/;
  const [, name, argument = ""] = form.exec(line.trim()) ?? [];
  return name ? { name, argument, command: COMMANDS[name.toLowerCase()] } : undefined;
}

async function startNew(chat: Conversation): Promise<string> {
  await chat.switchTo({ cwd: chat.session.cwd });
  return "Started a new session.";
}

async function listRecent({ session }: Conversation): Promise<string> {
  const saved = await usedSessions(session.cwd);
  const lines = saved
    .slice(0, LISTED_SESSIONS)
    .map((info) =>
      sessionLine(info.id === session.id ? { ...info, title: `(this one) ${info.title}` } : info),
    );
  if (saved.length > LISTED_SESSIONS) lines.push(paint("dim", `mino sessions lists all ${saved.length}.`));
  return lines.join("\n") || "No saved sessions yet.";
}

async function resume(chat: Conversation, start: string): Promise<string> {
  const { dialogue, session } = chat;
  const id = start ? (await findSession(start)).id : await chooseSession(dialogue, session.cwd, session.id);
  if (!id) return "";
  if (id === session.id) return "That is this session.";
  await chat.switchTo({ resume: id, cwd: undefined });
  return "";
}

async function fork(chat: Conversation): Promise<string> {
  const { id, cwd } = chat.session;
  await chat.switchTo({ cwd, fork: id });
  return `This is a copy. The original is at /resume ${safe(id)}`;
}

async function clear(chat: Conversation): Promise<string> {
  const { subagents } = await readSession(chat.session.id);
  const logs = subagents.map(({ id, agent }) => paint("dim", `  ${id}  ${agent ?? ""}`.trimEnd()));
  const question = `Delete this conversation${logs.length > 0 ? ` and its ${plural(logs.length, "subagent log")}` : ""}?`;
  if (!(await chat.dialogue.confirm(question, logs.join("\n")))) return "Nothing was deleted.";
  await chat.clear();
  return "Cleared.";
}

async function compact(chat: Conversation, focus: string): Promise<string> {
  const before = JSON.stringify(chat.session.messages);
  await chat.cancellable("Summarising", (signal) => chat.session.compact({ focus, signal }));
  return JSON.stringify(chat.session.messages) === before ? "The conversation is as it was." : "";
}

async function mode({ session, dialogue }: Conversation, name: string): Promise<string> {
  const wanted = name ? MODES.find((mode) => mode === name.toLowerCase()) : session.mode;
  if (!wanted) throw usageError(`There is no mode "${name}". The modes are ${MODES.join(", ")}.`);
  const looser = MODES.indexOf(wanted) > MODES.indexOf(session.mode);
  if (!looser || (await dialogue.confirm(`Switch to ${wanted}?`, paint("yellow", MODE_MEANINGS[wanted]))))
    session.mode = wanted;
  return `Mode: ${session.mode}. ${MODE_MEANINGS[session.mode]}`;
}

async function model(chat: Conversation, name: string): Promise<string> {
  if (!name) return oneLine(`Model: ${chat.session.model.name}. To change it: /model NAME`);
  await chat.changeModel({ model: name });
  return oneLine(`Model: ${name}, until you leave the chat.`);
}

async function effort(chat: Conversation, name: string): Promise<string> {
  const levels = `The levels are ${EFFORTS.join(", ")}.`;
  if (!name)
    return `Effort: ${chat.current.flags.effort ?? (await readConfig()).effort ?? "the service decides"}. ${levels}`;
  const effort = EFFORTS.find((level) => level === name.toLowerCase());
  if (!effort) throw usageError(`There is no effort "${name}". ${levels}`);
  await chat.changeModel({ effort });
  return `Effort: ${effort}, until you leave the chat.`;
}

async function attachImage(chat: Conversation, typed: string): Promise<string> {
  // Piped text could come from anywhere, and this reads files that are closed to the model.
  if (!chat.dialogue.interactive)
    throw usageError("/image needs a terminal. In a script, use mino run --image.");
  if (!typed)
    throw usageError("Name the file, as in /image ~/Desktop/shot.png, or drag it here after /image.");
  // The completion of a name leaves an @. A terminal quotes a dragged file's name, or escapes its spaces.
  const name = typed.replace(/^@/, "");
  const path = /^(["'])(.*)\1$/.exec(name)?.[2] ?? name.replace(/\\(?=[^\w.])(.)/g, "$1");
  chat.images.push(await readImage(resolve(chat.session.cwd, path.replace(/^~(?=\/)/, homedir))));
  return paint("dim", "It goes with your next message. Ctrl+C at an empty prompt removes it.");
}

function output({ view }: Conversation, back: string): Block {
  const count = view.commandOutputs.length;
  if (count === 0) return "No command has run yet.";
  const text = view.commandOutputs[count - Number(back || 1)];
  if (text === undefined) throw usageError(`Give a number from 1, the last command, to ${count}.`);
  return text.trim() ? wholeOutput(text) : "It printed nothing.";
}

async function permissions({ session }: Conversation, argument: string): Promise<string> {
  const rules = await readRules(session.cwd);
  if (argument) {
    const which = /^remove +(\d+|all)$/i.exec(argument)?.[1]?.toLowerCase();
    const removed = rules
      .filter((_, index) => which === "all" || Number(which) === index + 1)
      .map(describeRule);
    if (removed.length === 0)
      throw usageError("Give a number that /permissions lists, as in /permissions remove 1, or say all.");
    await changeRules(session.cwd, (saved) => saved.filter((rule) => !removed.includes(describeRule(rule))));
    const hasHost = rules.some((rule) => rule.kind === "hosts" && removed.includes(describeRule(rule)));
    return `No longer allowed without asking: ${removed.join(", ")}${hasHost ? ". A host stays open until this session ends." : ""}`;
  }
  if (rules.length === 0)
    return "Nothing is always allowed in this project. To add to it, answer a question with p.";
  return [
    "Always allowed in this project:",
    ...rules.map((rule, index) => `${String(index + 1).padStart(3)}  ${describeRule(rule)}`),
    paint("dim", `/permissions remove N takes one out of ${shortPath(rulesPath())}`),
  ].join("\n");
}

function help(): string {
  const lines = Object.entries(COMMANDS).map(
    ([name, { argument = "", summary }]) => paint("cyan", `${name} ${argument}`.padEnd(25)) + summary,
  );
  return `${lines.join("\n")}\n\n${paint("dim", KEYS)}`;
}
