import { rmdirSync, type Stats, unlinkSync } from "node:fs";
import { join } from "node:path";
import { hookPaths } from "../../git/hooks.js";
import { updateIndex } from "../../git/index-file.js";
import { fieldsOf, type RawChange, rawChanges } from "../../git/output.js";
import {
  decodePath,
  entryAt,
  foldersAbove,
  inputOf,
  isFileOrLink,
  onDisk,
  readEntry,
} from "../../git/paths.js";
import type { Git } from "../../git/run.js";
import { messageOf } from "../../util/errors.js";
import { attempt, isWithin, stampOf } from "../../util/paths.js";
import { MinoError } from "../core/errors.js";
import { isProtectedPath } from "../workspace/protected.js";
import { Drafts, isBlocked, withExecute } from "./drafts.js";
import { writeTree } from "./store.js";

const APPLY = ["apply", "--whitespace=nowarn", "--no-ignore-whitespace"];

/** Merges patches into the temporary index of `git`, and then changes all of the files under `top`, or none. */
export class PatchedFiles {
  /** Each path that a patch names: what was there when it was read, and the id that git gives its content. */
  readonly #originals = new Map<string, { stats?: Stats; id?: string }>();
  readonly #changed = new Map<string, RawChange>();

  constructor(
    private readonly git: Git,
    private readonly top: string,
    private readonly scratch: string,
  ) {}

  /** Reads the files that a patch names, and returns the id of each, by its path. A missing file has none. */
  async read(input: string, name: string): Promise<Map<string, string | undefined>> {
    const { git, top } = this;
    const paths = await pathsOf(git, top, input, name);
    const unread = paths.filter((path) => !this.#originals.has(path));
    for (const path of unread) this.#originals.set(path, { stats: entryAt(top, path) });
    const isPresent = (path: string) => isFileOrLink(this.#originals.get(path)?.stats);
    const missing = unread.filter((path) => !isPresent(path));
    await updateIndex(git, ["--force-remove", "--stdin"], missing);
    await updateIndex(git, ["--add", "--replace", "--stdin"], unread.filter(isPresent));
    for (const entry of fieldsOf(await git(["ls-files", "--stage", "-z"]), "latin1")) {
      const [, id, path = ""] = /^\d+ (\w+) 0\t(.*)$/s.exec(entry) ?? [];
      const original = this.#originals.get(path);
      if (original && isPresent(path)) original.id ??= id;
    }
    return new Map(paths.map((path) => [decodePath(path), this.#originals.get(path)?.id]));
  }

  /** Merges a patch three ways. One that does not fit throws, and leaves the merge as it was. */
  async add(input: string, name: string): Promise<void> {
    const { git } = this;
    await this.read(input, name);
    const before = await writeTree(git);
    await git([...APPLY, "--cached", "--3way"], { input }).catch(async (cause) => {
      await git(["read-tree", before]);
      throw conflict(`${name} does not fit the files and the patches before it. ${messageOf(cause)}`, cause);
    });
    const raw = await git(["diff-tree", "-r", "--raw", "-z", before, await writeTree(git)]);
    for (const change of rawChanges(raw, "latin1")) this.#changed.set(change.path, change);
  }

  /**
   * Returns the function that changes the files. It is synchronous, so no signal comes between two files, or
   * between it and the statement that reports it.
   */
  async prepare(): Promise<() => void> {
    const { git, top } = this;
    const changes = [...this.#changed.values()];
    const written = changes
      .filter(({ status, mode }) => status !== "D" && mode !== "160000")
      .map(({ path }) => path);
    const removed = changes
      .filter(({ status, path }) => status === "D" && this.#originals.get(path)?.id)
      .map(({ path }) => path);
    // Git writes the files out, since it knows which line ends the user's settings give each.
    const merged = join(this.scratch, "merged");
    await git(["checkout-index", `--prefix=${merged}/`, "-z", "--stdin"], { input: inputOf(written) });
    return () => {
      const toRemove = new Set(removed);
      for (const path of [...removed, ...written]) {
        const { stats } = this.#originals.get(path) ?? {};
        const name = JSON.stringify(decodePath(path));
        if (stampOf(entryAt(top, path)) !== stampOf(stats))
          throw conflict(`${name} changed while it was being patched.`);
        if (!isFileOrLink(stats) && isBlocked(top, path, toRemove))
          throw conflict(`Another file or a folder is in the way of ${name}.`);
      }
      try {
        replaceAll(top, merged, toRemove, written);
      } catch (cause) {
        const message = `Cannot write the patched files, so nothing was changed. ${messageOf(cause)}`;
        throw new MinoError("git_failed", message, { cause });
      }
    };
  }
}

/** Removes some files, and copies others from the folder `source`. After a failure, it puts the old ones back. */
function replaceAll(top: string, source: string, removed: ReadonlySet<string>, written: string[]): void {
  const remove = (path: string) => {
    unlinkSync(onDisk(top, path));
    // Git keeps no empty folder, and rmdir refuses any other.
    for (const folder of foldersAbove(path)) attempt(() => rmdirSync(onDisk(top, folder)));
  };
  using drafts = new Drafts(top);
  for (const path of written) {
    const stats = entryAt(source, path) as Stats;
    drafts.write(path, readEntry(onDisk(source, path), stats), permissionsOf(stats, entryAt(top, path)));
  }
  const reversals: (() => void)[] = [];
  try {
    for (const path of [...removed, ...written]) {
      const stats = entryAt(top, path);
      const old = stats && isFileOrLink(stats) && readEntry(onDisk(top, path), stats);
      if (removed.has(path)) remove(path);
      else drafts.putInPlace(path);
      reversals.push(() => {
        if (!old) return remove(path);
        drafts.write(path, old, stats);
        drafts.putInPlace(path);
      });
    }
  } catch (error) {
    for (const reverse of reversals.reverse()) reverse();
    throw error;
  }
}

function permissionsOf(merged: Stats, previous: Stats | undefined) {
  if (!merged.isFile() || !previous?.isFile()) return { mode: merged.mode };
  const { mode, uid, gid } = previous;
  return { uid, gid, mode: withExecute(mode, Boolean(merged.mode & 0o100)) };
}

async function pathsOf(git: Git, top: string, input: string, name: string): Promise<string[]> {
  // Git lists a renamed file by its new name, so the reversed patch gives the old one.
  const lists = await Promise.all(
    [[], ["--reverse"]].map((flags) => git([...APPLY, ...flags, "--numstat", "-z"], { input })),
  ).catch((cause) => {
    throw new MinoError("invalid_input", `${name} cannot be read. ${messageOf(cause)}`, { cause });
  });
  const paths = fieldsOf(Buffer.concat(lists), "latin1").map((field) => field.replace(/^\S+\t\S+\t/, ""));
  const hooks = await hookPaths(top);
  const isHook = (path: string) =>
    hooks.some((hook) => isWithin(hook.path.toLowerCase(), join(top, path).toLowerCase()));
  const closed = paths
    .map(decodePath)
    .find((path) => isProtectedPath(path) || isHook(path) || /^\/|(^|\/)\.\.\//.test(path));
  if (closed === undefined) return [...new Set(paths)];
  const problem = `changes ${JSON.stringify(closed)}, which is protected or outside the project`;
  throw new MinoError("invalid_input", `${name} ${problem}. Nothing was changed.`);
}

function conflict(problem: string, cause?: unknown): MinoError {
  const advice = "Nothing was changed. Leave that patch out, or run its task again on the files as they are.";
  return new MinoError("patch_conflict", `${problem}\n${advice}`, { cause });
}
