import { dirname, join, resolve } from "node:path";
import { fieldsOf, lineOf, lineOrNone } from "../../git/output.js";
import { type Git, type GitRunner, git, gitWith } from "../../git/run.js";
import { hasCode, isOutOfDescriptors, messageOf } from "../../util/errors.js";
import { isWithinAny, realPathOf } from "../../util/paths.js";
import { MinoError, stopped } from "../core/errors.js";
import { readRegular } from "../workspace/open.js";

/** Keeps git, and all else that follows a repository's pointers, inside some folders. */
export interface GitConfinement {
  /** Real paths. */
  roots: readonly string[];
  /** Runs a git that can also write to these folders. */
  runner(...writable: string[]): GitRunner;
}

/** The user's repository, which is only read. */
export interface Repository {
  top: string;
  /** The project's folder in it: empty, or ending in a slash. */
  prefix: string;
  /** Its object folder, index file and list of shallow commits. The last two are real paths, but may not exist. */
  objects: string;
  index: string;
  shallow: string;
  objectFormat: string;
  /** In a partial clone, the remote that has the rest. */
  promisor?: string;
  /** Its folder holds nothing but `.git`. */
  hasNoFiles?: true;
  /** Runs git at the top with the user's configuration, but without clean or smudge filters, which run programs. */
  git: Git;
  confinement?: GitConfinement;
  signal?: AbortSignal;
}

/** Returns a `Git` that runs in `cwd` and fails with a `MinoError`. */
export function gitIn(cwd: string, signal?: AbortSignal, runner?: GitRunner): Git {
  return (args, options) =>
    git(args, { runner, ...options, cwd, signal }).catch((cause) => {
      if (signal?.aborted) throw stopped(signal);
      // Callers take `git_failed` to mean that something is absent, of which a shortage says nothing.
      throw isOutOfDescriptors(cause) ? cause : new MinoError("git_failed", messageOf(cause), { cause });
    });
}

export async function openRepository(
  cwd: string,
  signal?: AbortSignal,
  confinement?: GitConfinement,
): Promise<Repository> {
  const runner = confinement?.runner();
  const bounds =
    confinement && `Its files and all of its git objects must lie in ${confinement.roots.join(", ")}.`;
  const query = ["rev-parse", "--show-toplevel", "--show-prefix", "--show-object-format"];
  const paths = ["objects", "index", "shallow"].flatMap((name) => ["--git-path", name]);
  const answer = await lineOf(gitIn(cwd, signal, runner)([...query, ...paths])).catch((cause) => {
    if (!hasCode(cause, "git_failed")) throw cause;
    const message = `This needs a git repository, and none can be opened at ${cwd}. ${messageOf(cause)}`;
    throw new MinoError("git_failed", bounds ? `${message} ${bounds}` : message, { cause });
  });
  const [top = "", prefix = "", objectFormat = "", objects = "", index = "", shallow = ""] =
    answer.split("\n");
  const real = (path: string) => realPathOf(path) ?? path;
  const places = {
    top,
    objects: resolve(top, prefix, objects),
    index: real(resolve(top, prefix, index)),
    // Commands get a copy of this file, so a link in its place is not followed.
    shallow: join(real(dirname(resolve(top, prefix, shallow))), "shallow"),
  };
  const objectFolders = [places.objects, ...borrowedFolders(real(places.objects))].map(real);
  const outside = [top, places.index, places.shallow, ...objectFolders].find(
    (path) => !mayRead({ confinement }, path),
  );
  if (outside) throw new MinoError("git_failed", `The repository at ${cwd} leads to ${outside}. ${bounds}`);
  const atTop = gitIn(top, signal, runner);
  const keys = fieldsOf(await atTop(["config", "--list", "--name-only", "-z"]));
  const filters = keys.filter((key) => key.startsWith("filter."));
  return {
    ...places,
    prefix,
    objectFormat,
    promisor: keys.map((key) => /^remote\.(.+)\.promisor$/.exec(key)?.[1]).find(Boolean),
    git: gitWith(atTop, { config: Object.fromEntries(filters.map((key) => [key, ""])) }),
    confinement,
    signal,
  };
}

/** `path` must be a real one, and be opened in a way that follows no link. */
export const mayRead = ({ confinement }: Pick<Repository, "confinement">, path: string) =>
  !confinement || isWithinAny(confinement.roots, path);

/** The object folders from which this one borrows. `objects` is a real path. */
export function borrowedFolders(objects: string): string[] {
  const lines =
    readRegular(join(objects, "info", "alternates"))
      ?.toString()
      .match(/^[^#\n].*/gm) ?? [];
  return lines.map((line) => resolve(objects, line));
}

/** The id of the commit that a branch, tag or other revision names. */
export function findCommit(run: Git, revision: string): Promise<string | undefined> {
  return lineOrNone(run(["rev-parse", "--verify", "--quiet", "--end-of-options", `${revision}^{commit}`]));
}

/** Has a partial clone fetch the files of this commit, as checking it out would. */
export async function fetchFiles(repository: Repository, commit: string): Promise<void> {
  const { git, promisor } = repository;
  if (!promisor) return;
  // A clone may lack the trees too, and reading them fetches them.
  await git(["ls-tree", "-r", "-d", commit]);
  const objects = await lineOf(git(["rev-list", "--objects", "--no-walk", "--missing=print", commit]));
  const missing = objects.match(/(?<=^\?)\w+/gm);
  if (!missing) return;
  const quietly = ["--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc"];
  await git(["fetch", ...quietly, "--filter=blob:none", "--stdin", "--", promisor], {
    input: missing.join("\n"),
    config: { "fetch.negotiationAlgorithm": "noop" },
  });
}
