import { realpathSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { fieldsOf } from "../../git/output.js";
import { type Git, gitWith } from "../../git/run.js";
import { messageOf } from "../../util/errors.js";
import { realPathOf } from "../../util/paths.js";
import { Semaphore } from "../../util/semaphore.js";
import { checkInput, checkOptions } from "../check.js";
import { MinoError } from "../core/errors.js";
import { isProtectedPath } from "../workspace/protected.js";
import { createScratch, removeScratch } from "../workspace/scratch.js";
import { decodePath, entryAt, inputOf, isFileOrLink } from "./git-paths.js";
import { enclosingRepository, findCommit, openRepository } from "./repository.js";
import { createStore, ownGit, writeEmptyGitFolder } from "./store.js";
import { blockedPaths, changesBetween, writeChanges, writeTree } from "./trees.js";

const APPLY = ["apply", "--whitespace=nowarn", "--no-ignore-whitespace"];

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
  await oneAtATime.use(new AbortController().signal, async () => {
    const scratch = await createScratch();
    try {
      const { git, top } = await openTemporaryGit(realpathSync(cwd), scratch);
      await applyAll(git, top, patches);
    } finally {
      await removeScratch(scratch);
    }
  });
}

/**
 * Returns git with a temporary index and objects. In a repository it has the user's settings, since a task's
 * patch has the line ends that those would commit.
 */
async function openTemporaryGit(cwd: string, scratch: string): Promise<{ git: Git; top: string }> {
  if (!enclosingRepository(cwd)) {
    await writeEmptyGitFolder(scratch);
    return { git: ownGit(scratch, cwd), top: cwd };
  }
  const repository = await openRepository(cwd);
  const { objects } = await createStore(repository, scratch);
  const git = gitWith(repository.git, {
    env: { GIT_INDEX_FILE: join(scratch, "index"), GIT_OBJECT_DIRECTORY: objects },
    config: { "core.splitIndex": "false", "core.safecrlf": "false", "core.sparseCheckout": "false" },
  });
  const head = await findCommit(git, "HEAD");
  if (head) await git(["read-tree", head]);
  return { git, top: repository.top };
}

async function applyAll(git: Git, top: string, patches: readonly string[]): Promise<void> {
  const named = patches.map((input, index) => ({ input, name: `Patch ${index + 1} of ${patches.length}` }));
  const given = named.filter(({ input }) => input.trim() !== "");
  for (const { input, name } of given) await stageFiles(git, top, await pathsOf(git, input, name));
  const before = await writeTree(git);
  for (const { input, name } of given) {
    await git([...APPLY, "--cached", "--3way"], { input }).catch((cause) => {
      throw conflict(`${name} does not fit the files and the patches before it. ${messageOf(cause)}`, cause);
    });
  }
  const after = await writeTree(git);
  const changes = await changesBetween(git, before, after);
  const [blocked] = blockedPaths(top, changes);
  if (blocked)
    throw conflict(`Another file or a folder is in the way of ${JSON.stringify(decodePath(blocked))}.`);
  await writeChanges(git, top, changes).catch(async (cause) => {
    // Restores the old files. That fails for the unwritable one too, but git still restores the others.
    await writeChanges(git, top, await changesBetween(git, after, before)).catch(() => {});
    throw new MinoError("git_failed", `Cannot write the patched files. ${messageOf(cause)}`, { cause });
  });
}

async function pathsOf(git: Git, input: string, name: string): Promise<string[]> {
  // Git lists a renamed file by its new name, so the reversed patch gives the old one.
  const lists = await Promise.all(
    [[], ["--reverse"]].map((flags) => git([...APPLY, ...flags, "--numstat", "-z"], { input })),
  ).catch((cause) => {
    throw new MinoError("invalid_input", `${name} cannot be read. ${messageOf(cause)}`, { cause });
  });
  const paths = fieldsOf(Buffer.concat(lists), "latin1").map((field) => field.replace(/^\S+\t\S+\t/, ""));
  const closed = paths.map(decodePath).find((path) => isProtectedPath(path) || /^\/|(^|\/)\.\.\//.test(path));
  if (closed === undefined) return [...new Set(paths)];
  const problem = `changes ${JSON.stringify(closed)}, which is protected or outside the project`;
  throw new MinoError("invalid_input", `${name} ${problem}. Nothing was changed.`);
}

async function stageFiles(git: Git, top: string, paths: string[]): Promise<void> {
  const present = paths.filter((path) => isFileOrLink(entryAt(top, path)));
  const absent = paths.filter((path) => !isFileOrLink(entryAt(top, path)));
  await git(["update-index", "--force-remove", "-z", "--stdin"], { input: inputOf(absent) });
  await git(["update-index", "--add", "--replace", "-z", "--stdin"], { input: inputOf(present) });
}

function conflict(problem: string, cause?: unknown): MinoError {
  const advice = "Nothing was changed. Leave that patch out, or run its task again on the files as they are.";
  return new MinoError("patch_conflict", `${problem}\n${advice}`, { cause });
}
