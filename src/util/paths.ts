import {
  existsSync,
  lstatSync,
  mkdirSync,
  type PathLike,
  readdirSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { dirname, sep } from "node:path";
import { isOutOfDescriptors } from "./errors.js";

/** Tells whether `path` is `folder` or lies in it. Both are absolute and normalised. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

export const isWithinAny = (folders: readonly string[], path: string): boolean =>
  folders.some((folder) => isWithin(folder, path));

/** Lists the folders above a path, nearest first. The last is the root, or "." for a relative path. */
export function parentsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...parentsOf(parent)];
}

/** Makes a folder and its parents. Node's own recursive mkdir never returns for a path under /proc. */
export function makeFolder(path: string, mode?: number): void {
  for (const folder of [path, ...parentsOf(path)].reverse()) {
    try {
      mkdirSync(folder, mode);
    } catch (error) {
      if (!existsSync(folder)) throw error;
    }
  }
}

/**
 * Returns undefined if `read` throws. The error is dropped, since it could name files that are private.
 * A lack of descriptors is thrown on: it says nothing of the file, which must not pass for absent.
 */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isOutOfDescriptors(error)) throw error;
    return undefined;
  }
}

export const realPathOf = (path: string): string | undefined => attempt(() => realpathSync.native(path));

/** An error costs far more than the call, and many of the paths that are asked about are missing. */
const MAY_BE_MISSING = { throwIfNoEntry: false } as const;

/** `statsOf` follows a link at the path's end, and `lstatsOf` describes the link itself. */
export const statsOf = (path: PathLike) => attempt(() => statSync(path, MAY_BE_MISSING));
export const lstatsOf = (path: PathLike) => attempt(() => lstatSync(path, MAY_BE_MISSING));

/** A folder that cannot be listed counts as empty. */
export const namesIn = (folder: string) => attempt(() => readdirSync(folder)) ?? [];
export const entriesIn = (folder: string) =>
  attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];

/** In milliseconds, and zero for a file that is missing. */
export const modifiedAt = (path: string): number => lstatsOf(path)?.mtimeMs ?? 0;

/** Differs whenever the file has been touched, as far as the disk's clock can tell. */
export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "absent";
}
