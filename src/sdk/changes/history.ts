// What a session's checkpoints hold, where they are kept, and when they expire. Paths are in Latin-1, as in
// git/paths.ts.
import { constants, statSync } from "node:fs";
import { mkdir, readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";

export const DAY_MS = 24 * 60 * 60 * 1000;
export const KEPT_MS = 30 * DAY_MS;

/** A file, link or folder at one moment. */
export interface Version {
  /** Its type and permissions, as `stat` gives them. */
  mode: number;
  uid?: number;
  gid?: number;
  /** Names the copy of a file's bytes or a link's target. */
  id?: string;
  /** Present if no copy was made, as of an ignored file or folder. A file's value changes when the file does. */
  unrecorded?: string;
}

/** What one tool call did to one path. A version is absent where nothing was there. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
  /** The commit that was checked out before the call, or "" for none. */
  head?: string;
  /** It was found after a command, and not after a tool that names its file. */
  byCommand?: boolean;
  /** The content is older than the call, and came from a place that is not recorded. */
  movedIn?: boolean;
}

export interface RecordedTurn {
  /** When its first call began and its last one ended. */
  start: number;
  end: number;
  changes: Change[];
  /** It ran a command, or another tool that does not say which file it changes. */
  ranCommands?: boolean;
}

/** The commit that each repository has checked out, by its folder. "." is the project's own. */
export type Heads = Record<string, string>;

export interface History {
  /** Oldest first. */
  turns: RecordedTurn[];
  /** Present while a command of the last turn runs, for the process that finds it after a crash. */
  running?: { heads?: Heads };
}

const typeOf = (version?: Version) => (version?.mode ?? 0) & constants.S_IFMT;
export const isFolder = (version?: Version) => typeOf(version) === constants.S_IFDIR;
export const isLink = (version?: Version) => typeOf(version) === constants.S_IFLNK;

export const isSame = (a?: Version, b?: Version) =>
  a?.mode === b?.mode && a?.id === b?.id && a?.unrecorded === b?.unrecorded;

export const sessionFolder = (home: string, sessionId: string) => join(home, "checkpoints", sessionId);

/** Holds the contents of every session. */
export const sharedFolder = (home: string) => join(home, "checkpoints", "objects");

const remove = (path: string) => rm(path, { recursive: true, force: true });
const namesIn = (folder: string) => readdir(folder).catch((): string[] => []);
const ageOf = (path: string) => Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);

/** The shared contents go with the last session that could use them. */
export async function removeCheckpoints(home: string, sessionId: string): Promise<void> {
  await remove(sessionFolder(home, sessionId));
  if ((await namesIn(join(home, "checkpoints"))).join() === "objects") await remove(sharedFolder(home));
}

/** Removes the records and contents that no turn has used for too long. It looks once a day. */
export async function removeExpired(home: string): Promise<void> {
  const shared = sharedFolder(home);
  const lastLook = join(shared, "last-expiry");
  if (ageOf(lastLook) < DAY_MS) return;
  await mkdir(shared, { recursive: true, mode: 0o700 });
  await writeFile(lastLook, `${new Date().toISOString()}\n`);
  const folders = [join(home, "checkpoints"), ...(await namesIn(shared)).map((name) => join(shared, name))];
  for (const folder of folders) {
    for (const path of (await namesIn(folder)).map((name) => join(folder, name))) {
      // A turn may rely on a copy that was made or renewed a day before it.
      if (path !== shared && ageOf(path) > KEPT_MS + 2 * DAY_MS) await remove(path);
    }
  }
}
