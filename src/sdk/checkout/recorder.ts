import { accessSync, constants, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { fieldsOf } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { attempt, isWithin } from "../../util/paths.js";
import { whyClosed } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import { decodePath, entryAt, foldersAbove, inputOf, isFileOrLink, onDisk } from "./git-paths.js";
import { enclosingRepository, gitIn } from "./repository.js";
import { ownGit } from "./store.js";
import { writeTree } from "./trees.js";

const MAX_FILE_BYTES = 32 * 1024 * 1024;

/** The state of the project before a turn. */
export interface TurnStart {
  tree: string;
  /** Paths that existed but were not recorded. If the turn makes one recordable, it must not count as new. */
  skipped: string[];
}

interface Listing {
  files: string[];
  ignored: string[];
}

/** Records a project's files as trees in the git folder `folder`. Its index saves rereading unchanged files. */
export class Recorder {
  readonly #git: Git;

  constructor(
    private readonly workspace: Workspace,
    private readonly folder: string,
    private readonly signal?: AbortSignal,
  ) {
    this.#git = ownGit(folder, workspace.root, signal);
  }

  async start(): Promise<TurnStart> {
    const { files, ignored, recorded, changed } = await this.#survey();
    const candidates = [...files].filter((path) => !recorded.has(path) || changed.has(path));
    const taken = new Set(candidates.filter((path) => this.#isRecordable(path)));
    const refused = candidates.filter((path) => !taken.has(path));
    const tree = await this.#update(
      [...refused, ...[...recorded].filter((path) => !files.has(path))],
      [...taken],
    );
    return { tree, skipped: [...ignored, ...refused.filter((path) => this.#holdsFile(path))] };
  }

  /** Records the files again after `start`, and returns the tree. A change later than `notAfter` is left out. */
  async end(start: TurnStart, notAfter = Infinity): Promise<string> {
    const { files, recorded, changed } = await this.#survey();
    const skipped = new Set(start.skipped);
    const wasSkipped = (path: string) => [path, ...foldersAbove(path)].some((place) => skipped.has(place));
    const added = [...files].filter((path) => !recorded.has(path) && !wasSkipped(path));
    return this.#update(
      [...changed].filter((path) => !this.#holdsFile(path)),
      [...changed, ...added].filter((path) => this.#isRecordable(path, notAfter)),
    );
  }

  async #survey() {
    const { root } = this.workspace;
    // A git that was killed leaves its lock. Only one process has the session open.
    rmSync(join(this.folder, "index.lock"), { force: true });
    const top = enclosingRepository(root);
    const [fromTop, tracked, recorded, changed] = await Promise.all([
      this.#list(top ?? root, root),
      // A tracked file counts even if a rule ignores it. Git refuses to read another user's repository.
      top ? pathsOf(gitIn(root, this.signal)(["ls-files", "-z"])).catch(() => []) : [],
      pathsOf(this.#git(["ls-files", "-z"])),
      pathsOf(this.#git(["diff-files", "--name-only", "-z"])),
    ]);
    // If a repository, such as one of dotfiles, ignores the whole project, only the project's own rules count.
    const { files, ignored } = fromTop ?? (await this.#list(root, root)) ?? { files: [], ignored: [] };
    return {
      files: new Set([...files, ...tracked]),
      ignored,
      recorded: new Set(recorded),
      changed: new Set(changed),
    };
  }

  /** Lists `folder` by the ignore rules from `top` down. Returns undefined if they ignore the folder itself. */
  async #list(top: string, folder: string): Promise<Listing | undefined> {
    const { root } = this.workspace;
    const status = ["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching"];
    const git = ownGit(this.folder, top, this.signal);
    const env = { GIT_INDEX_FILE: join(this.folder, "no-index") };
    const output = git([...status, `:(literal)${relative(top, folder)}`], { env });
    const [from, to] = [top, root].map((path) => Buffer.from(path).toString("latin1")) as [string, string];
    const listing: Listing = { files: [], ignored: [] };
    const nested: Listing[] = [];
    for (const entry of await pathsOf(output)) {
      const path = relative(to, join(from, entry.slice("?? ".length)));
      if (path === "" || path.split("/")[0] === "..") return undefined;
      if (entry.startsWith("!!")) listing.ignored.push(path);
      else if (!entry.endsWith("/")) listing.files.push(path);
      else {
        // Git names a nested repository, such as a submodule, without entering it.
        const inner = join(root, decodePath(path));
        nested.push((await this.#list(inner, inner)) ?? { files: [], ignored: [path] });
      }
    }
    const all = [listing, ...nested];
    return { files: all.flatMap(({ files }) => files), ignored: all.flatMap(({ ignored }) => ignored) };
  }

  #holdsFile(path: string): boolean {
    return isFileOrLink(entryAt(this.workspace.root, path));
  }

  #isRecordable(path: string, notAfter = Infinity): boolean {
    const { root } = this.workspace;
    const place = join(root, decodePath(path));
    if (whyClosed(this.workspace, place) || isWithin(this.folder, place)) return false;
    const stats = entryAt(root, path);
    if (!stats || stats.size > MAX_FILE_BYTES || stats.ctimeMs > notAfter) return false;
    const isReadable = () => attempt(() => accessSync(onDisk(root, path), constants.R_OK) ?? true) === true;
    return stats.isSymbolicLink() || (stats.isFile() && isReadable());
  }

  async #update(removed: string[], present: string[]): Promise<string> {
    const update = (flags: string[], paths: string[]) =>
      paths.length > 0 && this.#git(["update-index", ...flags, "-z", "--stdin"], { input: inputOf(paths) });
    await update(["--force-remove"], removed);
    await update(["--add", "--remove", "--replace"], present);
    return writeTree(this.#git);
  }
}

const pathsOf = async (output: Promise<Buffer>) => fieldsOf(await output, "latin1");
