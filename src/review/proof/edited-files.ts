import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fieldsOf, lineOrNone, treeEntries } from "../../git/output.js";
import { type Git, gitWith } from "../../git/run.js";
import type { Checkout } from "../../sdk/bench/checkout.js";
import type { BenchFiles } from "../../sdk/bench/files.js";
import { runSystemProgram } from "../../sdk/workspace/scratch.js";
import { modifiedAt, parentsOf } from "../../util/paths.js";

/** `mode` is as git writes it. The content of a link is its target. */
export interface EditedFile {
  content: Buffer;
  mode: string;
}

/** The new state of some files, by path from the repository's top. Null deletes one. */
export type EditedFiles = ReadonlyMap<string, EditedFile | null>;

export const LINK_MODE = "120000";

/** Null if `commit` has nothing at `path`, and undefined if it has a folder or a submodule there. */
export async function fileAt(git: Git, commit: string, path: string): Promise<EditedFile | null | undefined> {
  const [entry] = treeEntries(await git(["ls-tree", "-z", commit, "--", `:(literal)${path}`]));
  if (entry?.path !== path) return null;
  const { mode, type, id } = entry;
  return type === "blob" ? { content: await git(["cat-file", "blob", id]), mode } : undefined;
}

export const fileInHead = ({ checkout }: { checkout: Checkout }, path: string) =>
  fileAt(checkout.store.git, checkout.commit, path);

export const pathsInHead = async ({ store, commit }: Checkout) =>
  fieldsOf(await store.git(["ls-tree", "-r", "-z", "--name-only", commit]));

/** Returns git with a new index that holds the head, in which to make or apply a patch. */
export async function withHeadInIndex({ store, commit }: Checkout): Promise<Git> {
  const git = gitWith(store.git, { env: { GIT_INDEX_FILE: join(store.folder, `${randomUUID()}.index`) } });
  await git(["read-tree", commit]);
  return git;
}

/** The files that a patch edits. A stored one may have lost a secret of several lines, and then git reads none. */
export async function pathsIn(git: Git, patch: string): Promise<string[]> {
  const counts = await lineOrNone(git(["apply", "--numstat", "-z"], { input: patch }));
  return Array.from(counts?.matchAll(/\S+\t\S+\t([^\0]+)\0/g) ?? [], ([, path = ""]) => path);
}

/** The edits that make these paths what they are in `commit`. A folder or a submodule is left as it is. */
export async function filesAt(git: Git, commit: string, paths: Iterable<string>): Promise<EditedFiles> {
  const files = new Map<string, EditedFile | null>();
  for (const path of paths) {
    const file = await fileAt(git, commit, path);
    if (file !== undefined) files.set(path, file);
  }
  return files;
}

/** Writes edits into a bench, the private view of the project in which a proof's script runs. */
export async function writeEdits(bench: BenchFiles, edits: EditedFiles): Promise<void> {
  const layers = bench.stack();
  // Deletions come first, since a file may take the place of a folder, or the other way round.
  for (const [path, file] of [...edits].sort(([, a], [, b]) => Number(!b) - Number(!a))) {
    const target = join(bench.written, path);
    // The file must look a second newer, or Python's bytecode cache would miss an edit of the same size.
    const earlier = layers.map((folder) => modifiedAt(join(folder, path)) / 1000);
    const seconds = Math.max(Date.now() / 1000, Math.floor(Math.max(...earlier)) + 1);
    makeRoom(bench.written, path);
    if (!file) {
      // An overlay reads this device as "deleted".
      if (layers.length > 1) await runSystemProgram("mknod", [target, "c", "0", "0"]);
    } else if (file.mode === LINK_MODE) symlinkSync(file.content, target);
    else {
      writeFileSync(target, file.content, { flag: "wx", mode: Number.parseInt(file.mode, 8) & 0o777 });
      utimesSync(target, seconds, seconds);
    }
  }
}

/** Leaves nothing at `path`, and real folders above it. A set-up may have left a link there, to lead a write elsewhere. */
function makeRoom(folder: string, path: string): void {
  for (const above of parentsOf(path).reverse()) {
    const place = join(folder, above);
    if (lstatSync(place, { throwIfNoEntry: false })?.isDirectory() === false) rmSync(place);
  }
  mkdirSync(dirname(join(folder, path)), { recursive: true });
  rmSync(join(folder, path), { recursive: true, force: true });
}
