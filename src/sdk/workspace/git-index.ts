// Answers from git's index, the list of tracked files. Only the user, or a git command that they allowed, can change it.
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { entriesOf, hashBytesOf } from "../../git/index-entries.js";
import { folderNamedIn, gitFolderOf, repositoryTop } from "../../git/top.js";
import { isWithin, parentsOf, realPathOf, stampOf } from "../../util/paths.js";
import { RecentMap } from "../../util/recent-map.js";
import { openRegular, readRegular } from "./open.js";

interface GitIndex {
  path: string;
  stamp: string;
  bytes: Buffer;
  /** Each tracked name, with the offset of its flags in `bytes`. A name in a split index's other file has none. */
  names: Map<string, number | undefined>;
}

/** Offsets in an entry. */
const MODIFIED = 8;
const SIZE = 36;

/** A bit in the first byte of an entry's flags. */
const ASSUME_UNCHANGED = 0x80;

/** A large index is slow to read, so it is kept until it changes. */
const indexes = new RecentMap<string, GitIndex>(8);

/** Believes the repository around the project at `root`, and its submodules. A command can write any other. */
export function isTracked(root: string, path: string): boolean {
  const top = repositoryTop(root);
  return top !== undefined && isWithin(top, path) && tracks(top, path);
}

/** Whether the repository at `top` tracks a file below `folder`. */
export function tracksFolder(top: string, folder: string): boolean {
  const gitDir = realPathOf(gitFolderOf(top));
  const start = `${relative(top, folder)}/`;
  for (const name of (gitDir && readIndex(gitDir)?.names.keys()) || [])
    if (name.startsWith(start)) return true;
  return false;
}

function tracks(top: string, path: string): boolean {
  const gitDir = realPathOf(gitFolderOf(top));
  const names = gitDir ? readIndex(gitDir)?.names : undefined;
  const name = relative(top, path).replaceAll("\\", "/");
  if (names?.has(name)) return true;
  const submodule = parentsOf(name).find((folder) => names?.has(folder));
  return submodule !== undefined && tracks(join(top, submodule), path);
}

/** `gitDir` is the real path of git's own folder. */
export function readIndex(gitDir: string): GitIndex | undefined {
  const path = join(gitDir, "index");
  using file = openRegular(path);
  if (!file) return undefined;
  const known = indexes.get(path);
  if (known?.stamp === stampOf(file.stats)) return known;

  const index: GitIndex = {
    path,
    stamp: stampOf(file.stats),
    bytes: readFileSync(file.fd),
    names: new Map(),
  };
  const commonDir = realPathOf(folderNamedIn(join(gitDir, "commondir")) ?? gitDir) ?? gitDir;
  const hashBytes = hashBytesOf(readRegular(join(commonDir, "config")));
  for (const name of readdirSync(gitDir).filter((name) => name.startsWith("sharedindex."))) {
    const shared = readRegular(join(gitDir, name)) ?? Buffer.alloc(0);
    for (const entry of entriesOf(shared, hashBytes)) index.names.set(entry.path, undefined);
  }
  const written = Math.floor(file.stats.mtimeMs / 1000);
  for (const entry of entriesOf(index.bytes, hashBytes)) {
    index.names.set(entry.path, entry.flagsAt);
    // Git rereads a file that is as new as the index. A copy looks newer, so a size of 0 forces that reread.
    if (index.bytes.readUInt32BE(entry.start + MODIFIED) >= written)
      index.bytes.writeUInt32BE(0, entry.start + SIZE);
  }
  indexes.set(path, index);
  return index;
}

/** A copy of the index that tells git not to look at these files. Only `git fsck` minds its stale checksum. */
export function assumeUnchanged(index: GitIndex, names: string[]): Buffer {
  const copy = Buffer.from(index.bytes);
  for (const flagsAt of names.flatMap((name) => index.names.get(name) ?? []))
    copy.writeUInt8(copy.readUInt8(flagsAt) | ASSUME_UNCHANGED, flagsAt);
  return copy;
}
