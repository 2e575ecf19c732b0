import { mkdir, readFile, realpath } from "node:fs/promises";
import { join, resolve } from "node:path";
import { MinoError } from "../core/errors.js";
import { createScratch, removeScratch } from "../workspace/scratch.js";
import type { Workspace } from "../workspace/workspace.js";
import { dependencyMounts, type Mount } from "./dependencies.js";
import { patchSince } from "./patch.js";
import { fetchFiles, findCommit, openRepository, type Repository } from "./repository.js";
import { copyIndex, type Snapshot, snapshot } from "./snapshot.js";
import { createStore, type Store, writeGitFolder } from "./store.js";

/** A throw-away copy of a project. Disposing of it removes it. */
export interface Checkout extends AsyncDisposable, Snapshot {
  workspace: Workspace;
  store: Store;
  /** What has changed in it, as input for `git apply`. Safe whatever a command has written there. */
  patch(): Promise<string>;
}

interface CheckoutOptions {
  workspace: Workspace;
  /** Default: the project as it stands, uncommitted and untracked files included. */
  commit?: string;
  /** Also stops `patch()`. */
  signal?: AbortSignal;
}

export async function createCheckout({ workspace, commit, signal }: CheckoutOptions): Promise<Checkout> {
  return checkOut(await openRepository(workspace.root, signal), workspace, commit);
}

export async function checkOut(
  repository: Repository,
  workspace: Workspace,
  revision?: string,
): Promise<Checkout> {
  const scratch = await createScratch();
  try {
    const store = await createStore(repository, scratch);
    const state = revision
      ? { commit: await requireCommit(repository, revision), withheld: [] }
      : await snapshot(repository, store, workspace.home);
    const files = await store.extract(state.commit, "project");
    // Commands get a git folder of their own, which git on the host never reads.
    await writeGitFolder(join(files.root, ".git"), repository, store.objects, state.commit);
    await copyIndex(files.index, join(files.root, ".git", "index"));
    const mounts = [
      // A project below the top needs the git folder and the packages above it.
      ...(repository.prefix ? [{ source: files.root, target: files.root }] : []),
      ...(await objectMounts(store.objects)),
      ...(await dependencyMounts(repository, files.root)),
    ];
    return {
      ...state,
      store,
      workspace: {
        ...workspace,
        root: await projectIn(files.root, repository),
        checkout: true,
        mounts: {
          project: mounts.map(({ source, target }) =>
            source ? { kind: "read", source, target } : { kind: "scratch", target },
          ),
          lasting: (target) => ({ kind: "scratch", target }),
          over: () => undefined,
          withoutCaches: false,
        },
      },
      patch: () => patchSince(state.commit, files),
      [Symbol.asyncDispose]: () => removeScratch(scratch),
    };
  } catch (error) {
    await removeScratch(scratch);
    throw error;
  }
}

/** The id of a commit, once its files are at hand. */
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

/** An object folder, and those that it borrows from. */
async function objectMounts(objects: string): Promise<Mount[]> {
  const folders = new Set([objects]);
  const mounts: Mount[] = [];
  for (const target of folders) {
    const source = await realpath(target).catch(() => undefined);
    if (!source) continue;
    mounts.push({ source, target });
    const alternates = await readFile(join(source, "info", "alternates"), "utf8").catch(() => "");
    for (const line of alternates.match(/^[^#\n].*/gm) ?? []) folders.add(resolve(target, line));
  }
  return mounts;
}

/** The project's own folder in a checkout. Git keeps no empty folder, and a commit may have a link there. */
async function projectIn(top: string, { prefix }: Repository): Promise<string> {
  let folder = top;
  for (const name of prefix.split("/").filter(Boolean)) {
    folder = join(folder, name);
    await mkdir(folder, { recursive: true });
    if ((await realpath(folder)) !== folder) {
      throw new MinoError(
        "git_failed",
        `In this commit, ${prefix} is a link. Work from the repository's top.`,
      );
    }
  }
  return folder;
}
