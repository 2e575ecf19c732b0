import { isUtf8 } from "node:buffer";
import { copyIndex } from "../../git/index-file.js";
import { type Git, gitWith } from "../../git/run.js";
import { isProtectedPath } from "../workspace/protected.js";
import { removePipesAndNestedGit } from "../workspace/scratch.js";
import { stage } from "./snapshot.js";
import type { Extracted } from "./store.js";

/** These count the unchanged lines around each change of a patch. */
const MAX_CONTEXT = 192;
const WHOLE_FILE = 100_000_000;

/** How the files differ from `commit`, protected ones aside, as input for `git apply`. `prefix` goes before each path. */
export async function patchSince(
  commit: string,
  { root, git: withOwnIndex, index }: Extracted,
  isLeftOut: (path: string) => boolean,
  prefix = "",
): Promise<string> {
  await removePipesAndNestedGit(root);
  // The index is a copy, so that a file that an earlier patch held is left out once git ignores it.
  const copy = `${index}.patch`;
  await copyIndex(index, copy);
  const git = gitWith(withOwnIndex, { env: { GIT_INDEX_FILE: copy } });
  await stage(git, (path) => isProtectedPath(path) || isLeftOut(prefix + path));
  const prefixes = [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`];
  const withContext = (lines: number) =>
    patchText(git, "diff-index", [`-U${lines}`, ...prefixes, "--cached", commit]);
  // Git applies a hunk wherever its lines are found. If the user has edited that place, it must not find another.
  const originals = hunksOf(await withContext(WHOLE_FILE)).map(([whole = ""]) => whole);
  for (let lines = 3; ; lines *= 4) {
    const patch = await withContext(lines);
    const isUnique =
      (original = "") =>
      (hunk: string) =>
        original.indexOf(hunk) === original.lastIndexOf(hunk);
    if (lines >= MAX_CONTEXT || hunksOf(patch).every((hunks, file) => hunks.every(isUnique(originals[file]))))
      return patch;
  }
}

/** For each file of a patch, the text that each of its hunks expects to find. */
function hunksOf(patch: string): string[][] {
  const oldText = (hunk: string) =>
    hunk
      .split("\n")
      .flatMap((line) => (/^[ -]/.test(line) ? `\n${line.slice(1)}` : []))
      .join("");
  return patch.split("\ndiff --git ").map((file) =>
    file
      .split("\n@@")
      .slice(1)
      .map((hunk) => oldText(hunk.slice(hunk.indexOf("\n")))),
  );
}

/** What one of git's diff commands finds, as text that `git apply` turns into the same bytes. */
export async function patchText(git: Git, command: string, args: readonly string[]): Promise<string> {
  const diff = [command, "--patch", "--binary", "--ignore-submodules", ...args];
  const patch = await git(diff);
  if (isUtf8(patch)) return patch.toString();
  // Text in another encoding would not survive as a string, so those files go in binary form.
  const binary = splitByFile(await git(diff, { config: { "diff.default.binary": "true" } }));
  return splitByFile(patch)
    .map((section, index) => (isUtf8(section) ? section : binary[index]))
    .join("");
}

/** No line of content looks like a header, since each begins with a sign or a space. */
export function splitByFile(patch: Buffer): Buffer[] {
  const sections: Buffer[] = [];
  for (let start = 0; start < patch.length; ) {
    const end = patch.indexOf("\ndiff --git ", start) + 1 || patch.length;
    sections.push(patch.subarray(start, end));
    start = end;
  }
  return sections;
}
