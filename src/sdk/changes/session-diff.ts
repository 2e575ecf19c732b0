// Makes one patch of all that a session's calls changed, without what the user changed between them.
import { mkdir, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { writeEmptyGitFolder } from "../../git/empty-folder.js";
import { updateIndex } from "../../git/index-file.js";
import { unlessGitFails } from "../../git/output.js";
import { type Git, gitWith } from "../../git/run.js";
import { enclosingRepository } from "../../git/top.js";
import { createScratch } from "../workspace/scratch.js";
import type { Contents } from "./contents.js";
import { type Change, isLink, type Version } from "./history.js";
import { patchText } from "./patch.js";
import { ownGit, writeTree } from "./store.js";

/** A file as git's index holds it. Both fields are empty where there is no file. */
type GitEntry = { mode: string; id: string };

/** Returns input for `git apply`. Its paths start at the top of the repository around `root`, as git's do. */
export async function diffOf(changes: readonly Change[], root: string, contents: Contents): Promise<string> {
  await using scratch = await createScratch();
  writeEmptyGitFolder(scratch.path);
  await mkdir(contents.folder, { recursive: true, mode: 0o700 });
  const git = gitWith(ownGit(scratch.path, root), { env: { GIT_OBJECT_DIRECTORY: contents.folder } });

  /** Makes the change from the second content to the third on the first. Where they clash, the third wins. */
  async function replay(...ids: string[]): Promise<string | undefined> {
    const fileOf = (id: string) => join(scratch.path, id);
    for (const id of ids) await writeFile(fileOf(id), contents.read(id));
    // Git refuses to merge binary files.
    const merged = await unlessGitFails(git(["merge-file", "--stdout", "--theirs", ...ids.map(fileOf)]));
    return merged && contents.save(merged);
  }

  const [oldFiles, newFiles] = [new Map<string, GitEntry>(), new Map<string, GitEntry>()];
  for (const change of changes) {
    if (change.before?.unrecorded || change.after?.unrecorded) continue;
    const [before, after] = [gitEntry(change.before), gitEntry(change.after)];
    if (!oldFiles.has(change.path)) oldFiles.set(change.path, before);
    // If this differs from `before`, the user has changed the file since the previous call did.
    const previous = newFiles.get(change.path) ?? before;
    if ([previous, before, after].every(({ mode }) => mode.startsWith("100"))) {
      if (after.mode === before.mode) after.mode = previous.mode;
      if (previous.id !== before.id) after.id = (await replay(previous.id, before.id, after.id)) ?? after.id;
    }
    newFiles.set(change.path, after);
  }
  const trees = [await treeOf(git, oldFiles), await treeOf(git, newFiles)];
  const prefix = relative(enclosingRepository(root) ?? root, root);
  const prefixes = [`--src-prefix=${join("a", prefix)}/`, `--dst-prefix=${join("b", prefix)}/`];
  return await patchText(git, "diff-tree", ["-r", ...prefixes, ...trees]);
}

/** Git keeps no folder, and of a file's permissions only whether it can be run. */
function gitEntry(version?: Version): GitEntry {
  if (!version?.id) return { mode: "", id: "" };
  return { mode: isLink(version) ? "120000" : version.mode & 0o100 ? "100755" : "100644", id: version.id };
}

async function treeOf(git: Git, files: ReadonlyMap<string, GitEntry>): Promise<string> {
  const entries = [...files].flatMap(([path, { mode, id }]) => (id ? `${mode} ${id}\t${path}` : []));
  await git(["read-tree", "--empty"]);
  await updateIndex(git, ["--index-info"], entries);
  return writeTree(git);
}
