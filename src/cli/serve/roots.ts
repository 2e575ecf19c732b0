// Decides which folders a review may read. The user chooses them, and never the host's agent.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod";
import { folderNamedIn, gitFolderOf, repositoryTop } from "../../git/top.js";
import { isWithin, isWithinAny, realPathOf } from "../../util/paths.js";
import { usageError } from "../exit.js";

/** Codex starts a plugin's server in its cache. To one that offers this capability, each call names the project. */
export const CODEX_STATE = "codex/sandbox-state-meta";
const codexMeta = z.object({ [CODEX_STATE]: z.object({ sandboxCwd: z.string() }) });

/** Returns a function that gives a call's `cwd` and `roots`, from its `repo` and its `_meta`. */
export function repositoryFinder(rootFlags: string[]) {
  const typed = rootFlags.flatMap((root) => {
    const real = realPathOf(root);
    if (!real) throw usageError(`--root needs a folder that exists, and ${JSON.stringify(root)} does not.`);
    return withItsRepository(real);
  });
  return (repo: string, meta: unknown) => {
    const cwd = isAbsolute(repo) && realPathOf(repo) && repositoryTop(repo);
    if (!cwd)
      throw usageError(
        `repo must be the absolute path of a project's git repository. ${JSON.stringify(repo)} is not.`,
      );
    const roots = [...new Set([...hostsProject(meta), ...typed])];
    if (!isWithinAny(roots, cwd))
      throw usageError(
        `${cwd} is outside ${roots.join(", ") || "every project"}. Ask the user to start their agent there, or to add a --root.`,
      );
    // Git sees only the roots, and so cannot follow a link outside them, even one that leads back in.
    if (!isWithinAny(roots, gitFolderOf(cwd)))
      throw usageError(
        `${cwd}/.git names a folder that must lie in ${roots.join(", ")}. If a folder was moved or linked, put the real path in that file and run git worktree repair. Otherwise ask the user to add a --root.`,
      );
    return { cwd, roots };
  };

  /** Some hosts start every server in the home or at "/", which is no project. */
  function hostsProject(meta: unknown): string[] {
    const named = codexMeta.safeParse(meta).data?.[CODEX_STATE].sandboxCwd;
    if (!named && typed.length > 0) return [];
    const folder = realPathOf(named?.startsWith("file:") ? fileURLToPath(named) : (named ?? "."));
    return folder && !isWithin(folder, realPathOf(homedir()) ?? homedir()) ? withItsRepository(folder) : [];
  }
}

/** Adds the repository around a root, and its git folder if that lies elsewhere. */
function withItsRepository(root: string): string[] {
  const top = repositoryTop(root);
  if (!top) return [root];
  // The agent can write any path into a `.git` file, so the other side must know of this repository.
  const gitFolder = realPathOf(gitFolderOf(top)) ?? top;
  const shared = dirname(dirname(gitFolder));
  const isWorktree =
    basename(dirname(gitFolder)) === "worktrees" &&
    existsSync(join(shared, "HEAD")) &&
    folderNamedIn(join(gitFolder, "gitdir")) === join(top, ".git");
  if (isWorktree) return [top, shared];
  const outer = repositoryTop(dirname(top));
  const isSubmodule = outer && isWithin(join(gitFolderOf(outer), "modules"), gitFolder);
  return isSubmodule ? [top, gitFolder] : [top];
}
