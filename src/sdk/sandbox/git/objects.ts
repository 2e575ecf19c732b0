// Reads the objects that a command added to its copy. They reach the user's repository only once they are checked.
import { copyFileSync, existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { rawChanges, unlessGitFails } from "../../../git/output.js";
import { decodePath, foldersAbove } from "../../../git/paths.js";
import { git } from "../../../git/run.js";
import { namesIn } from "../../../util/paths.js";
import { openRegular } from "../../workspace/open.js";
import { isSecretUnlessTracked } from "../../workspace/protected.js";
import type { Guarded } from "./private-copy.js";
import { type Repository, submoduleFolder } from "./repositories.js";
import type { Entry, HostGit, Staged } from "./staging.js";

const OBJECT_FILE = /^([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.(pack|idx))$/;
const LIST = ["cat-file", "--batch-all-objects", "--batch-check=%(objectname) %(objecttype)"];
const RAW = ["--raw", "-z", "-r", "-m", "--root", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];
const HISTORY = ["log", "--all", "--reflog", "--full-history", "--format=", "--no-show-signature"];
const ALONE = { GIT_ALTERNATE_OBJECT_DIRECTORIES: "" };

/** Packs the new objects, and gives them to the host's git. A pack holds no ids, so none can lie about its content. */
export async function packObjects({ folder, git }: HostGit, copy: string): Promise<Buffer | undefined> {
  const unchecked = join(folder, "unchecked");
  rmSync(unchecked, { recursive: true, force: true });
  const objects = join(copy, "objects");
  const paths = namesIn(objects).flatMap((part) =>
    namesIn(join(objects, part)).map((name) => join(part, name)),
  );
  for (const path of paths.filter((path) => OBJECT_FILE.test(path))) {
    using file = openRegular(join(objects, path), Infinity);
    if (!file) continue;
    mkdirSync(dirname(join(unchecked, path)), { recursive: true });
    copyFileSync(`/proc/self/fd/${file.fd}`, join(unchecked, path));
  }
  if (!existsSync(unchecked)) return undefined;
  const env = { ...ALONE, GIT_OBJECT_DIRECTORY: unchecked };
  const ids = String(await git(LIST, { env })).replace(/ .*/g, "");
  const pack = await git(["pack-objects", "--stdout", "--window=0", "-q"], { env, input: ids });
  await git(["unpack-objects", "-q"], { input: pack });
  return pack;
}

/** What the new commits change. */
export async function committedEntries({ git }: HostGit): Promise<Entry[]> {
  const commits = String(await git(LIST, { env: ALONE })).match(/^\w+(?= commit$)/gm);
  if (!commits) return [];
  const input = `${commits.join("\n")}\n`;
  return rawChanges(await git(["diff-tree", "--stdin", "--no-commit-id", ...RAW], { input }), "latin1");
}

/** Throws if one of these objects is in neither the repository nor the pack. A ref to it would break the user's git. */
export async function checkPresent({ git }: HostGit, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  const answers = await git(["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` });
  const [, id] = /^(\w+) missing$/m.exec(String(answers)) ?? [];
  if (id) throw new Error(`it refers to ${id}, which is missing`);
}

/** Tests whether a path is guarded, lies in a guarded folder, or would replace a folder on the way to one. */
export function guardTest({ paths, project, ignoresCase }: Guarded): (path: string) => boolean {
  const fold = (path: string) => (ignoresCase ? decodePath(path).normalize().toLowerCase() : path);
  const [exact, above] = [new Set(paths.map(fold)), new Set(paths.map(fold).flatMap(foldersAbove))];
  const isNamed = (path: string) =>
    above.has(path) || [path, ...foldersAbove(path)].some((each) => exact.has(each));
  return (path) =>
    (project !== undefined && !path.startsWith(`${project}/`)) || (paths.length > 0 && isNamed(fold(path)));
}

/**
 * Throws for an entry that the user's git could later turn against them. It runs the programs that the repository
 * at a gitlink names, and a checkout writes hooks and protected files. Such an entry must be one that the user's
 * index or history has already.
 */
export async function checkEntries(
  repository: Repository,
  entries: Entry[],
  before: Staged[],
  guarded: Guarded,
) {
  const { top, gitDir } = repository;
  const isGuarded = guardTest(guarded);
  const isGitlink = ({ mode }: Entry) => !/^(000000|100644|100755|120000)$/.test(mode);
  const keyOf = (entry: Entry) => `${isGitlink(entry) ? "gitlink" : entry.mode + entry.id} ${entry.path}`;
  const staged = new Set(before.map(keyOf));
  const doubtful = entries.filter(
    (entry) => (isGitlink(entry) || isGuarded(entry.path)) && !staged.has(keyOf(entry)),
  );
  if (doubtful.length === 0) return;

  const paths = [...new Set(doubtful.map(({ path }) => `:(literal)${decodePath(path)}`))];
  const config = { "log.follow": "false", "log.diffMerges": "separate" };
  const changesIn = async (command: string[]) => {
    const args = [...command, ...RAW, "--", ...paths];
    return rawChanges(await git(args, { cwd: top, env: { GIT_DIR: gitDir }, config }), "latin1");
  };
  // Only this shows a deletion that the user has staged. It fails before the first commit.
  const uncommitted = (await unlessGitFails(changesIn(["diff-index", "--cached", "HEAD"]))) ?? [];
  const known = new Set([...uncommitted, ...(await changesIn(HISTORY))].map(keyOf));
  const tracked = new Set(before.map(({ path }) => path));
  for (const entry of doubtful) {
    const path = decodePath(entry.path);
    const isNew = !known.has(keyOf(entry));
    if (isGitlink(entry)) {
      const place = join(top, path);
      if (isNew || (existsSync(join(place, ".git")) && !submoduleFolder(repository, place)))
        throw new Error(
          `it adds ${JSON.stringify(path)} as a submodule, whose configuration the user's git would obey`,
        );
    } else if (isNew || (entry.mode !== "000000" && opensSecret(entry.path, tracked)))
      throw new Error(`it changes ${JSON.stringify(path)}, which is protected or outside the project`);
  }
}

/** Such a file is closed only while git does not track it. */
const opensSecret = (path: string, tracked: Set<string>) =>
  isSecretUnlessTracked(basename(path)) && !tracked.has(path);
