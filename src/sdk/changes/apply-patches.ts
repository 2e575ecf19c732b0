import { realpathSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { writeEmptyGitFolder } from "../../git/empty-folder.js";
import { type Git, gitWith } from "../../git/run.js";
import { enclosingRepository } from "../../git/top.js";
import { realPathOf } from "../../util/paths.js";
import { Semaphore } from "../../util/semaphore.js";
import { checkInput, checkOptions } from "../check.js";
import { createScratch } from "../workspace/scratch.js";
import { PatchedFiles } from "./patched-files.js";
import { findCommit, openRepository } from "./repository.js";
import { createStore, ownGit, withPrivateIndex } from "./store.js";

/** Two calls at once would each start from the same files, and the second would undo the first. */
const oneAtATime = new Semaphore(1);

/** Does the work of the public function of this name. */
export async function applyPatches(
  patches: readonly string[],
  options: { cwd?: string } = {},
): Promise<void> {
  checkInput(z.array(z.string()), patches, "patches");
  const folder = z.string().refine(realPathOf, "No such folder");
  const { cwd } = checkOptions(z.strictObject({ cwd: folder.default(".") }), options, "applyPatches");
  const named = patches.map((input, index) => ({ input, name: `Patch ${index + 1} of ${patches.length}` }));
  await withPatchedFiles(realpathSync(cwd), async (files) => {
    for (const { input, name } of named) if (input.trim() !== "") await files.add(input, name);
    (await files.prepare())();
  });
}

/** Lends `work` a private view of the files under `cwd`, in which patches are merged before any file changes. */
export function withPatchedFiles<T>(cwd: string, work: (files: PatchedFiles) => Promise<T>): Promise<T> {
  return oneAtATime.use(undefined, async () => {
    await using scratch = await createScratch();
    const { git, top } = await openTemporaryGit(cwd, scratch.path);
    return await work(new PatchedFiles(git, top, scratch.path));
  });
}

/**
 * Returns git with a temporary index and objects. In a repository it has the user's settings, since a task's
 * patch has the line ends that those would commit.
 */
async function openTemporaryGit(cwd: string, scratch: string): Promise<{ git: Git; top: string }> {
  if (!enclosingRepository(cwd)) {
    writeEmptyGitFolder(scratch);
    return { git: ownGit(scratch, cwd), top: cwd };
  }
  const repository = await openRepository(cwd);
  const store = await createStore(repository, scratch);
  const git = gitWith(withPrivateIndex(repository, store, join(scratch, "index")), {
    config: { "core.sparseCheckout": "false" },
  });
  const head = await findCommit(git, "HEAD");
  if (head) await git(["read-tree", head]);
  return { git, top: repository.top };
}
