// Paths from git are kept as Latin-1, a character for each byte, so that a name of any bytes can be handed back.
import { closeSync, constants, openSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { lstatsOf, parentsOf } from "../util/paths.js";

export const decodePath = (path: string) => Buffer.from(path, "latin1").toString();

export const encodePath = (path: string) => Buffer.from(path).toString("latin1");

/** Encodes fields as the input of a git command that is given `-z --stdin`. */
export const inputOf = (fields: readonly string[]) =>
  Buffer.from(fields.map((field) => `${field}\0`).join(""), "latin1");

export const onDisk = (root: string, path: string) =>
  Buffer.concat([Buffer.from(`${root}/`), Buffer.from(path, "latin1")]);

/** The folders on the way to a path, nearest first, without the root. */
export const foldersAbove = (path: string) => parentsOf(path).slice(0, -1);

/** Returns the stats of a path. Like git, it treats a path that leads through a link as missing. */
export function entryAt(root: string, path: string): Stats | undefined {
  const isFolder = (folder: string) => lstatsOf(onDisk(root, folder))?.isDirectory();
  return foldersAbove(path).every(isFolder) ? lstatsOf(onDisk(root, path)) : undefined;
}

export const isFileOrLink = (stats?: Stats) => Boolean(stats?.isFile() || stats?.isSymbolicLink());

/** Reads a file's bytes or a link's target. A running command may have put a link or a pipe in the file's place. */
export function readEntry(place: string | Buffer, stats: Stats): Buffer {
  if (stats.isSymbolicLink()) return readlinkSync(place, "buffer");
  const fd = openSync(place, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return readFileSync(fd);
  } finally {
    closeSync(fd);
  }
}
