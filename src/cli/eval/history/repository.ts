// Works on a user's history in a scratch repository, so that theirs is only read.
import { existsSync } from "node:fs";
import { copyFile, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join, resolve } from "node:path";
import { lineOf, lineOrNone, rawChanges } from "../../../git/output.js";
import { type Git, git, gitWith } from "../../../git/run.js";
import { explain, usageError } from "../../exit.js";

/** Git also reads objects from the folders that this file lists. */
export const ALTERNATES = ".git/objects/info/alternates";

export type UserRepository = Awaited<ReturnType<typeof findRepository>>;

/** `objects` and `shallow` are paths in the repository, and the second may not exist. */
export async function findRepository(cwd: string) {
  const query = "--show-toplevel --show-object-format --git-path objects --git-path shallow".split(" ");
  const answer = await lineOf(git(["rev-parse", ...query], { cwd })).catch((error) => {
    throw usageError(`No git repository can be opened at ${cwd}. ${explain(error)}`);
  });
  const [top = "", objectFormat = "", objects = "", shallow = ""] = answer.split("\n");
  if (await lineOrNone(git(["config", "--get-regexp", "^remote\\..*\\.promisor$"], { cwd })))
    throw usageError(`${top} is a partial clone, which lacks its earlier files. Clone it without --filter.`);
  return { top, objectFormat, objects: resolve(cwd, objects), shallow: resolve(cwd, shallow) };
}

/** Git with none of the user's settings, such as signing. */
export function plainGit(cwd: string, signal?: AbortSignal): Git {
  return gitWith((args, options) => git(args, { ...options, cwd, signal }), {
    env: { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" },
    config: { "user.name": "Mino", "user.email": "mino@example.invalid", "core.attributesFile": devNull },
  });
}

/** Makes a repository in `folder` that reads the source's objects, and has none of its branches. */
export async function borrow(source: UserRepository, folder: string, signal?: AbortSignal): Promise<Git> {
  const run = plainGit(folder, signal);
  await run(["init", `--object-format=${source.objectFormat}`]);
  await writeFile(join(folder, ALTERNATES), `${source.objects}\n`);
  if (existsSync(source.shallow)) await copyFile(source.shallow, join(folder, ".git/shallow"));
  return run;
}

/** Returns the tree of a commit's parent, with what the commit did to these paths alone. */
export async function partOf(run: Git, commit: string, paths: readonly string[]): Promise<string> {
  const changes = rawChanges(await run(["diff-tree", "-r", "--raw", "-z", `${commit}^`, commit]));
  const wanted = new Set(paths);
  const entries = changes.flatMap(({ mode, id, path }) =>
    wanted.has(path) ? `${mode} ${id}\t${path}\0` : [],
  );
  await run(["read-tree", `${commit}^`]);
  await run(["update-index", "-z", "--index-info"], { input: entries.join("") });
  return lineOf(run(["write-tree"]));
}

export function commitTree(run: Git, tree: string, parent?: string): Promise<string> {
  return lineOf(run(["commit-tree", "-m", "Change", ...(parent ? ["-p", parent] : []), tree]));
}
