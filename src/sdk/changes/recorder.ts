import { readdirSync, type Stats } from "node:fs";
import { join } from "node:path";
import { setImmediate as nextTick } from "node:timers/promises";
import { fieldsOf, lineOrNone } from "../../git/output.js";
import { decodePath, foldersAbove, isFileOrLink, onDisk, readEntry } from "../../git/paths.js";
import { enclosingRepository, gitFolderOf } from "../../git/top.js";
import { isOutOfDescriptors } from "../../util/errors.js";
import { attempt, lstatsOf, stampOf } from "../../util/paths.js";
import { realHome, whyClosed } from "../workspace/paths.js";
import type { Workspace } from "../workspace/workspace.js";
import type { Contents } from "./contents.js";
import { type Change, DAY_MS, type Heads, isFolder, isSame, type Version } from "./history.js";
import { ignoreTest } from "./ignore-rules.js";
import { gitIn } from "./repository.js";

const MAX_FILE_BYTES = 32 * 1024 * 1024;
/** Some disks keep times in steps of two seconds, so a file newer than this may change again and keep its time. */
const SETTLE_MS = 2000;
/** The disk's clock lags behind the system's by at most this. */
export const CLOCK_LAG_MS = 10;
/** A scan lets the rest of the process run this often. */
const SLICE_MS = 50;
const GIT_MS = 10_000;

/** What was last seen at a path. */
interface Entry {
  path: string;
  /** The path as `fs` takes it. */
  place: string | Buffer;
  version?: Version;
  /** Decided when the entry appears, so that a change of the rules makes no file look new or removed. */
  ignored?: boolean;
  ino?: number;
  /** While these stay the same, a file is not read again, and a folder is not listed again. */
  ctimeMs?: number;
  size?: number;
  isListed?: boolean;
  children?: Map<string, Entry>;
}

/** Knows a project's files as they were last seen, keeps a copy of each, and tells what has changed since. */
export class Recorder {
  readonly #top: Entry;
  readonly #createdAt = Date.now();
  readonly #repositories = new Set(["."]);
  readonly #heads = new Map<string, { stamp?: string; commit: string }>();
  #tracked?: Set<string>;
  #isIgnored?: (path: string) => boolean;
  #rulesChanged = false;
  #found: { change: Change; oldInode?: number; stats?: Stats }[] = [];

  constructor(
    private readonly workspace: Workspace,
    private readonly contents: Contents,
  ) {
    this.#top = { path: "", place: workspace.root };
  }

  /** A new recorder judges every path by today's ignore rules, and renews the copies before they expire. */
  get isOutdated(): boolean {
    return this.#rulesChanged || Date.now() - this.#createdAt > DAY_MS;
  }

  /** Takes a version that another process saw as the last one seen. */
  assume(path: string, version?: Version): void {
    const entry = path.split("/").reduce((folder, name) => this.#childOf(folder, name), this.#top);
    Object.assign(entry, {
      version,
      ino: lstatsOf(entry.place)?.ino,
      ignored: version && version.unrecorded !== undefined,
    });
  }

  /** Looks at the whole project, but not into the folders that are left unrecorded. */
  async scan(signal?: AbortSignal): Promise<void> {
    await this.#prepare();
    const isFirst = !this.#top.isListed;
    const folders = [this.#top];
    let pausedAt = performance.now();
    for (const folder of folders) {
      if (!folder.isListed || folder === this.#top) {
        for (const name of attempt(() => readdirSync(folder.place, "latin1")) ?? [])
          this.#childOf(folder, name);
        folder.isListed = true;
      }
      for (const [name, entry] of folder.children ?? []) {
        const { version } = entry;
        this.#see(entry, lstatsOf(entry.place));
        if (!entry.version) folder.children?.delete(name);
        else if (isFolder(entry.version) && !entry.version.unrecorded) folders.push(entry);
        if (name === ".gitignore" && !isFirst && !isSame(version, entry.version)) this.#rulesChanged = true;
      }
      if (performance.now() - pausedAt < SLICE_MS) continue;
      await nextTick(undefined, { signal });
      pausedAt = performance.now();
    }
  }

  /** Looks at these paths and the folders above them. A file that is named is recorded even if it is ignored. */
  async look(paths: readonly string[]): Promise<(Version | undefined)[]> {
    await this.#prepare();
    return paths.map((path) => {
      let entry = this.#top;
      for (const name of path.split("/")) {
        // A path that leads through a link or a file counts as missing.
        if (entry !== this.#top && !isFolder(entry.version)) return undefined;
        const dotGit = this.#childOf(entry, ".git");
        if (entry !== this.#top) this.#see(dotGit, lstatsOf(dotGit.place));
        entry = this.#childOf(entry, name);
        const stats = lstatsOf(entry.place);
        if (entry.path === path && !stats?.isDirectory())
          Object.assign(entry, { ignored: false, ctimeMs: undefined });
        this.#see(entry, stats);
      }
      return entry.version;
    });
  }

  /** Hands over what has been found since the last call. With `since`, it also tells which files were moved in. */
  takeChanges(since = 0): Change[] {
    const found = this.#found.splice(0);
    const isOld = ({ mtimeMs, birthtimeMs }: Stats) =>
      Math.min(mtimeMs, birthtimeMs || mtimeMs) < since - CLOCK_LAG_MS;
    // A file counts as moved in if it is older than the call, and neither its inode nor its content was recorded before.
    const inodes = new Set(found.map(({ change, oldInode }) => change.before?.id && oldInode));
    const old = found.filter(
      ({ change, stats }) => change.after?.id && stats && isOld(stats) && !inodes.has(stats.ino),
    );
    if (old.length > 0) {
      const ids = new Map([...entriesBelow(this.#top)].map(({ path, version }) => [path, version?.id]));
      for (const { change } of found) ids.set(change.path, change.before?.id);
      const familiar = new Set(ids.values());
      for (const { change } of old) change.movedIn = !familiar.has(change.after?.id);
    }
    return found.map(({ change }) => change);
  }

  /** The folders that a scan does not enter, apart from git's own. */
  unrecordedFolders(): string[] {
    const folders = [...entriesBelow(this.#top)].filter(
      ({ version }) => isFolder(version) && version?.unrecorded,
    );
    return folders.map(({ path }) => path).filter((path) => !/(^|\/)\.git$/.test(path));
  }

  async heads(): Promise<Heads> {
    const heads = [...this.#repositories].map(async (folder) => [folder, await this.#headOf(folder)]);
    return Object.fromEntries(await Promise.all(heads));
  }

  /** Git changes its folder whenever it moves HEAD, so it is asked again only then. */
  async #headOf(folder: string): Promise<string> {
    const top = enclosingRepository(join(this.workspace.root, decodePath(folder)));
    const stats = top && lstatsOf(gitFolderOf(top));
    if (!stats) return "";
    const last = this.#heads.get(folder);
    if (last?.stamp === stampOf(stats)) return last.commit;
    const stamp = isSettled(stats) ? stampOf(stats) : undefined;
    const git = gitIn(top, AbortSignal.timeout(GIT_MS));
    const commit = (await lineOrNone(git(["rev-parse", "--verify", "--quiet", "HEAD"]))) ?? "";
    this.#heads.set(folder, { stamp, commit });
    return commit;
  }

  /** Forgets the ignore rules, which may have changed. The first time, it also asks git which files it tracks. */
  async #prepare(): Promise<void> {
    this.#isIgnored = undefined;
    if (this.#tracked) return;
    // A tracked file counts even if a rule ignores it. Git fails outside a repository, and in another user's.
    const git = gitIn(this.workspace.root, AbortSignal.timeout(GIT_MS));
    const listed = await git(["ls-files", "-z"]).catch((error) => {
      if (isOutOfDescriptors(error)) throw error;
      return Buffer.alloc(0);
    });
    const files = fieldsOf(listed, "latin1");
    this.#tracked = new Set(files.flatMap((path) => [path, ...foldersAbove(path)]));
  }

  #childOf(folder: Entry, name: string): Entry {
    folder.children ??= new Map();
    let entry = folder.children.get(name);
    if (!entry) {
      const { root } = this.workspace;
      const path = folder.path ? `${folder.path}/${name}` : name;
      entry = { path, place: /[\x80-\xff]/.test(path) ? onDisk(root, path) : join(root, path) };
      folder.children.set(name, entry);
    }
    return entry;
  }

  /** Brings an entry up to date with `stats`, and notes the change if there is one. */
  #see(entry: Entry, stats: Stats | undefined): void {
    if (stats && stats.ctimeMs === entry.ctimeMs && stats.ino === entry.ino && stats.size === entry.size)
      return;
    const { path, version: before, ino: oldInode } = entry;
    const after = stats && this.#versionOf(entry, stats);
    if (!isFolder(after)) {
      for (const child of entry.children?.values() ?? []) this.#see(child, undefined);
      entry.children = undefined;
    }
    if (path.endsWith("/.git")) this.#repositories[after ? "add" : "delete"](path.slice(0, -"/.git".length));
    entry.version = after;
    entry.ino = stats?.ino;
    entry.size = stats?.size;
    entry.ctimeMs = stats && isSettled(stats) ? stats.ctimeMs : undefined;
    entry.isListed = false;
    if (!isSame(before, after)) this.#found.push({ change: { path, before, after }, oldInode, stats });
  }

  #versionOf(entry: Entry, stats: Stats): Version | undefined {
    const { mode, uid, gid } = stats;
    const { workspace } = this;
    const named = join(workspace.root, decodePath(entry.path));
    if (named === realHome(workspace) || !(stats.isDirectory() || isFileOrLink(stats))) return undefined;
    this.#isIgnored ??= ignoreTest(workspace.root);
    entry.ignored ??=
      !this.#tracked?.has(entry.path) && this.#isIgnored(entry.path + (stats.isDirectory() ? "/" : ""));
    const isOpen = !entry.ignored && !whyClosed(workspace, named);
    if (stats.isDirectory()) return isOpen ? { mode, uid, gid } : unrecordedVersion(stats);
    const bytes = isOpen && stats.size <= MAX_FILE_BYTES && attempt(() => readEntry(entry.place, stats));
    return bytes ? { mode, uid, gid, id: this.contents.save(bytes) } : unrecordedVersion(stats);
  }
}

export const unrecordedVersion = (stats: Stats): Version => ({
  mode: stats.mode,
  unrecorded: stats.isDirectory() ? "folder" : stampOf(stats),
});

/** Finds the head of the repository that holds a path. */
export const headAt = (heads: Heads, path: string) =>
  heads[foldersAbove(path).find((folder) => Object.hasOwn(heads, folder)) ?? "."];

const isSettled = (stats: Stats) => stats.ctimeMs < Date.now() - SETTLE_MS;

function* entriesBelow(folder: Entry): Iterable<Entry> {
  for (const entry of folder.children?.values() ?? []) {
    yield entry;
    yield* entriesBelow(entry);
  }
}
