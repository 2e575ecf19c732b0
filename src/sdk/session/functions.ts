import * as z from "zod";
import { scanRoles } from "../catalog/roles.js";
import { checkInput, checkOptions } from "../check.js";
import type { BatchResult } from "../core/results.js";
import { fileStore } from "../log/file-store.js";
import { findSession, lockSession, storedName, subagentPrefix } from "../log/ids.js";
import { type SessionInfo, savedSessions, type Transcript, transcriptOf } from "../log/saved.js";
import { rethrowAsStorage, type SessionStore } from "../log/store.js";
import type { Task } from "../subagents/jobs.js";
import type { Tool } from "../tools/custom.js";
import { agentInfo } from "./catalogs.js";
import { checkTasks, spawnOptions } from "./inputs.js";
import { openSession } from "./open.js";
import { sessionOptions } from "./options.js";
import type { CallOf, Session, SessionOptions, SpawnOptions, Typed } from "./types.js";

/** Opens a new session, or with `resume` or `fork` a saved one. Close it when you are done. */
export function createSession<Tools extends Tool = Tool>(
  options?: SessionOptions<Tools>,
): Promise<Session<CallOf<Tools, "input">>>;
export function createSession(options: SessionOptions = {}): Promise<Session> {
  return openSession(options);
}

/** Opens a session, runs one batch in it, and closes it. */
export function spawn<T, Tools extends Tool = Tool>(
  tasks: readonly Task[],
  options: SessionOptions<Tools> & SpawnOptions<T> & Typed<T>,
): Promise<BatchResult<T>>;
export function spawn<Tools extends Tool = Tool>(
  tasks: readonly Task[],
  options?: SessionOptions<Tools> & SpawnOptions,
): Promise<BatchResult>;
export async function spawn<T>(
  tasks: readonly Task[],
  options: SessionOptions & SpawnOptions<T> & Partial<Typed<T>> = {},
): Promise<BatchResult<T>> {
  // These are checked first, so that a mistake leaves no empty session behind.
  checkTasks(tasks);
  checkOptions(spawnOptions.loose(), options, "spawn");
  const { signal, onResult, output, ...rest } = options;
  const batch = { signal, onResult, output };
  await using session = await openSession(rest);
  return await session.spawn(tasks, batch);
}

const storageOptions = sessionOptions.pick({ home: true, store: true });

/** Lists the saved sessions, newest first. With `cwd`, it lists only those of that project. */
export async function listSessions(
  options: { home?: string | undefined; store?: SessionStore | undefined; cwd?: string | undefined } = {},
): Promise<SessionInfo[]> {
  const schema = storageOptions.extend({ cwd: z.string().optional() });
  const { home, store = fileStore(home), cwd } = checkOptions(schema, options, "listSessions");
  return savedSessions(store, cwd).catch(rethrowAsStorage);
}

/** Reads a saved session's whole history, and its subagents'. It takes no lock and changes nothing. */
export async function readSession(
  id: string,
  options: { home?: string | undefined; store?: SessionStore | undefined } = {},
): Promise<Transcript> {
  const { home, store = fileStore(home) } = checkOptions(storageOptions, options, "readSession");
  return transcriptOf(store, checkInput(z.string(), id, "session id")).catch(rethrowAsStorage);
}

/** Removes a saved session, with its subagents' logs and its checkpoints. Throws `session_busy` while it is open. */
export async function deleteSession(
  id: string,
  options: { home?: string | undefined; store?: SessionStore | undefined } = {},
): Promise<void> {
  const { home, store = fileStore(home) } = checkOptions(storageOptions, options, "deleteSession");
  try {
    const found = await findSession(store, checkInput(z.string(), id, "session id"));
    await using _lock = await lockSession(store, found);
    await (await import("../changes/history.js")).removeCheckpoints(home, storedName(found));
    for (const log of await store.list(subagentPrefix(found))) await store.remove(log.id);
    // The main log goes last, so that a deletion that failed can be repeated.
    await store.remove(storedName(found));
  } catch (error) {
    rethrowAsStorage(error);
  }
}

/** Lists the roles that a new session would get. It needs no model. */
export async function listAgents(
  options: Pick<SessionOptions, "cwd" | "agentDirs"> = {},
): Promise<Pick<Session, "agents" | "skipped">> {
  const schema = sessionOptions.pick({ cwd: true, agentDirs: true }).strip();
  const { cwd = process.cwd(), agentDirs } = checkOptions(schema, options, "listAgents");
  const { entries, skipped } = await scanRoles({ root: cwd, dirs: agentDirs, defined: [] });
  return { agents: entries.map(agentInfo), skipped };
}
