import { lineOrNone } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { type Checkout, requireCommit } from "../../sdk/checkout/checkout.js";
import { fetchFiles, findCommit, type Repository } from "../../sdk/checkout/repository.js";
import { MinoError } from "../../sdk/core/errors.js";
import { isProtectedPath } from "../../sdk/workspace/protected.js";
import type { Review } from "../types.js";
import { type ChangedFile, readDiff } from "./read.js";
import { generatedFiles, pathMatcher, reasonToSkip } from "./skip.js";

/** What a checkout changes against its base. */
export interface Change {
  mergeBase: string;
  /** Every changed file, by its path in the head. */
  files: Map<string, ChangedFile>;
  /** Those that a model may be shown, and the others. */
  shown: ChangedFile[];
  skipped: Review["skipped"];
  /** A file of the head. There are no lines in one that is absent, binary or protected. */
  linesOf(path: string): Promise<string[]>;
}

const DEFAULT_BASES = ["refs/remotes/origin/HEAD", "main", "master", "origin/main", "origin/master"];
const MAX_PATH_LENGTH = 4096;
/** Git calls a file binary if this much of it holds a NUL. */
const BINARY_PROBE = 8000;

export async function findBase(repository: Repository, given?: string): Promise<string> {
  if (given) return requireCommit(repository, given);
  for (const name of DEFAULT_BASES) {
    if (await findCommit(repository.git, name)) return requireCommit(repository, name);
  }
  const message = "Found no branch to compare with: origin has no default, and there is no main or master.";
  throw new MinoError("git_failed", `${message} Name one as the base.`);
}

export async function readChange(
  repository: Repository,
  { store, commit, withheld }: Checkout,
  { base, exclude }: { base: string; exclude: readonly string[] },
): Promise<Change> {
  const mergeBase = await lineOrNone(store.git(["merge-base", base, commit]));
  if (!mergeBase) {
    const advice = "If this clone is shallow, fetch more of it: git fetch --unshallow.";
    throw new MinoError("git_failed", `The base and the head have no commit in common. ${advice}`);
  }
  await fetchFiles(repository, mergeBase);
  const files = await readDiff(store.git, mergeBase, commit);
  const generated = await generatedFiles(store.git, base, files);
  const isExcluded = pathMatcher(exclude);
  const skipped = new Map(withheld.map(({ path, reason }) => [path, reason]));
  for (const file of files) {
    const marked = generated.has(file) ? "generated file" : undefined;
    const reason = isExcluded(file.path) ? "excluded" : (reasonToSkip(file) ?? marked);
    if (reason) skipped.set(file.path, reason);
  }
  return {
    mergeBase,
    files: new Map(files.map((file) => [file.path, file])),
    shown: files.filter(({ path }) => !skipped.has(path)),
    skipped: [...skipped].map(([path, reason]) => ({ path, reason })),
    linesOf: lineReader(store.git, commit),
  };
}

/** Reads from git and not from the disk, so no path that a model names can lead elsewhere. */
export function lineReader(git: Git, commit: string): Change["linesOf"] {
  const known = new Map<string, Promise<string[]>>();
  const read = async (path: string) => {
    if (isProtectedPath(path) || path.includes("\0") || path.length > MAX_PATH_LENGTH) return [];
    const text = await lineOrNone(git(["cat-file", "blob", `${commit}:${path}`]));
    return text === undefined || text.slice(0, BINARY_PROBE).includes("\0") ? [] : text.split("\n");
  };
  return (path) => {
    const lines = known.get(path) ?? read(path);
    known.set(path, lines);
    return lines;
  };
}
