import { MinoError } from "../core/errors.js";
import { findSession, newSessionId, subagentPrefix } from "./ids.js";
import { readRecords } from "./lines.js";
import { Log } from "./log.js";
import type { LogRecord, RecordOf } from "./records.js";
import { finishedRecords } from "./saved.js";
import { State } from "./state.js";
import { type LogStore, openWriter, rethrowAsStorage, storageFailed } from "./store.js";

interface LogOptions {
  store: LogStore;
  persist: boolean;
  /** The name of the model that will continue the conversation. */
  model: string;
  resume?: string;
  fork?: string;
  /** Where a fork works and reads its catalogs, if not where the original did. */
  cwd?: string;
  catalogRoot?: string;
  notice(message: string): void;
}

/** What one open session has in its store: a lock, its main log, and a log for each subagent. */
export class SessionLogs {
  id = newSessionId();
  readonly #failure = new AbortController();
  /** Aborts, with the error as its reason, when any of the logs cannot be written. */
  readonly failed: AbortSignal = this.#failure.signal;
  main = new Log(new State(), this.#failure);
  #lock?: AsyncDisposable;

  constructor(private readonly options: LogOptions) {}

  /** Locks the session and loads its main log. Call `close` even if this fails. */
  async open(): Promise<void> {
    const { store, persist, model, resume, fork } = this.options;
    if (resume !== undefined) this.id = await findSession(store, resume);
    const copied = fork === undefined ? [] : await finishedRecords(store, await findSession(store, fork));
    if (persist && store.lock) {
      this.#lock = await store.lock(this.id);
      if (!this.#lock)
        throw new MinoError(
          "session_busy",
          `Session ${this.id} is open elsewhere. Close it there, or fork it.`,
        );
    }
    const state = new State(model);
    const lines =
      resume === undefined ? 0 : await readRecords(store, this.id, (record) => state.apply(record));
    this.main = this.#openLog(this.id, state, lines);
    for (const record of copied) this.main.append(this.#forFork(record));
  }

  createSubagentLog(id: string, cwd: string, model: string, subagent: RecordOf<"session">["subagent"]): Log {
    const log = this.#openLog(subagentPrefix(this.id) + id, new State(model));
    log.append({ ...header(id, cwd), subagent });
    return log;
  }

  /** Removes the conversation and the subagents' logs. The id, the catalogs and the usage stay. */
  async clear(): Promise<void> {
    const { store, persist } = this.options;
    const { header, agents, skills, usage } = this.main.state;
    await this.main.replace([
      ...[header, agents, skills].flatMap((kept) => kept ?? []),
      { kind: "usage", usage },
    ]);
    const subagents = persist ? await store.list(subagentPrefix(this.id)).catch(rethrowAsStorage) : [];
    for (const { id } of subagents) await store.remove(id).catch(rethrowAsStorage);
  }

  /** With `discard`, a session that this opening created is removed again. A resumed one always stays. */
  async close({ discard = false } = {}): Promise<void> {
    const { store, persist, resume } = this.options;
    await using _lock = this.#lock;
    await this.main[Symbol.asyncDispose]();
    // The caller has an error of its own to report, which matters more than a log that stays.
    if (discard && persist && resume === undefined) await store.remove(this.id).catch(() => {});
  }

  #openLog(id: string, state: State, lines = 0): Log {
    const { store, persist, notice } = this.options;
    try {
      this.failed.throwIfAborted();
      return new Log(state, this.#failure, persist ? openWriter(store, id, notice) : undefined, lines);
    } catch (cause) {
      this.#failure.abort(storageFailed(cause));
      throw this.failed.reason;
    }
  }

  #forFork(record: LogRecord): LogRecord {
    const { cwd, catalogRoot = cwd } = this.options;
    if (record.kind === "session") return header(this.id, cwd ?? record.cwd);
    return "root" in record ? { ...record, root: catalogRoot ?? record.root } : record;
  }
}

export function header(id: string, cwd: string): RecordOf<"session"> {
  return { kind: "session", id, cwd, createdAt: new Date().toISOString() };
}
