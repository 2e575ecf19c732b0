import { existsSync } from "node:fs";
import { mkdtemp, realpath } from "node:fs/promises";
import { basename, join } from "node:path";
import { copyIndex, updateIndex } from "../../git/index-file.js";
import { fieldsOf, lineOf, rawChanges } from "../../git/output.js";
import { decodePath } from "../../git/paths.js";
import type { Git } from "../../git/run.js";
import { parentsOf } from "../../util/paths.js";
import { openChecked } from "../workspace/open.js";
import { isUntrackedSecret } from "../workspace/paths.js";
import { isProtectedPath } from "../workspace/protected.js";
import { editedSubmodules, filteredFiles } from "./hidden-edits.js";
import { fetchFiles, findCommit, type Repository } from "./repository.js";
import { type Store, withPrivateIndex, writeTree } from "./store.js";

export interface Snapshot {
  commit: string;
  /** Set only if `commit` is Mino's own, which it makes if anything is uncommitted. */
  parent?: string;
  /** The uncommitted changes that the commit leaves out. */
  withheld: { path: string; reason: string }[];
  notes?: string[];
  /** Before a repository's first commit, its parent is this commit with no files. */
  emptyParent?: string;
}

const PROTECTED = "protected file";
const TOUCHED = "is under a git filter, and has a new date but its old size, so it was taken as unchanged.";
/** With these, the empty commit has the same id in every store. */
const FIXED_DATES = { GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" };
const IDENTITY = { "user.name": "Mino", "user.email": "mino@localhost" };

/** Commits the working tree, or only what is staged, to the store, by way of a copy of the user's index. */
export async function snapshot(
  repository: Repository,
  store: Store,
  { home, staged, withholdHiddenEdits }: { home: string; staged?: boolean; withholdHiddenEdits?: boolean },
): Promise<Snapshot> {
  const index = join(await mkdtemp(join(store.folder, "snapshot-")), "index");
  if (existsSync(repository.index)) {
    // A link may have taken its place since the repository was opened.
    using file = openChecked(repository.index);
    await copyIndex(file.fd, index);
  }
  const git = withPrivateIndex(repository, store, index);
  const head = await findCommit(git, "HEAD");
  if (head) await fetchFiles(repository, head);
  const realHome = await realpath(home).catch(() => home);
  const inHome = (path: string) => join(repository.top, path).startsWith(`${realHome}/`);
  const isSecret = (path: string) =>
    isProtectedPath(path) ||
    inHome(path) ||
    isUntrackedSecret({ root: repository.top }, join(repository.top, path));
  const stagedSecrets = await unstageSecrets(git, head, isSecret);
  const notes: string[] = [];
  // Without its filter, a file that git stores encrypted would be committed as plain text.
  const holdBack = async (paths: string[]) => {
    const states = [...(await filteredFiles(repository, paths))];
    for (const [path, state] of states)
      if (state === "touched") notes.push(`${JSON.stringify(decodePath(path))} ${TOUCHED}`);
    return new Map(
      states.map(([path, state]) => [path, state === "edited" ? "under a git filter" : undefined]),
    );
  };
  const skipped = staged ? [] : await stage(git, isSecret, withholdHiddenEdits ? holdBack : undefined);
  const submodules = withholdHiddenEdits && !staged ? await editedSubmodules(git, repository.top, store) : [];
  const commitTree = (args: string[], env = {}) =>
    lineOf(store.git(["commit-tree", "-m", "Uncommitted changes", ...args], { config: IDENTITY, env }));
  const parent = head ?? (await commitTree([await lineOf(store.git(["mktree"]))], FIXED_DATES));
  const tree = await writeTree(git);
  // After an empty commit, `git diff HEAD~` on a bench would show nothing.
  const isClean = head && tree === (await lineOf(store.git(["rev-parse", `${head}^{tree}`])));
  const made = isClean ? { commit: head } : { commit: await commitTree(["-p", parent, tree]), parent };
  const reasons = new Map([
    ...stagedSecrets.map((path) => [path, PROTECTED] as const),
    ...skipped,
    ...submodules.map((path) => [path, "submodule"] as const),
  ]);
  const withheld = [...reasons].filter(([path]) => !inHome(path)).map(([path, reason]) => ({ path, reason }));
  return { ...made, withheld, notes, ...(!head && { emptyParent: parent }) };
}

/**
 * Brings the index up to date with the files, and returns what it left out, with the reasons. Unlike
 * `git add`, it starts no git in a nested repository, whose configuration could run a program.
 * `holdBack` chooses further files that stay as they were, each with the reason to give, if any.
 */
export async function stage(
  git: Git,
  isSecret: (path: string) => boolean,
  holdBack?: (paths: string[]) => Promise<Map<string, string | undefined>>,
): Promise<Map<string, string>> {
  await git(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]);
  const [changed, untracked] = await Promise.all([
    git(["diff-files", "--raw", "-z", "--ignore-submodules=dirty"]),
    git(["ls-files", "--others", "--exclude-standard", "-z"]),
  ]);
  const changes = rawChanges(changed, "latin1");
  const removed = changes.filter(({ status }) => status === "D").map(({ path }) => path);
  const edited = changes.filter(({ status }) => status !== "D").map(({ path }) => path);
  const added = fieldsOf(untracked, "latin1");
  const leftOut = new Map<string, string>();
  const installedFolderOf = installedFolderFinder(added);
  const present = [...edited];
  for (const path of added) {
    const folder = installedFolderOf(path);
    if (folder) leftOut.set(`${decodePath(folder)}/`, "untracked installed packages");
    else present.push(path);
  }
  const isLeftOut = (path: string) => path.endsWith("/") || isSecret(decodePath(path));
  const held = await holdBack?.(present.filter((path) => !isLeftOut(path)));
  for (const [path, reason] of held ?? []) if (reason) leftOut.set(decodePath(path), reason);
  const isTaken = (path: string) => !isLeftOut(path) && !held?.has(path);
  await updateIndex(git, ["--force-remove", "--stdin"], removed.filter(isTaken));
  await updateIndex(git, ["--add", "--remove", "--replace", "--stdin"], present.filter(isTaken));
  for (const path of [...removed, ...present].filter(isLeftOut)) {
    leftOut.set(decodePath(path), path.endsWith("/") ? "nested repository" : PROTECTED);
  }
  return leftOut;
}

/** Takes back what the user has staged of secret files, and returns their paths. */
async function unstageSecrets(git: Git, head: string | undefined, isSecret: (path: string) => boolean) {
  const committed = head ?? (await lineOf(git(["hash-object", "-t", "tree", "--stdin"])));
  const staged = await git(["diff-index", "--cached", "--raw", "-z", committed]);
  const secrets = rawChanges(staged, "latin1").filter(({ path }) => isSecret(decodePath(path)));
  const entries = secrets.map(({ oldMode, oldId, path }) => `${oldMode} ${oldId}\t${path}`);
  await updateIndex(git, ["--index-info"], entries);
  return secrets.map(({ path }) => decodePath(path));
}

/** The virtual environment or `node_modules` that holds each of these untracked files, if one does. */
function installedFolderFinder(untracked: readonly string[]): (path: string) => string | undefined {
  const marks = untracked.flatMap(
    (path) => /^(.+)\/(pyvenv\.cfg|conda-meta\/history)$/s.exec(path)?.[1] ?? [],
  );
  const environments = new Set(marks);
  return (path) =>
    parentsOf(path).findLast((folder) => environments.has(folder) || basename(folder) === "node_modules");
}
