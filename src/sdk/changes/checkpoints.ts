import { existsSync, mkdirSync, mkdtempSync, utimesSync } from "node:fs";
import { appendFile, mkdir, readdir, readFile, rm, stat } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { encodePath, entryAt } from "../../git/paths.js";
import { messageOf } from "../../util/errors.js";
import { attempt } from "../../util/paths.js";
import { writePrivateFile } from "../../util/private-file.js";
import { Semaphore } from "../../util/semaphore.js";
import { MinoError, stopped } from "../core/errors.js";
import { createScratch, removeScratch } from "../workspace/scratch.js";
import type { Workspace } from "../workspace/workspace.js";
import { Contents } from "./contents.js";
import {
  type Change,
  type Heads,
  type History,
  KEPT_MS,
  type RecordedTurn,
  removeExpired,
  sessionFolder,
  sharedFolder,
} from "./history.js";
import { migrateCheckpoints } from "./migrate-checkpoints.js";
import { headAt, Recorder } from "./recorder.js";
import { diffOf } from "./session-diff.js";
import { takeBack, type UndoResult } from "./take-back.js";

/** While a command runs, the history file is touched this often, to show when the process was last alive. */
const HEARTBEAT_MS = 1000;
const HISTORY = "history.json";
/** Each line is a list of what the recorder found. Together they are the project as it was last seen. */
const SEEN = "seen.jsonl";

/** Records what each tool call changes in the project, for diff and undo. */
export class Checkpoints {
  readonly #queue = new Semaphore(1);
  #folder: string;
  #contents: Contents;
  #recorder: Recorder;
  #isLoaded = false;
  #turns: RecordedTurn[] = [];
  /** The last of the turns, until it ends. */
  #openTurn?: RecordedTurn;
  /** The calls under way, each with the one file that it changes. A command has none, as it may change any. */
  readonly #calls = new Set<{ path?: string; start: number }>();
  /** The heads as they were at the last look at the files. */
  #heads: Heads = {};
  #heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly workspace: Workspace,
    sessionId: string,
  ) {
    this.#folder = sessionFolder(workspace.home, sessionId);
    this.#contents = new Contents(sharedFolder(workspace.home));
    this.#recorder = new Recorder(workspace, this.#contents);
  }

  /**
   * Call it before a call with effects, and the function that it returns after. Only what changes between counts.
   * `file` is the only one that will change, if that is known.
   */
  record(signal: AbortSignal, file?: string): Promise<() => Promise<void>> {
    return this.#inOrder(async () => {
      const path = file && encodePath(file);
      await this.#look(path, signal);
      if (this.#recorder.isOutdated && this.#calls.size === 0) {
        await this.#startAfresh();
        await this.#look(path, signal);
      }
      const call = { path, start: Date.now() };
      const end = () =>
        this.#inOrder(() =>
          this.#look(path)
            .finally(() => this.#calls.delete(call))
            .then(() => this.#save()),
        );
      this.#calls.add(call);
      if (path) return end;
      this.#currentTurn();
      await this.#save().catch((error) => {
        this.#calls.delete(call);
        throw error;
      });
      return end;
    }, signal);
  }

  /** What later calls change is another turn's. */
  endTurn(): void {
    this.#openTurn = undefined;
  }

  /** What the turns changed, as input for `git apply`. */
  diff(): Promise<string> {
    const changes = () => this.#turns.flatMap((turn) => turn.changes);
    return this.#inOrder(() => diffOf(changes(), this.workspace.root, this.#contents));
  }

  /** Takes back the last turn that changed anything. */
  undo(): Promise<UndoResult> {
    return this.#inOrder(async () => {
      this.endTurn();
      const { root, home, persist } = this.workspace;
      const makeBackupFolder = () => {
        const parent = persist ? join(home, "undone") : tmpdir();
        mkdirSync(parent, { recursive: true, mode: 0o700 });
        return mkdtempSync(
          join(parent, `${persist ? "" : "mino-undone-"}${new Date().toISOString().slice(0, 10)}-`),
        );
      };
      for (let turn = this.#turns.at(-1); turn; turn = this.#turns.at(-1)) {
        await this.#look();
        const project = { root, contents: this.#contents, recorder: this.#recorder, makeBackupFolder };
        const { isDeclined, ...result } = await takeBack(turn, project);
        if (!isDeclined) this.#turns.pop();
        await this.#save();
        if (result.restored.length + result.kept.length > 0) return result;
      }
      return { restored: [], kept: [], reasons: {} };
    });
  }

  async close(): Promise<void> {
    clearInterval(this.#heartbeat);
    if (!this.#isLoaded) return;
    await this.#inOrder(() =>
      this.workspace.persist ? rm(join(this.#folder, SEEN), { force: true }) : removeScratch(this.#folder),
    );
  }

  /** Runs one piece of work at a time. The first loads what earlier processes have stored. */
  async #inOrder<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    try {
      return await this.#queue.use(signal, async () => {
        if (!this.#isLoaded) await this.#load();
        this.#turns = this.#turns.filter(
          (turn) => turn === this.#openTurn || turn.end > Date.now() - KEPT_MS,
        );
        return work();
      });
    } catch (cause) {
      if (signal?.aborted) throw stopped(signal);
      if (cause instanceof MinoError) throw cause;
      throw new MinoError("storage_failed", `Cannot use the session's checkpoints: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  /** Looks at one file, or at all. What has changed is the turn's only if a call that is under way could do it. */
  async #look(path?: string, signal?: AbortSignal): Promise<void> {
    // The folder comes first, since without it the deletion of another session would take the shared copies along.
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await (path ? this.#recorder.look([path]) : this.#recorder.scan(signal));
    const calls = [...this.#calls];
    const commands = calls.filter((call) => !call.path);
    const start = Math.min(...commands.map((call) => call.start));
    const changes = this.#recorder.takeChanges(commands.length > 0 ? start : 0);
    const isOwn = (change: Change) =>
      calls.some((call) => !call.path || `${call.path}/`.startsWith(`${change.path}/`));
    if (calls.length > 0)
      addChanges(this.#currentTurn(), changes.filter(isOwn), commands.length > 0, this.#heads);
    const seen = JSON.stringify(changes.map(({ path, after }) => ({ path, after })));
    if (changes.length > 0) await appendFile(join(this.#folder, SEEN), `${seen}\n`);
    // A command that is still running may have moved HEAD, and files that only a scan will find.
    if (!path || commands.length === 0) this.#heads = await this.#recorder.heads();
  }

  /** Returns the turn that is open, and begins one if none is. */
  #currentTurn(): RecordedTurn {
    if (!this.#openTurn) {
      const start = Math.min(Date.now(), ...[...this.#calls].map((call) => call.start));
      this.#openTurn = { start, end: start, changes: [] };
      this.#turns.push(this.#openTurn);
    }
    this.#openTurn.ranCommands ||= [...this.#calls].some(({ path }) => !path);
    return this.#openTurn;
  }

  async #startAfresh(): Promise<void> {
    this.#recorder = new Recorder(this.workspace, this.#contents);
    await rm(join(this.#folder, SEEN), { force: true });
  }

  async #save(): Promise<void> {
    const file = join(this.#folder, HISTORY);
    const isRunning = [...this.#calls].some(({ path }) => !path);
    const history: History = { turns: this.#turns, running: isRunning ? { heads: this.#heads } : undefined };
    clearInterval(this.#heartbeat);
    await writePrivateFile(file, JSON.stringify(history), "update");
    const beat = () => attempt(() => utimesSync(file, new Date(), new Date()));
    if (isRunning) this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  async #load(): Promise<void> {
    const { root, home, persist } = this.workspace;
    if (!persist) {
      this.#folder = (await createScratch()).path;
      this.#contents = new Contents(join(this.#folder, "objects"));
    }
    const inFolder = (name: string) => join(this.#folder, name);
    const isFirstFormat = existsSync(inFolder("turns.json"));
    const stored = existsSync(inFolder(HISTORY))
      ? await readStored(this.#folder)
      : isFirstFormat && (await migrateCheckpoints(this.#folder, root, this.#contents));
    if (stored) {
      const { turns, running } = stored.history;
      const last = turns.at(-1);
      if (running && last) {
        // The process died during a command. What changed after its last sign of life is not that command's.
        const recorder = new Recorder(this.workspace, this.#contents);
        for (const { path, after } of stored.seen) recorder.assume(path, after);
        await recorder.scan();
        const isInTime = ({ path }: Change) =>
          (entryAt(root, path)?.ctimeMs ?? 0) <= stored.lastAlive + 2 * HEARTBEAT_MS;
        addChanges(last, recorder.takeChanges(last.start).filter(isInTime), true, running.heads);
      }
      this.#turns = turns;
      await this.#save();
      if (isFirstFormat)
        for (const name of await readdir(this.#folder))
          if (name !== HISTORY) await rm(inFolder(name), { recursive: true });
    }
    await this.#startAfresh();
    if (persist) await removeExpired(home);
    this.#isLoaded = true;
  }
}

function addChanges(turn: RecordedTurn, changes: readonly Change[], byCommand: boolean, heads?: Heads): void {
  for (const change of changes)
    turn.changes.push({ ...change, byCommand, head: heads && headAt(heads, change.path) });
  turn.end = Date.now();
}

async function readStored(folder: string) {
  const history: History = JSON.parse(await readFile(join(folder, HISTORY), "utf8"));
  const text = history.running ? await readFile(join(folder, SEEN), "utf8").catch(() => "") : "";
  // A crash may have cut the last line short.
  const seen = text
    .split("\n")
    .slice(0, -1)
    .flatMap((line): Change[] => JSON.parse(line));
  // Without that file, the whole project would look like the command's work.
  if (seen.length === 0) history.running = undefined;
  return { history, seen, lastAlive: (await stat(join(folder, HISTORY))).mtimeMs };
}
