import { readdir, realpath, stat } from "node:fs/promises";
import { resolve } from "node:path";
import { hasCode } from "../../util/errors.js";
import { ellipsize, firstLine } from "../../util/text.js";
import type { Message } from "../core/messages.js";
import { idOf, logPath, savedId, sessionsFolder, subagentsFolder } from "./paths.js";
import { readLog } from "./read.js";
import type { LogRecord } from "./records.js";
import { State } from "./state.js";

export interface SessionInfo {
  id: string;
  cwd: string;
  title: string;
  updatedAt: Date;
}

export interface Transcript {
  id: string;
  messages: Message[];
  subagents: (Transcript & { agent: string | null; callId: string | null })[];
}

export async function savedSessions(home: string, cwd?: string): Promise<SessionInfo[]> {
  const project = cwd && (await realpath(cwd).catch(() => resolve(cwd)));
  const sessions: SessionInfo[] = [];
  for (const id of await idsIn(sessionsFolder(home))) {
    const info = await infoOf(logPath(sessionsFolder(home), id), id);
    if (info && (!project || info.cwd === project)) sessions.push(info);
  }
  return sessions.sort((a, b) => b.updatedAt.getTime() - a.updatedAt.getTime());
}

async function infoOf(path: string, id: string): Promise<SessionInfo | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats) return undefined;
  const info = { id, cwd: "", title: "", updatedAt: stats.mtime };
  await readLog(path, (record) => {
    if (record.kind === "session") info.cwd = record.cwd;
    if (record.kind !== "question") return undefined;
    info.title = ellipsize(firstLine(record.text), 80);
    return "stop";
  }).catch(() => {
    // A log that cannot be read stays in the list. Opening it says what is wrong.
  });
  return info;
}

export async function transcriptOf(home: string, typedId: string): Promise<Transcript> {
  const id = savedId(home, typedId);
  const { messages } = await wholeHistory(logPath(sessionsFolder(home), id));
  const folder = subagentsFolder(home, id);
  const children = [];
  for (const childId of await idsIn(folder)) {
    const { header, messages } = await wholeHistory(logPath(folder, childId));
    if (header?.subagent) children.push({ ...header, ...header.subagent, messages });
  }
  children.sort((a, b) => a.createdAt.localeCompare(b.createdAt) || a.position - b.position);
  const subagents = children.map(({ id, agent, callId, messages }) => {
    return { id, agent, callId, messages, subagents: [] };
  });
  return { id, messages, subagents };
}

async function wholeHistory(path: string): Promise<State> {
  const state = new State();
  await readLog(
    path,
    (record) => record.kind === "summary" || record.kind === "shorten" || state.apply(record),
  );
  return state;
}

/** The records of a log that may still be open, without the turn that is under way. */
export async function finishedRecords(path: string): Promise<LogRecord[]> {
  const state = new State();
  const records: LogRecord[] = [];
  let finished = 0;
  await readLog(path, (record) => {
    state.apply(record);
    records.push(record);
    if (!state.inTurn) finished = records.length;
  });
  return records.slice(0, finished);
}

async function idsIn(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch((error: unknown) => {
    if (hasCode(error, "ENOENT")) return [];
    throw error;
  });
  return names.flatMap((name) => idOf(name) ?? []);
}
