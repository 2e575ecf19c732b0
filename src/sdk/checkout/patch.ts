import { isUtf8 } from "node:buffer";
import { type Git, gitWith } from "../../git/run.js";
import { isProtectedPath } from "../workspace/protected.js";
import { removePipesAndNestedGit } from "../workspace/scratch.js";
import { copyIndex, stage } from "./snapshot.js";
import type { Extracted } from "./store.js";

/** How the files differ from `commit`, protected ones aside, as input for `git apply`. */
export async function patchSince(
  commit: string,
  { root, git: withOwnIndex, index }: Extracted,
  isLeftOut: (path: string) => boolean,
): Promise<string> {
  await removePipesAndNestedGit(root);
  // The index is a copy, so that a file that an earlier patch held is left out once git ignores it.
  const copy = `${index}.patch`;
  await copyIndex(index, copy);
  const git = gitWith(withOwnIndex, { env: { GIT_INDEX_FILE: copy } });
  await stage(git, (path) => isProtectedPath(path) || isLeftOut(path));
  return patchText(git, "diff-index", ["--cached", commit]);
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
