// A command never writes to git's own folder. It gets a copy in that place, and Mino carries back what is only data.
// The copy lies in the real folder, and so outlasts a crash: a stash may be in it, and nowhere else.
import { hash } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { devNull, hostname } from "node:os";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hashBytesOf } from "../../../git/index-entries.js";
import { type Git, git, gitWith } from "../../../git/run.js";
import { hasCode } from "../../../util/errors.js";
import { ToolFailure } from "../../core/errors.js";
import { readRegular } from "../../workspace/open.js";
import { isDead } from "../../workspace/scratch.js";
import type { Repository } from "./repositories.js";
import type { HostGit } from "./staging.js";
import type { Hashes } from "./state.js";

const LOCK_WAIT_MS = 3000;

export interface PrivateCopy {
  repository: Repository;
  /** Holds all the paths below. */
  folder: string;
  /** These two stand for those of the repository. */
  common: string;
  gitDir: string;
  /** Holds a `Start` as JSON, from when the copy is whole. */
  startFile: string;
  host: HostGit;
}

/** What the command cannot read or cannot change in the work tree. Paths are in Latin-1. */
export interface Guarded {
  paths: string[];
  /** The project's folder, if it lies below the top. All outside it is guarded too. */
  project?: string;
  /** On this disk, another letter case names the same file. */
  ignoresCase?: boolean;
}

/** How things stood when the copy was made. */
export interface Start {
  files: Hashes;
  index: string;
  config: string;
  guarded: Guarded;
}

/** Makes nothing on the disk. */
export function privateCopyOf(repository: Repository): PrivateCopy {
  const { top, gitDir, common } = repository;
  const folder = join(gitDir, "mino");
  const env = {
    GIT_DIR: join(folder, "host"),
    GIT_WORK_TREE: top,
    GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(join(common, "objects")),
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: "1",
  };
  const inTop: Git = (args, options) => git(args, { ...options, cwd: top });
  const hashBytes = hashBytesOf(readRegular(join(common, "config")));
  return {
    repository,
    folder,
    common: join(folder, "copy"),
    gitDir: join(folder, "copy", relative(common, gitDir)),
    startFile: join(folder, "start.json"),
    host: { folder: env.GIT_DIR, git: gitWith(inTop, { env }), hashBytes },
  };
}

export const indexHash = ({ gitDir }: Repository) => hash("sha256", readRegular(join(gitDir, "index")) ?? "");

const owner = () => `Mino on ${hostname()}, process `;

/** Whether the lock is that of a Mino that was killed. */
export function isAbandoned(gitDir: string): boolean {
  const held = String(readRegular(join(gitDir, "index.lock")));
  return held.startsWith(owner()) && isDead(Number(held.slice(owner().length)));
}

/** Git's own lock keeps the user's git, and other commands, from writing meanwhile. */
export async function lockIndex({ gitDir }: Repository, signal?: AbortSignal): Promise<Disposable> {
  const lock = join(gitDir, "index.lock");
  const unlock = () => rmSync(lock, { force: true });
  if (isAbandoned(gitDir)) unlock();
  const deadline = Date.now() + LOCK_WAIT_MS;
  while (Date.now() < deadline) {
    try {
      writeFileSync(lock, `${owner()}${process.pid}`, { flag: "wx" });
      return { [Symbol.dispose]: unlock };
    } catch (error) {
      if (!hasCode(error, "EEXIST")) throw error;
      await sleep(50, undefined, { signal });
    }
  }
  throw new ToolFailure(
    "failed",
    `Another git is writing here. Try again, or if none is, ask the user to remove ${lock}.`,
  );
}
