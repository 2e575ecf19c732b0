import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { attempt, isWithin, parentsOf, realPathOf } from "../util/paths.js";

/** An empty `.git`, such as the sandbox leaves in a project, makes no repository. */
export function isRepository(folder: string): boolean {
  const dotGit = join(folder, ".git");
  return existsSync(join(dotGit, "HEAD")) || attempt(() => statSync(dotGit).isFile()) === true;
}

/** The top of the repository around a folder, found without git. One that holds the user's home does not count. */
export function repositoryTop(folder: string): string | undefined {
  const start = realPathOf(folder) ?? resolve(folder);
  const top = [start, ...parentsOf(start)].find(isRepository);
  return top && !isWithin(top, realPathOf(homedir()) ?? homedir()) ? top : undefined;
}
