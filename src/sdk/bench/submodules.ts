// A revision's submodules come from the objects that the user already has. The store borrows those, so neither a
// submodule's configuration nor its working files are read.
import { existsSync } from "node:fs";
import { appendFile, readdir } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { treeEntries, unlessGitFails } from "../../git/output.js";
import { isWithin, realPathOf } from "../../util/paths.js";
import { mayRead, type Repository } from "../changes/repository.js";
import type { Store } from "../changes/store.js";
import { gitDirsIn } from "../workspace/closed/git-view.js";
import { readRegular } from "../workspace/open.js";
import { runSystemProgram } from "../workspace/scratch.js";

/** Lets the store read the objects of the submodules that the user has cloned. */
export async function borrowSubmodules(repository: Repository, store: Store): Promise<void> {
  const { top, index } = repository;
  const list = readRegular(join(top, ".gitmodules"))?.toString();
  if (!list) return;
  const paths = [...list.matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gim)].map(([, path = ""]) =>
    resolve(top, path),
  );
  // A command can write a `.git` in a submodule's folder, so one that leads anywhere else is not believed.
  const candidates = paths
    .map((path) => join(path, ".git", "objects"))
    .filter((path) => isWithin(top, path) && realPathOf(path) === path)
    .filter((path) => !existsSync(join(path, "info", "alternates")));
  const inPlace: string[] = [];
  for (const path of candidates)
    if (!(await runSystemProgram("find", [path, "-type", "l"]))) inPlace.push(path);
  const absorbed = gitDirsIn(join(dirname(index), "modules")).map((folder) => join(folder, "objects"));
  const lines = [...inPlace, ...absorbed].filter(
    (path) => existsSync(path) && !path.includes("\n") && mayRead(repository, realPathOf(path) ?? path),
  );
  await appendFile(join(store.objects, "info", "alternates"), lines.map((path) => `${path}\n`).join(""));
}

/** The submodules of `commit` whose own commits the store has. `root` holds the files of `commit`. */
export async function availableSubmodules(store: Store, commit: string, root: string) {
  if (!existsSync(join(root, ".gitmodules"))) return [];
  const found: { path: string; commit: string }[] = [];
  for (const { type, id, path } of treeEntries(await store.git(["ls-tree", "-r", "-z", commit]))) {
    if (type !== "commit") continue;
    // On a disk that ignores letter case, a link of the same name may stand in the folder's place.
    const folder = join(root, path);
    if (realPathOf(folder) !== folder || (await readdir(folder)).length > 0) continue;
    // This fails if any file is missing, as in a partial clone.
    const checking = store.git(["rev-list", "--objects", "--no-walk", "--quiet", `${id}^{commit}`]);
    if (await unlessGitFails(checking)) found.push({ path, commit: id });
  }
  return found;
}
