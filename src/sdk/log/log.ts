import { messageOf } from "../../util/errors.js";
import { MinoError } from "../core/errors.js";
import { LogFile } from "./file.js";
import type { LogRecord } from "./records.js";
import { State } from "./state.js";

/** An agent's state, and the file behind it if it is saved. */
export class Log implements Disposable {
  #file?: LogFile;

  /** `storage` is shared by a session's logs. The first failed write aborts it, and none follows. */
  constructor(
    public state: State,
    private readonly storage: AbortController,
    saved?: { path: string; count?: number },
  ) {
    if (saved) this.#file = this.#write(() => new LogFile(saved.path, saved.count));
  }

  append(record: LogRecord): void {
    this.#write(() => this.#file?.append(record));
    this.state.apply(record);
  }

  async sync(): Promise<void> {
    await this.#write(() => this.#file?.sync().catch(this.#fail));
  }

  async replace(records: readonly LogRecord[]): Promise<void> {
    await this.#write(() => this.#file?.replace(records).catch(this.#fail));
    this.state = new State(this.state.model);
    for (const record of records) this.state.apply(record);
  }

  [Symbol.dispose](): void {
    this.#file?.close();
    this.#file = undefined;
  }

  #write<T>(write: () => T): T {
    this.storage.signal.throwIfAborted();
    try {
      return write();
    } catch (error) {
      return this.#fail(error);
    }
  }

  readonly #fail = (cause: unknown): never => {
    this.storage.abort(storageFailed(cause));
    throw this.storage.signal.reason;
  };
}

export function storageFailed(cause: unknown): MinoError {
  if (cause instanceof MinoError) return cause;
  const advice = "Check the space and permissions of the Mino home, then open the session again.";
  return new MinoError("storage_failed", `Cannot use the session's log: ${messageOf(cause)}. ${advice}`, {
    cause,
  });
}

export function rethrowAsStorage(error: unknown): never {
  throw storageFailed(error);
}
