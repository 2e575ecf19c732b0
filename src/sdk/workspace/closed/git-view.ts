// Works out what commands see of git's own folders: all that git needs to read, nothing to write, and no token.
import { basename, dirname, join, resolve } from "node:path";
import { entriesIn, isWithin, isWithinAny, realPathOf } from "../../../util/paths.js";
import { readRegular } from "../open.js";
import type { Mount } from "../plan.js";
import { cleanConfigs, cleanLogs } from "./git-secrets.js";

/** What git needs of a worktree's shared folder. A bare one may hold other worktrees as well. */
const SHARED_PARTS = "HEAD hooks info logs objects packed-refs refs reftable shallow worktrees".split(" ");

/** What git needs to read a repository, apart from its configuration. None of it holds a URL. */
const PLAIN_PARTS =
  /^(HEAD|index|sharedindex\.\w+|info|objects|packed-refs|refs|reftable|shallow|commondir|gitdir)$/;

/** `repositories` are the paths of `.git` folders and files. A lasting view must hold while the user's git writes. */
export function gitView(root: string, repositories: string[], isLasting = false) {
  // A command can write a nested .git, so only the project's own is believed about anything.
  const own = join(root, ".git");
  const ownGitDir = repositories.includes(own) ? readPointer(own) : undefined;
  const shared = ownGitDir ? worktreeStore(own, ownGitDir) : [];
  // The project's `.git` may be a file that points to, say, `.bare` beside it.
  const inside = ownGitDir && ownGitDir !== root && isWithin(root, ownGitDir) ? [ownGitDir] : [];
  const parts = shared.flatMap((store) => SHARED_PARTS.map((name) => join(store, name)));
  const readOnly = [...repositories, ...inside, ...parts.filter((path) => realPathOf(path) === path)];
  const isSeen = (path: string) => isWithinAny(readOnly, path);
  const gitDirs = [...new Set([...repositories, ...inside, ...shared].flatMap(gitDirsIn))];
  /** The repositories in which git works for commands. */
  const usable = repositories
    .map((dotGit) => ({ top: dirname(dotGit), gitDir: readPointer(dotGit) ?? dotGit }))
    .filter(({ gitDir }) => isSeen(gitDir));
  // The replacements take the place of what may hold a token.
  if (!isLasting) {
    const logs = gitDirs.flatMap(cleanLogs).filter(({ target }) => isSeen(target));
    return { readOnly, usable, rebuilt: [], replacements: [...logs, ...gitDirs.flatMap(cleanConfigs)] };
  }
  // A mount on a file falls off when git replaces that file. So these folders are put together from their parts.
  const rebuilt = gitDirs.filter(
    (folder) =>
      readOnly.includes(folder) || shared.includes(folder) || usable.some(({ gitDir }) => gitDir === folder),
  );
  return {
    readOnly: readOnly.filter((path) => !rebuilt.includes(path) && !parts.includes(path)),
    usable,
    rebuilt,
    replacements: rebuilt.flatMap((folder) => [...plainParts(folder), ...cleanConfigs(folder)]),
  };
}

function plainParts(gitDir: string): Mount[] {
  const parts = entriesIn(gitDir).filter((entry) => PLAIN_PARTS.test(entry.name) && !entry.isSymbolicLink());
  const paths = parts.map(({ name }) => join(gitDir, name));
  return [
    { kind: "scratch", target: gitDir },
    ...paths.map((path): Mount => ({ kind: "read", source: path, target: path })),
  ];
}

/** The shared git folder of a linked worktree, if that folder knows of the worktree. */
export function worktreeStore(dotGit: string, gitDir: string): string[] {
  if (basename(dirname(gitDir)) !== "worktrees") return [];
  return readPointer(join(gitDir, "gitdir")) === dotGit ? [dirname(dirname(gitDir))] : [];
}

function readPointer(file: string): string | undefined {
  const text = readRegular(file)?.toString().trim();
  return text && realPathOf(resolve(dirname(file), text.replace(/^gitdir: /, "")));
}

/** Finds git's folder for a repository, for each of its submodules and for each of its worktrees. */
export function gitDirsIn(folder: string): string[] {
  const entries = entriesIn(folder);
  const isGitDir = entries.some((entry) => entry.name === "HEAD");
  const below = entries
    .filter((entry) => entry.isDirectory() && (!isGitDir || ["modules", "worktrees"].includes(entry.name)))
    .flatMap(({ name }) => gitDirsIn(join(folder, name)));
  return isGitDir || entries.some(({ name }) => name === "config") ? [folder, ...below] : below;
}
