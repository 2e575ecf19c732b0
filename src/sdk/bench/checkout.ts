// Writes one revision of the project into a temporary folder. Its git objects go to a store, a private git folder
// that borrows the user's objects, so nothing in the user's repository changes.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { copyIndex } from "../../git/index-file.js";
import { encodePath } from "../../git/paths.js";
import { hasCode } from "../../util/errors.js";
import { makeFolders } from "../changes/drafts.js";
import { fetchFiles, findCommit, type Repository } from "../changes/repository.js";
import { type Snapshot, snapshot } from "../changes/snapshot.js";
import { createStore, type Extracted, type Store, writeGitFolder } from "../changes/store.js";
import { MinoError } from "../core/errors.js";
import { createSelfRemovingScratch } from "../sandbox/temp-folder.js";
import type { Project } from "../workspace/workspace.js";
import { availableSubmodules, borrowSubmodules } from "./submodules.js";

/** A revision that git can read. Disposing of it removes the store's folder, and all that was made in there. */
export interface StoredRevision extends AsyncDisposable, Snapshot {
  store: Store;
}

/** A stored revision whose files have been written out. */
export interface Checkout extends StoredRevision {
  files: RevisionFiles;
}

interface RevisionFiles extends Extracted {
  /** Nested ones are in the list too. */
  submodules: { commit: string; files: Extracted }[];
}

/** Which revision: a commit, or else the index if `staged`, or else the working tree with its untracked files. */
export interface CheckoutSource {
  commit?: string;
  staged?: boolean;
  /** Leaves out the edits to files under a git filter, and names them and the edited submodules as withheld. */
  withholdHiddenEdits?: boolean;
  /** Leaves every submodule empty, since one may be private. */
  withholdSubmodules?: boolean;
  /** Shows commands this commit's history alone, and none of the user's stashes or other branches. */
  withholdOtherCommits?: boolean;
}

export async function checkOut(
  repository: Repository,
  project: Pick<Project, "home">,
  revision: CheckoutSource = {},
): Promise<Checkout> {
  const stored = await storeRevision(repository, project, revision);
  return writeOut(repository, stored).catch(async (error) => {
    await stored[Symbol.asyncDispose]();
    throw error;
  });
}

export async function storeRevision(
  repository: Repository,
  { home }: Pick<Project, "home">,
  revision: CheckoutSource,
): Promise<StoredRevision> {
  const scratch = await createSelfRemovingScratch("checkout");
  try {
    const store = await createStore(repository, scratch.path);
    if (!revision.withholdSubmodules) await borrowSubmodules(repository, store);
    const state = revision.commit
      ? { commit: await requireCommit(repository, revision.commit), withheld: [] }
      : await snapshot(repository, store, { ...revision, home });
    if (revision.withholdOtherCommits) store.objectsForCommands = await copyHistory(store, state.commit);
    return { ...state, store, [Symbol.asyncDispose]: scratch[Symbol.asyncDispose] };
  } catch (error) {
    await scratch[Symbol.asyncDispose]();
    throw error;
  }
}

/** Returns a new object folder with a commit and its ancestors. A partial clone may lack some of their files. */
async function copyHistory({ folder, git }: Store, commit: string): Promise<string> {
  const objects = join(folder, "history");
  await mkdir(join(objects, "pack"), { recursive: true });
  const flags = ["--quiet", "--revs", "--window=0", "--delta-base-offset", "--missing=allow-any"];
  await git(["pack-objects", ...flags, join(objects, "pack", "pack")], { input: `${commit}\n` });
  return objects;
}

export async function writeOut(repository: Repository, stored: StoredRevision): Promise<Checkout> {
  const files = await extractForCommands(repository, stored.store, stored.commit, "project");
  const { prefix } = repository;
  try {
    // Git keeps no empty folder, and a commit may have a link where the project's own folder should be.
    makeFolders(files.root, encodePath(prefix.replace(/\/$/, "") || "."));
  } catch (error) {
    if (!hasCode(error, "EEXIST")) throw error;
    throw new MinoError(
      "git_failed",
      `In this commit, ${prefix} is a link or a file. Work from the repository's top.`,
    );
  }
  return { ...stored, files };
}

/** Extracts a commit's files and submodules, and adds a `.git` for commands to use. Git on the host never reads that one. */
export async function extractForCommands(
  repository: Repository,
  store: Store,
  commit: string,
  name: string,
): Promise<RevisionFiles> {
  const files = await store.extract(commit, name);
  const gitDir = join(files.root, ".git");
  await writeGitFolder(gitDir, repository, store.objectsForCommands ?? store.objects, commit);
  await copyIndex(files.index, join(gitDir, "index"));
  const submodules: RevisionFiles["submodules"] = [];
  for (const { path, commit: pinned } of await availableSubmodules(store, commit, files.root)) {
    const { submodules: nested, ...inner } = await extractForCommands(
      repository,
      store,
      pinned,
      join(name, path),
    );
    // The user's clone of a submodule is often shallow.
    await writeFile(join(inner.root, ".git", "shallow"), `${pinned}\n`);
    submodules.push({ commit: pinned, files: inner }, ...nested);
  }
  return { ...files, submodules };
}

/** Returns the id of a commit, after fetching any of its files that a partial clone lacks. */
export async function requireCommit(repository: Repository, revision: string): Promise<string> {
  const commit = await findCommit(repository.git, revision);
  if (!commit) {
    const name = JSON.stringify(revision);
    throw new MinoError(
      "git_failed",
      `${name} is no commit in ${repository.top}. Check the name, or fetch it.`,
    );
  }
  await fetchFiles(repository, commit);
  return commit;
}
