import { existsSync, rmSync, statSync, utimesSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { fieldsOf } from "../../git/output.js";
import { type Git, gitWith } from "../../git/run.js";
import { messageOf } from "../../util/errors.js";
import { attempt } from "../../util/paths.js";
import { Semaphore } from "../../util/semaphore.js";
import { MinoError, stopped } from "../core/errors.js";
import { createScratch, removeScratch } from "../workspace/scratch.js";
import type { Workspace } from "../workspace/workspace.js";
import { combineTurns, type TurnTrees } from "./combine-turns.js";
import { decodePath } from "./git-paths.js";
import { patchText } from "./patch.js";
import { Recorder, type TurnStart } from "./recorder.js";
import { enclosingRepository } from "./repository.js";
import { ownGit, writeEmptyGitFolder } from "./store.js";
import { blockedPaths, changesBetween, fillIndex, writeChanges } from "./trees.js";

/** During a turn, the history file is touched this often, to show when the process was last alive. */
const HEARTBEAT_MS = 1000;

interface History {
  /** The turns that changed a file, oldest first. */
  turns: TurnTrees[];
  /** The start of the turn that is under way. */
  open?: TurnStart;
}

const folderOf = (home: string, sessionId: string) => join(home, "checkpoints", sessionId);

export function removeCheckpoints(home: string, sessionId: string): Promise<void> {
  return rm(folderOf(home, sessionId), { recursive: true, force: true });
}

/** Records the project's files before and after each turn, for diff and undo, in the session's own git folder. */
export class Checkpoints implements AsyncDisposable {
  readonly #queue = new Semaphore(1);
  #folder = "";
  #history: History = { turns: [] };
  #isLoaded = false;
  #heartbeat?: NodeJS.Timeout;

  constructor(
    private readonly workspace: Workspace,
    private readonly sessionId: string,
  ) {}

  /** Call it before each call that is not read-only. It records the files once in a turn. */
  beforeChange(signal: AbortSignal): Promise<void> {
    return this.#inOrder(async () => {
      await this.#load();
      if (this.#history.open) return;
      await this.#save({ ...this.#history, open: await this.#recorder(signal).start() });
      // If the process dies, this file's time tells the turn's changes from those that people make afterwards.
      const beat = () => attempt(() => utimesSync(this.#historyFile, new Date(), new Date()));
      this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
    }, signal);
  }

  endTurn(): Promise<void> {
    return this.#inOrder(() => this.#endTurn());
  }

  /** What the turns changed, as input for `git apply`. Its paths start at the repository's top, as git's do. */
  diff(): Promise<string> {
    return this.#inOrder(async () => {
      await this.#load();
      const git = this.#draftGit();
      const { before, after } = await combineTurns(git, this.#folder, await this.#turnsSoFar());
      const { root } = this.workspace;
      const prefix = relative(enclosingRepository(root) ?? root, root);
      const prefixes = [`--src-prefix=${join("a", prefix)}/`, `--dst-prefix=${join("b", prefix)}/`];
      return patchText(git, "diff-tree", ["-r", ...prefixes, before, after]);
    });
  }

  /** Takes back the last turn that changed files. A file that has changed since is left, and named in `kept`. */
  undo(): Promise<{ restored: string[]; kept: string[] }> {
    return this.#inOrder(async () => {
      await this.#load();
      await this.#endTurn();
      const last = this.#history.turns.at(-1);
      if (!last) return { restored: [], kept: [] };
      const [git, { root }] = [this.#draftGit(), this.workspace];
      const changes = await changesBetween(git, last.after, last.before);
      const afterTurn = changes.map(({ path, oldMode, oldId }) => ({ path, mode: oldMode, id: oldId }));
      await fillIndex(git, afterTurn);
      await git(["update-index", "-q", "--refresh"]);
      const kept = new Set(fieldsOf(await git(["diff-files", "--name-only", "-z"]), "latin1"));
      const toRestore = () => changes.filter(({ path }) => !kept.has(path));
      for (const path of blockedPaths(root, toRestore())) kept.add(path);
      await writeChanges(git, root, toRestore());
      await this.#save({ turns: this.#history.turns.slice(0, -1) });
      return {
        restored: toRestore().map(({ path }) => decodePath(path)),
        kept: [...kept].sort().map(decodePath),
      };
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.workspace.persist) return this.endTurn();
    clearInterval(this.#heartbeat);
    await this.#inOrder(async () => this.#folder && removeScratch(this.#folder));
  }

  async #inOrder<T>(work: () => Promise<T>, signal = new AbortController().signal): Promise<T> {
    try {
      return await this.#queue.use(signal, work);
    } catch (cause) {
      if (signal.aborted) throw stopped(signal);
      if (cause instanceof MinoError) throw cause;
      throw new MinoError("storage_failed", `Cannot use the session's checkpoints: ${messageOf(cause)}`, {
        cause,
      });
    }
  }

  async #load(): Promise<void> {
    if (this.#isLoaded) return;
    const { home, persist } = this.workspace;
    this.#folder ||= persist ? folderOf(home, this.sessionId) : await createScratch();
    await mkdir(this.#folder, { recursive: true, mode: 0o700 });
    await writeEmptyGitFolder(this.#folder);
    if (existsSync(this.#historyFile)) {
      this.#history = JSON.parse(await readFile(this.#historyFile, "utf8"));
      await this.#endTurn(statSync(this.#historyFile).mtimeMs + 2 * HEARTBEAT_MS);
    }
    this.#isLoaded = true;
  }

  async #endTurn(notAfter?: number): Promise<void> {
    clearInterval(this.#heartbeat);
    if (this.#history.open) await this.#save({ turns: await this.#turnsSoFar(notAfter) });
  }

  async #turnsSoFar(notAfter?: number): Promise<TurnTrees[]> {
    const { turns, open } = this.#history;
    if (!open) return turns;
    const after = await this.#recorder().end(open, notAfter);
    return after === open.tree ? turns : [...turns, { before: open.tree, after }];
  }

  async #save(history: History): Promise<void> {
    const draft = `${this.#historyFile}.new`;
    await writeFile(draft, JSON.stringify(history), { flush: true });
    await rename(draft, this.#historyFile);
    this.#history = history;
  }

  get #historyFile(): string {
    return join(this.#folder, "turns.json");
  }

  #recorder(signal?: AbortSignal): Recorder {
    return new Recorder(this.workspace, this.#folder, signal);
  }

  /** Returns git with a temporary index, so that the recorder's index stays as it is. */
  #draftGit(): Git {
    const index = join(this.#folder, "draft-index");
    rmSync(`${index}.lock`, { force: true });
    return gitWith(ownGit(this.#folder, this.workspace.root), { env: { GIT_INDEX_FILE: index } });
  }
}
