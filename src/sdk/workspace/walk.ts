import { join, relative } from "node:path";
import { enclosingRepository, gitFolderOf } from "../../git/top.js";
import { statsOf } from "../../util/paths.js";
import type { ScratchGit } from "./scratch-git.js";

/**
 * The absolute paths of the files and links under a folder that git tracks, or no `.gitignore` excludes.
 * A folder that is itself ignored was asked for by name, so only the rules inside it count.
 */
export async function walk(git: ScratchGit, root: string, folder: string): Promise<string[]> {
  const repository = enclosingRepository(folder);
  // If a repository, such as one of dotfiles, ignores the whole project, only the project's own rules count.
  const isAbove = repository && repository.length < root.length;
  const top = !repository || (isAbove && (await isIgnored(git, repository, root))) ? root : repository;
  const onlyOwnRules = top === folder || (folder !== root && (await isIgnored(git, top, folder)));
  return listFrom(git, onlyOwnRules ? folder : top, folder);
}

async function isIgnored(git: ScratchGit, top: string, folder: string): Promise<boolean> {
  const input = `./${relative(top, folder)}\0`;
  return (await git.run({ cwd: top, args: ["check-ignore", "-z", "--stdin"], input })).length > 0;
}

async function listFrom(git: ScratchGit, top: string, folder: string): Promise<string[]> {
  const args = ["ls-files", "-z", "--exclude-standard", `:(literal)${relative(top, folder)}`];
  const [notIgnored, tracked] = await Promise.all([
    git.run({ cwd: top, args: [...args, "--others"] }),
    trackedThoughIgnored(git, top, args),
  ]);
  const names = [...notIgnored, ...new Set(tracked)];
  const lists = [names.filter((name) => !name.endsWith("/")).map((name) => join(top, name))];
  // Git names a nested repository, such as a submodule, without entering it.
  for (const name of names.filter((name) => name.endsWith("/"))) {
    const nested = join(top, name.slice(0, -1));
    lists.push(await listFrom(git, nested, nested));
  }
  return lists.flat();
}

/** A file that was committed is part of the project, even if a rule such as `build/` matches it. */
async function trackedThoughIgnored(git: ScratchGit, top: string, args: string[]): Promise<string[]> {
  const index = join(gitFolderOf(top), "index");
  if (!statsOf(index)?.isFile()) return [];
  // An index that git cannot read without its repository's settings must not hide the other files.
  return git.run({ cwd: top, args: [...args, "--cached", "--ignored"], index }).catch(() => []);
}
