// Replaces files so that each is always its old self or its new one. Paths are in Latin-1, as in git/paths.ts.
import { randomUUID } from "node:crypto";
import {
  chmodSync,
  lchownSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { entryAt, foldersAbove, onDisk } from "../../git/paths.js";
import { attempt } from "../../util/paths.js";
import { isLink, type Version } from "./history.js";

/**
 * New files and links, written beside their places so that a full disk or a missing right shows before anything
 * changes. Use it in one synchronous stretch, which no signal then cuts short.
 */
export class Drafts implements Disposable {
  readonly #places = new Map<string, Buffer>();

  constructor(private readonly root: string) {
    holdSignals();
  }

  write(path: string, bytes: Buffer, version: Version): void {
    const folder = foldersAbove(path).find((above) => entryAt(this.root, above)?.isDirectory()) ?? ".";
    const draft = onDisk(this.root, `${folder}/.mino-${randomUUID()}.tmp`);
    try {
      if (isLink(version)) symlinkSync(bytes, draft);
      else writeFileSync(draft, bytes, { flag: "wx", mode: 0o600, flush: true });
      setPermissions(draft, version);
      this.#places.set(path, draft);
    } catch (error) {
      // On a full disk, half a draft would take the room that smaller ones need.
      attempt(() => unlinkSync(draft));
      throw error;
    }
  }

  /** Renames the path's draft, if it has one, over what is there: a file, an empty folder or nothing. */
  putInPlace(path: string): void {
    const draft = this.#places.get(path);
    if (!draft) return;
    makeFolders(this.root, dirname(path));
    if (entryAt(this.root, path)?.isDirectory()) rmdirSync(onDisk(this.root, path));
    renameSync(draft, onDisk(this.root, path));
  }

  /** Removes the drafts that were not put in place. */
  [Symbol.dispose](): void {
    for (const draft of this.#places.values()) attempt(() => unlinkSync(draft));
  }
}

/** Unlike a recursive mkdir, this fails at a link, which could lead out of the project. */
export function makeFolders(root: string, path: string): void {
  for (const folder of [path, ...foldersAbove(path)].reverse())
    if (!entryAt(root, folder)?.isDirectory()) mkdirSync(onDisk(root, folder));
}

export function setPermissions(place: Buffer, version: Version): void {
  // Only root may give a file away.
  attempt(() => lchownSync(place, version.uid ?? -1, version.gid ?? -1));
  if (!isLink(version)) chmodSync(place, version.mode & 0o7777);
}

/** Git knows only whether a file can be run, so its other permissions are taken from `mode`. */
export const withExecute = (mode: number, canRun: boolean) =>
  canRun ? mode | (mode & 0o111 || (mode & 0o444) >> 2) : mode & ~0o111;

/** Tells whether something that is not among `removed` leaves no room for a new file at `path`. */
export function isBlocked(root: string, path: string, removed: ReadonlySet<string>): boolean {
  const stays = (place: string): boolean => {
    const stats = entryAt(root, place);
    if (!stats?.isDirectory()) return stats !== undefined && !removed.has(place);
    return readdirSync(onDisk(root, place), "latin1").some((name) => stays(`${place}/${name}`));
  };
  return (
    stays(path) || foldersAbove(path).some((above) => !entryAt(root, above)?.isDirectory() && stays(above))
  );
}

/**
 * Keeps a signal from ending the process before the caller's synchronous work is done. Node runs a signal's
 * listeners only after such work, so a signal that has none gets one for the time, and is then sent again.
 */
function holdSignals(): void {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    if (process.listenerCount(signal) > 0) continue;
    const resend = () => process.kill(process.pid, signal);
    process.once(signal, resend);
    // The event loop reads the pending signals between these two callbacks at the latest.
    setImmediate(() => setImmediate(() => process.off(signal, resend)));
  }
}
