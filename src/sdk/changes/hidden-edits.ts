// Finds the uncommitted edits that a snapshot cannot hold. No program that a repository names is run.

import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { fieldsOf, lineOrNone } from "../../git/output.js";
import { inputOf, onDisk } from "../../git/paths.js";
import { type Git, gitWith } from "../../git/run.js";
import { gitFolderOf } from "../../git/top.js";
import { attempt } from "../../util/paths.js";
import type { Repository } from "./repository.js";
import type { Store } from "./store.js";

/** `ls-files --debug` prints these lines after each name. */
const INDEX_ENTRY = /([^\0]+)\0 {2}ctime: .*\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+).*\n/gy;

/**
 * Those of `paths`, in Latin-1, that a filter such as git-crypt would turn into something else. Only the
 * filter could tell whether one was edited, so its size and date are compared with the index.
 */
export async function filteredFiles({ git, top }: Repository, paths: readonly string[]) {
  const states = new Map<string, "edited" | "touched" | "same">();
  if (paths.length === 0) return states;
  const input = inputOf(paths);
  // Each answer is a path, the attribute's name and its value.
  const answers = fieldsOf(await git(["check-attr", "-z", "--stdin", "filter"], { input }));
  const filters = paths.map((_, index) => answers[3 * index + 2]);
  if (filters.every((name) => name === "unspecified")) return states;
  const keys = new Set(fieldsOf(await git(["config", "--list", "--name-only", "-z"])));
  for (const [index, path] of paths.entries()) {
    if (["clean", "process"].some((key) => keys.has(`filter.${filters[index]}.${key}`)))
      states.set(path, "edited");
  }
  const entries = (await git(["ls-files", "--debug", "-z"])).toString("latin1").matchAll(INDEX_ENTRY);
  for (const [, path = "", seconds, nanoseconds, size] of entries) {
    if (!states.has(path)) continue;
    const now = attempt(() => lstatSync(onDisk(top, path), { bigint: true }));
    if (String(now?.size) !== size) continue;
    states.set(
      path,
      String(now?.mtimeNs) === `${seconds}${nanoseconds?.padStart(9, "0")}` ? "same" : "touched",
    );
  }
  return states;
}

/** The submodules of the index that `git` reads, which have uncommitted changes in them. */
export async function editedSubmodules(git: Git, top: string, store: Store): Promise<string[]> {
  const edited: string[] = [];
  for (const entry of fieldsOf(await git(["ls-files", "--stage", "-z"]))) {
    const [, commit, path] = /^160000 (\w+) 0\t(.*)$/s.exec(entry) ?? [];
    if (commit && path && (await hasEdits(join(top, path), commit, store))) edited.push(path);
  }
  return edited;
}

/** The store's git reads the submodule's index and objects, so the submodule's configuration is never read. */
async function hasEdits(folder: string, commit: string, store: Store): Promise<boolean> {
  if (!existsSync(join(folder, ".git"))) return false;
  const gitFolder = gitFolderOf(folder);
  const git = gitWith(store.git, {
    env: {
      GIT_WORK_TREE: folder,
      GIT_INDEX_FILE: join(gitFolder, "index"),
      GIT_OBJECT_DIRECTORY: join(gitFolder, "objects"),
    },
  });
  const untracked = ["--others", "--exclude-standard", "--directory", "--no-empty-directory"];
  const answers = await Promise.all([
    lineOrNone(git(["ls-files", "--modified", ...untracked])),
    lineOrNone(git(["diff-index", "--cached", "--name-only", commit])),
  ]);
  // A git that fails gives no answer, and that counts as an edit.
  return answers.some((names) => names !== "") || (await editedSubmodules(git, folder, store)).length > 0;
}
