import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { attempt, isWithin, parentsOf, realPathOf, statsOf } from "../util/paths.js";

/** An empty `.git`, such as the sandbox leaves in a project, makes no repository. */
function isRepository(folder: string): boolean {
  const dotGit = join(folder, ".git");
  return existsSync(join(dotGit, "HEAD")) || statsOf(dotGit)?.isFile() === true;
}

/** The top of the repository that git would find from this real path. */
export function enclosingRepository(folder: string): string | undefined {
  return [folder, ...parentsOf(folder)].find(isRepository);
}

/** Git's folder for the repository at `top`. In a submodule or a worktree, `.git` is a file that names it. */
export function gitFolderOf(top: string): string {
  return folderNamedIn(join(top, ".git")) ?? join(top, ".git");
}

/** Follows one of git's files that hold a path. Only a regular file is read, since a FIFO would never end. */
export function folderNamedIn(file: string): string | undefined {
  const text = statsOf(file)?.isFile() && attempt(() => readFileSync(file, "utf8").trim());
  return text ? resolve(dirname(file), text.replace(/^gitdir:\s*/, "")) : undefined;
}

/** The top of the repository around a folder, found without git. One that holds the user's home does not count. */
export function repositoryTop(folder: string): string | undefined {
  const start = realPathOf(folder) ?? resolve(folder);
  const top = enclosingRepository(start);
  return top && !isWithin(top, realPathOf(homedir()) ?? homedir()) ? top : undefined;
}
