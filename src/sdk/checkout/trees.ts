// Compares git's trees, builds them, and writes the difference between two to the disk.
import { chmodSync, chownSync, readdirSync, rmdirSync, rmSync, type Stats } from "node:fs";
import { fieldsOf, lineOf, type RawChange, rawChanges } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { attempt } from "../../util/paths.js";
import { entryAt, foldersAbove, inputOf, onDisk } from "./git-paths.js";

export async function changesBetween(git: Git, before: string, after: string): Promise<RawChange[]> {
  return rawChanges(fieldsOf(await git(["diff-tree", "-r", "--raw", "-z", before, after]), "latin1"));
}

export const writeTree = (git: Git) => lineOf(git(["write-tree", "--missing-ok"]));

/** Makes the index hold these entries and no other. One whose mode is all zeros is left out. */
export async function fillIndex(git: Git, entries: Pick<RawChange, "path" | "mode" | "id">[]): Promise<void> {
  await git(["read-tree", "--empty"]);
  const input = inputOf(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
  await git(["update-index", "-z", "--index-info"], { input });
}

/** Returns the paths that `changes` cannot add, because something that they do not remove is in the way. */
export function blockedPaths(root: string, changes: readonly RawChange[]): string[] {
  const removed = new Set(changes.filter(({ status }) => status === "D").map(({ path }) => path));
  const stays = (path: string): boolean => {
    const stats = entryAt(root, path);
    if (!stats?.isDirectory()) return stats !== undefined && !removed.has(path);
    return readdirSync(onDisk(root, path), "latin1").some((name) => stays(`${path}/${name}`));
  };
  const blocksFolder = (path: string) => !entryAt(root, path)?.isDirectory() && stays(path);
  const added = changes.filter(({ status }) => status === "A").map(({ path }) => path);
  return added.filter((path) => stays(path) || foldersAbove(path).some(blocksFolder));
}

/** Makes the files under `root` what `changes` say. It overwrites the index of `git`. */
export async function writeChanges(git: Git, root: string, changes: readonly RawChange[]): Promise<void> {
  const written = changes.filter(({ status }) => status !== "D");
  const replaced = written.map(({ path }) => ({ path, previous: entryAt(root, path) }));
  for (const { path, status } of changes) if (status === "D" && entryAt(root, path)) remove(root, path);
  await fillIndex(git, written);
  await git(["checkout-index", "--all", "--force"]);
  for (const { path, previous } of replaced) if (previous?.isFile()) restorePermissions(root, path, previous);
}

function remove(root: string, path: string): void {
  rmSync(onDisk(root, path));
  // Git keeps no empty folder, and rmdir refuses any other.
  for (const folder of foldersAbove(path)) attempt(() => rmdirSync(onDisk(root, folder)));
}

/** Git knows only whether a file is executable, and would make a private file readable to all. */
function restorePermissions(root: string, path: string, previous: Stats): void {
  const stats = entryAt(root, path);
  if (!stats?.isFile()) return;
  if (process.getuid?.() === 0) chownSync(onDisk(root, path), previous.uid, previous.gid);
  const execute = stats.mode & 0o100 ? previous.mode & 0o111 || (previous.mode & 0o444) >> 2 : 0;
  chmodSync(onDisk(root, path), (previous.mode & 0o666) | execute);
}
