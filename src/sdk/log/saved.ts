import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { ellipsize, firstLine } from "../../util/text.js";
import type { Message } from "../core/messages.js";
import { findSession, isGeneratedId, isHashedName, storedName, subagentPrefix } from "./ids.js";
import { readRecords } from "./lines.js";
import type { LogRecord } from "./records.js";
import { State } from "./state.js";
import type { LogStore } from "./store.js";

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

export async function savedSessions(store: LogStore, cwd?: string): Promise<SessionInfo[]> {
  const project = cwd && (await realpath(cwd).catch(() => resolve(cwd)));
  const sessions: SessionInfo[] = [];
  for (const { id: name, updatedAt } of await store.list("")) {
    if (!isGeneratedId(name) && !isHashedName(name)) continue;
    const { header, title } = await headerAndTitle(store, name);
    const [id, folder] = [isGeneratedId(name) ? name : header?.id, header?.cwd ?? ""];
    if (id !== undefined && (!project || folder === project))
      sessions.push({ id, cwd: folder, title, updatedAt });
  }
  return sessions.sort((a, b) => b.updatedAt.getTime() - a.updatedAt.getTime());
}

/** Reads only as far as the first question, which is nearly always among the first five lines. */
async function headerAndTitle(
  store: LogStore,
  id: string,
  limit = 5,
): Promise<{ header: State["header"]; title: string }> {
  let header: State["header"];
  let question: string | undefined;
  const visit = (record: LogRecord) => {
    if (record.kind === "session") header = record;
    if (record.kind === "question")
      question ??=
        record.text.slice(0, record.typedLength).trim() || (record.images?.length ? "[image]" : record.text);
  };
  // A log that cannot be read stays in the list. Opening it says what is wrong.
  const lines = await readRecords(store, id, visit, limit).catch(() => 0);
  if (question === undefined && lines === limit) return headerAndTitle(store, id, limit * 16);
  return { header, title: ellipsize(firstLine(question ?? ""), 80) };
}

export async function transcriptOf(store: LogStore, typedId: string): Promise<Transcript> {
  const id = await findSession(store, typedId);
  const { messages } = await uncompactedState(store, storedName(id));
  const children = [];
  for (const log of await store.list(subagentPrefix(id))) {
    const { header, messages } = await uncompactedState(store, log.id);
    if (header?.subagent) children.push({ ...header, ...header.subagent, messages });
  }
  children.sort((a, b) => a.createdAt.localeCompare(b.createdAt) || a.position - b.position);
  const subagents = children.map(({ id, agent, callId, messages }) => {
    return { id, agent, callId, messages, subagents: [] };
  });
  return { id, messages, subagents };
}

async function uncompactedState(store: LogStore, id: string): Promise<State> {
  const state = new State();
  await readRecords(store, id, (record) => {
    if (record.kind !== "summary" && record.kind !== "shorten") state.apply(record);
  });
  return state;
}

/** Returns the records of a log that may still be open, without the turn that is under way. */
export async function finishedRecords(store: LogStore, id: string): Promise<LogRecord[]> {
  const state = new State();
  const records: LogRecord[] = [];
  let finished = 0;
  await readRecords(store, storedName(id), (record) => {
    state.apply(record);
    records.push(record);
    if (!state.inTurn) finished = records.length;
  });
  return records.slice(0, finished);
}
