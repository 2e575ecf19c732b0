// Decides which repositories a command may write to: the project's own, and its submodules.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { enclosingRepository, gitFolderOf } from "../../../git/top.js";
import { isWithin, realPathOf } from "../../../util/paths.js";
import { gitDirsIn, worktreeStore } from "../../workspace/closed/git-view.js";
import { repositoryAbove } from "../../workspace/folders.js";
import type { Sandbox } from "../sandbox.js";

/** All three are real paths. */
export interface Repository {
  top: string;
  /** Holds HEAD and the index. */
  gitDir: string;
  /** Holds objects, refs and configuration. It differs from `gitDir` in a linked worktree. */
  common: string;
}

/** The repositories around these folders. A submodule comes after the project, since its git folder lies in that one's. */
export function repositoriesAround(folders: string[], { workspace, settings }: Sandbox): Repository[] {
  const { root } = workspace;
  const own = ownRepository(repositoryAbove(workspace, settings) ?? root);
  if (!own) return [];
  const tops = new Set(folders.map((folder) => enclosingRepository(realPathOf(folder) ?? folder) ?? own.top));
  const submodules = [...tops].sort().flatMap((top) => {
    const gitDir = top !== own.top && isWithin(root, top) && submoduleFolder(own, top);
    return gitDir ? { top, gitDir, common: gitDir } : [];
  });
  // After `(cd sub && git commit)` the script is back in the project, which its text does not tell.
  return tops.has(own.top) || submodules.length > 0 ? [own, ...submodules].filter(hasPlainLayout) : [];
}

function ownRepository(top: string): Repository | undefined {
  const dotGit = join(top, ".git");
  const gitDir = realPathOf(gitFolderOf(top));
  if (!gitDir || realPathOf(dotGit) !== dotGit || !existsSync(join(gitDir, "HEAD"))) return undefined;
  const [common = gitDir] = worktreeStore(dotGit, gitDir);
  return common !== gitDir || (gitDir !== top && isWithin(top, gitDir)) ? { top, gitDir, common } : undefined;
}

/** A command can write any nested `.git`, so one is believed only if it leads to a folder that the user's git made. */
export function submoduleFolder({ gitDir }: Repository, top: string): string | undefined {
  const named = realPathOf(gitFolderOf(top));
  return gitDirsIn(join(gitDir, "modules")).find((folder) => folder === named);
}

/** Refs are copied file by file, which does not work for a reftable, or through a link. */
function hasPlainLayout({ common }: Repository): boolean {
  const isReal = (name: string) => realPathOf(join(common, name)) === join(common, name);
  return isReal("objects") && isReal("refs") && !existsSync(join(common, "reftable"));
}
