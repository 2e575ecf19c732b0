import { hash } from "node:crypto";
import { mkdir, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { dirname, join } from "node:path";
import { writeEmptyGitFolder } from "../../git/empty-folder.js";
import { lineOf } from "../../git/output.js";
import { type Git, gitWith, STREAM_LARGE_FILES } from "../../git/run.js";
import { readRegular } from "../workspace/open.js";
import { gitIn, type Repository } from "./repository.js";

/**
 * A git folder of our own that borrows the user's objects. No configuration or attribute of the
 * user's or the project's applies in it, and no command can write to it.
 */
export interface Store {
  folder: string;
  objects: string;
  /** The object folder that commands get in place of `objects`. It borrows nothing. */
  objectsForCommands?: string;
  git: Git;
  /** Writes this commit's files to the folder `name` in `folder`. */
  extract(commit: string, name: string): Promise<Extracted>;
}

export interface Extracted {
  root: string;
  /** Git on that folder, and the path of its index. */
  git: Git;
  index: string;
}

const NO_CONFIGURATION = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };

export async function createStore(repository: Repository, folder: string): Promise<Store> {
  const gitDir = join(folder, "git");
  await writeGitFolder(gitDir, repository, repository.objects);
  const runner = repository.confinement?.runner(folder);
  const storeGitIn = (cwd: string) => gitWith(ownGit(gitDir, cwd, repository.signal), { runner });
  return {
    folder,
    objects: join(gitDir, "objects"),
    git: storeGitIn(gitDir),
    async extract(commit, name) {
      const [root, index] = [join(folder, name), join(gitDir, `${hash("sha256", name).slice(0, 16)}.index`)];
      await mkdir(root, { recursive: true });
      const inRoot = gitWith(storeGitIn(root), { env: { GIT_INDEX_FILE: index } });
      await inRoot(["read-tree", "--reset", "-u", commit], { config: STREAM_LARGE_FILES });
      return { root, index, git: inRoot };
    },
  };
}

/** Git on the files in `cwd`, from a git folder of our own and with no configuration. */
export function ownGit(gitDir: string, cwd: string, signal?: AbortSignal): Git {
  return gitWith(gitIn(cwd, signal), {
    env: { ...NO_CONFIGURATION, GIT_DIR: gitDir, GIT_WORK_TREE: cwd },
    config: { "core.attributesFile": devNull },
  });
}

/** The user's git, which writes to this index and to the store's objects in place of the user's own. */
export function withPrivateIndex(repository: Repository, store: Store, index: string): Git {
  return gitWith(repository.git, {
    env: { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: store.objects },
    config: { "core.splitIndex": "false", "core.safecrlf": "false", ...STREAM_LARGE_FILES },
    // It obeys the repository's settings, which can name a program, so it gets none of the checked-out files.
    runner: repository.confinement?.runner(store.objects, dirname(index)),
  });
}

/** Returns the id of the tree that the index holds. A partial clone may lack some of its files. */
export const writeTree = (git: Git) => lineOf(git(["write-tree", "--missing-ok"]));

/** A git folder for this repository's commits. It reads its objects from `objects`. */
export async function writeGitFolder(path: string, repository: Repository, objects: string, head?: string) {
  writeEmptyGitFolder(path, repository.objectFormat, head);
  await writeFile(join(path, "info/exclude"), "node_modules/\n.venv/\n");
  await writeFile(join(path, "objects/info/alternates"), `${objects}\n`);
  const shallow = readRegular(repository.shallow);
  if (shallow) await writeFile(join(path, "shallow"), shallow);
}
