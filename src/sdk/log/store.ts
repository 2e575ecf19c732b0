import { rm } from "node:fs/promises";
import { lockSession } from "./lock.js";
import { Log, rethrowAsStorage, storageFailed } from "./log.js";
import { logPath, newSessionId, savedId, sessionsFolder, subagentsFolder } from "./paths.js";
import { readLog } from "./read.js";
import type { LogRecord, RecordOf } from "./records.js";
import { mendTail } from "./recover.js";
import { finishedRecords } from "./saved.js";
import { State } from "./state.js";

interface StoreOptions {
  home: string;
  persist: boolean;
  /** The name of the model that will continue the history. */
  model: string;
  resume?: string;
  fork?: string;
  /** Where a fork works and reads its catalogs, if not where the original did. */
  cwd?: string;
  catalogRoot?: string;
  notice(message: string): void;
}

/** One session's place on disk: its lock, its log, and its subagents' logs. */
export class Store {
  readonly id: string;
  readonly #storage = new AbortController();
  #log: Log;
  #unlock?: () => void;

  private constructor(private readonly options: StoreOptions) {
    this.id = options.resume === undefined ? newSessionId() : savedId(options.home, options.resume);
    this.#log = new Log(new State(options.model), this.#storage);
  }

  static async open(options: StoreOptions): Promise<Store> {
    const store = new Store(options);
    try {
      await store.#load();
      return store;
    } catch (error) {
      store.close();
      throw storageFailed(error);
    }
  }

  get log(): Log {
    return this.#log;
  }

  /** Aborts with `storage_failed` when any of the logs cannot be written. */
  get failed(): AbortSignal {
    return this.#storage.signal;
  }

  async #load(): Promise<void> {
    const { home, persist, resume, fork, notice } = this.options;
    const folder = sessionsFolder(home);
    const path = logPath(folder, this.id);
    const { state } = this.#log;
    const copied = fork === undefined ? [] : await finishedRecords(logPath(folder, savedId(home, fork)));
    if (persist) this.#unlock = await lockSession(folder, this.id);
    const end = resume === undefined ? undefined : await readLog(path, (record) => state.apply(record));
    if (persist) {
      const dropped = end && (await mendTail(path, end));
      if (dropped) notice(dropped);
      this.#log = new Log(state, this.#storage, { path, count: end?.count });
    }
    for (const record of copied) this.#log.append(this.#adopt(record));
  }

  #adopt(record: LogRecord): LogRecord {
    const { cwd, catalogRoot = cwd } = this.options;
    if (record.kind === "session") return header(this.id, cwd ?? record.cwd);
    return "root" in record ? { ...record, root: catalogRoot ?? record.root } : record;
  }

  subagentLog(id: string, cwd: string, subagent: RecordOf<"session">["subagent"]): Log {
    const { home, persist, model } = this.options;
    const saved = persist ? { path: logPath(subagentsFolder(home, this.id), id) } : undefined;
    const log = new Log(new State(model), this.#storage, saved);
    log.append({ ...header(id, cwd), subagent });
    return log;
  }

  /** Keeps the id, the catalogs and the tokens used. */
  async clear(): Promise<void> {
    const { header, agents, skills, usage } = this.#log.state;
    await this.#log.replace([
      ...[header, agents, skills].flatMap((kept) => kept ?? []),
      { kind: "usage", usage },
    ]);
    if (!this.options.persist) return;
    await rm(subagentsFolder(this.options.home, this.id), { recursive: true, force: true }).catch(
      rethrowAsStorage,
    );
  }

  close(): void {
    this.#log[Symbol.dispose]();
    this.#unlock?.();
  }
}

export function header(id: string, cwd: string): RecordOf<"session"> {
  return { kind: "session", id, cwd, createdAt: new Date().toISOString() };
}
