// The user's index never takes a command's bytes. It gets the entries that differ, from a git that checks each path.
import { copyFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { entriesOf } from "../../../git/index-entries.js";
import { copyIndex, updateIndex } from "../../../git/index-file.js";
import { inputOf } from "../../../git/paths.js";
import type { Git } from "../../../git/run.js";
import { namesIn } from "../../../util/paths.js";

/** A file in the index or in a commit. Paths are in Latin-1. One that is deleted has the mode 000000. */
export interface Entry {
  path: string;
  mode: string;
  id: string;
}

export interface Staged extends Entry {
  /** Not 0 in a conflict. */
  stage: number;
  isSkipped: boolean;
  /** It comes from `git add -N`, and its id is that of an empty file. */
  isIntended: boolean;
}

/** A git folder of Mino's own, with no configuration and so no program to run, and a git that works from it. */
export interface HostGit {
  folder: string;
  git: Git;
  hashBytes: number;
}

export function stagedIn(index: Buffer, hashBytes: number): Staged[] {
  return [...entriesOf(index, hashBytes)].map(({ name, start, flagsAt }) => {
    const flags = index.readUInt16BE(flagsAt);
    const more = flags & 0x4000 ? index.readUInt16BE(flagsAt + 2) : 0;
    return {
      path: name.toString("latin1"),
      mode: index.readUInt32BE(start + 24).toString(8),
      id: index.toString("hex", flagsAt - hashBytes, flagsAt),
      stage: (flags >> 12) & 3,
      isSkipped: Boolean(more & 0x4000),
      isIntended: Boolean(more & 0x2000),
    };
  });
}

/** Gives the host's git the user's index, in one whole file, and returns its entries. */
export async function loadIndex({ folder, git, hashBytes }: HostGit, gitDir: string): Promise<Staged[]> {
  if (existsSync(join(gitDir, "index"))) await copyIndex(join(gitDir, "index"), join(folder, "index"));
  for (const name of namesIn(gitDir))
    if (name.startsWith("sharedindex.")) copyFileSync(join(gitDir, name), join(folder, name));
  await git(["update-index", "--no-split-index", "--force-write-index"]);
  return stagedIn(readFileSync(join(folder, "index")), hashBytes);
}

/**
 * Puts these entries in the host's index, in place of all at `paths`. They have no size or date, so git takes a
 * skipped one for a local change, and stops before it would overwrite the file.
 */
export async function replaceEntries({ git, hashBytes }: HostGit, paths: string[], entries: Staged[]) {
  // An entry without a conflict takes the place of the old ones by itself, which in a large index is far quicker.
  const replaced = new Set(entries.flatMap(({ path, stage }) => (stage === 0 ? path : [])));
  const removals = paths.flatMap((path) =>
    replaced.has(path) ? [] : `0 ${"00".repeat(hashBytes)}\t${path}`,
  );
  await updateIndex(git, ["--index-info"], [...removals, ...entries.map(lineOf)]);
  const marked = (flag: keyof Staged) => entries.filter((entry) => entry[flag]).map(({ path }) => path);
  await updateIndex(git, ["--skip-worktree", "--stdin"], marked("isSkipped"));
  // The host's HEAD has no commit. Unlike `git add -N`, this looks at no file.
  const intend = [
    "--literal-pathspecs",
    "reset",
    "-q",
    "-N",
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
  if (marked("isIntended").length > 0) await git(intend, { input: inputOf(marked("isIntended")) });
}

/** The paths whose entries differ. */
export function changedPaths(before: Staged[], after: Staged[]): Set<string> {
  const keyOf = (entry: Staged) => `${entry.isIntended} ${lineOf(entry)}`;
  const onlyIn = (one: Staged[], other: Staged[]) => {
    const keys = new Set(other.map(keyOf));
    return one.filter((entry) => !keys.has(keyOf(entry))).map(({ path }) => path);
  };
  return new Set([...onlyIn(before, after), ...onlyIn(after, before)]);
}

const lineOf = ({ mode, id, stage, path }: Staged) => `${mode} ${id} ${stage}\t${path}`;
