import { MinoError } from "../core/errors.js";
import { toLines } from "./lines.js";
import type { LogRecord } from "./records.js";
import { State } from "./state.js";
import { type LogWriter, storageFailed } from "./store.js";

/** An agent's state, and the writer that saves each change to it. Without a writer, nothing is saved. */
export class Log implements AsyncDisposable {
  readonly #unwritten: LogRecord[] = [];
  #writing?: Promise<void>;
  /** While this is true, records are held back. They are written with the first one that comes afterwards. */
  holding = false;

  /** A session's logs share `failure`. The first failed write aborts it, and no other write follows. */
  constructor(
    public state: State,
    private readonly failure: AbortController,
    private writer?: LogWriter,
    private savedLines = 0,
  ) {}

  /** Changes the state at once, and starts one write for all the records. Await `written` or `sync` before relying on it. */
  append(...records: LogRecord[]): void {
    this.failure.signal.throwIfAborted();
    for (const record of records) this.state.apply(record);
    if (!this.writer) return;
    this.#unwritten.push(...records);
    if (!this.holding) this.#writing ??= this.#write(this.writer);
  }

  /** Resolves once the records so far would survive the death of this process. */
  async written(): Promise<void> {
    await this.#writing;
    this.failure.signal.throwIfAborted();
  }

  /** Resolves once the records so far would survive a loss of power too. */
  async sync(): Promise<void> {
    await this.written();
    await this.writer?.sync?.().catch(this.#fail);
    this.failure.signal.throwIfAborted();
  }

  async replace(records: readonly LogRecord[]): Promise<void> {
    await this.written();
    await this.writer?.replace(toLines(records, 0)).catch(this.#fail);
    this.failure.signal.throwIfAborted();
    this.#unwritten.length = 0;
    this.savedLines = records.length;
    this.state = new State(this.state.model);
    for (const record of records) this.state.apply(record);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#writing;
    this.writer?.close?.();
    this.writer = undefined;
  }

  /** One write is under way at a time. The records that arrive meanwhile go together in the next. */
  async #write(writer: LogWriter): Promise<void> {
    try {
      while (this.#unwritten.length > 0 && !this.failure.signal.aborted) {
        const lines = toLines(this.#unwritten.splice(0), this.savedLines);
        if (!(await writer.append(this.savedLines, lines)))
          throw new MinoError("session_busy", "Another process has written to this session. Open it again.");
        this.savedLines += lines.length;
      }
    } catch (cause) {
      this.#fail(cause);
    }
    this.#writing = undefined;
  }

  readonly #fail = (cause: unknown) => this.failure.abort(storageFailed(cause));
}
