import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import type { ScratchGit } from "./scratch-git.js";

/**
 * The absolute paths of the files and links under a folder that no `.gitignore` excludes. A folder
 * that is itself ignored was asked for by name, so only the rules inside it count.
 */
export async function walk(git: ScratchGit, root: string, folder: string): Promise<string[]> {
  const top = repositoryAround(folder) ?? root;
  const stays = top === folder || (await isIgnored(git, top, folder));
  return listFrom(git, stays ? folder : top, folder);
}

function repositoryAround(folder: string): string | undefined {
  if (existsSync(join(folder, ".git"))) return folder;
  return dirname(folder) === folder ? undefined : repositoryAround(dirname(folder));
}

async function isIgnored(git: ScratchGit, top: string, folder: string): Promise<boolean> {
  const input = `./${relative(top, folder)}\0`;
  return (await git.run({ cwd: top, args: ["check-ignore", "-z", "--stdin"], input })).length > 0;
}

async function listFrom(git: ScratchGit, top: string, folder: string): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--exclude-standard", `:(literal)${relative(top, folder)}`];
  const names = await git.run({ cwd: top, args });
  const lists = [names.filter((name) => !name.endsWith("/")).map((name) => join(top, name))];
  // Git names a nested repository, such as a submodule, without entering it.
  for (const name of names.filter((name) => name.endsWith("/"))) {
    const nested = join(top, name.slice(0, -1));
    lists.push(await listFrom(git, nested, nested));
  }
  return lists.flat();
}
