import { existsSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { hasCode, isOutOfDescriptors } from "../../../util/errors.js";
import { isWithin, isWithinAny, realPathOf, statsOf } from "../../../util/paths.js";
import { userHome } from "../folders.js";
import { isTracked } from "../git-index.js";
import { isOwnFile } from "../own-files.js";
import { isProtectedName } from "../protected.js";
import { findCredentials } from "../toolchains/credentials.js";
import { isSystemPath } from "../toolchains/system.js";
import { type Listing, refresh, rememberedTree } from "./listing.js";

interface ProtectedPaths {
  /** What commands must not reach, by real path. */
  closed: Map<string, "file" | "folder">;
  /** Each `.git`, folder or file. */
  repositories: Set<string>;
}

/** Synchronous calls are several times cheaper, so the scan makes them, and lets other work in this often. */
const FOLDERS_BETWEEN_PAUSES = 500;

/** A Python from conda or python.org has its own list of the authorities to trust, which is public. */
const TRUSTED_CERTIFICATES = /\/(open)?ssl\/(ca)?cert\.pem$/;

/** Keeps the targets of each project's protected links, since deleting a link must not open what it led to. */
const linkTargets = new Map<string, Set<string>>();

/** Looks for protected names in all of `trees`, and at the top of `toolchains`, whose credentials it also finds. */
export async function scan(
  root: string,
  trees: string[],
  toolchains: string[],
  signal: AbortSignal,
): Promise<ProtectedPaths> {
  const found: ProtectedPaths = { closed: new Map(), repositories: new Set() };
  const links: string[] = [];
  const folders = [...toolchains, ...trees].map(rememberedTree);
  for (const [index, folder] of folders.entries()) {
    if ((index + 1) % FOLDERS_BETWEEN_PAUSES === 0) await setImmediate(undefined, { signal });
    if (!refreshOrClose(folder, found)) continue;
    const isInTree = index >= toolchains.length;
    for (const entry of folder.protectedEntries) {
      const path = join(folder.path, entry.name);
      if (!isProtectedName(entry.name) && (isFolder(path) || isTracked(root, path) || isOwnFile(path)))
        continue;
      if (!isInTree && TRUSTED_CERTIFICATES.test(path)) continue;
      if (entry.isSymbolicLink()) links.push(path);
      else if (isInTree && entry.name === ".git") found.repositories.add(path);
      else found.closed.set(path, entry.isDirectory() ? "folder" : "file");
    }
    if (isInTree) for (const subfolder of folder.subfolders) folders.push(subfolder);
  }
  closeLinkTargets(found, root, links, [...trees, ...toolchains]);
  closeCredentials(found, toolchains, trees);
  return found;
}

const isFolder = (path: string) => statsOf(path)?.isDirectory();

function closeIfPresent({ closed }: ProtectedPaths, path: string): void {
  if (existsSync(path)) closed.set(path, isFolder(path) ? "folder" : "file");
}

/** Most credentials lie outside what commands see, and need not be closed. Those in `trees` are open by the caller's choice. */
function closeCredentials(found: ProtectedPaths, toolchains: string[], trees: string[]): void {
  for (const name of findCredentials(toolchains, userHome())) {
    const path = realPathOf(name);
    if (!path || isWithinAny(trees, path)) continue;
    if (isSystemPath(path) || isWithinAny(toolchains, path)) closeIfPresent(found, path);
  }
}

/** Returns whether the folder could be listed. One that cannot may hold anything, so it is closed. */
function refreshOrClose(folder: Listing, { closed }: ProtectedPaths): boolean {
  try {
    refresh(folder);
    return true;
  } catch (error) {
    if (isOutOfDescriptors(error)) throw error;
    if (!hasCode(error, "ENOENT", "ENOTDIR")) closed.set(folder.path, "folder");
    return false;
  }
}

/** Nothing can be mounted on a link, so its target is closed, if commands can see it at all. */
function closeLinkTargets(found: ProtectedPaths, root: string, links: string[], open: string[]): void {
  const targets = new Set([
    ...(linkTargets.get(root) ?? []),
    ...links.flatMap((link) => realPathOf(link) ?? []),
  ]);
  if (targets.size > 0) linkTargets.set(root, targets);
  for (const target of targets) {
    if (isWithinAny(open, target) && !open.some((folder) => isWithin(target, folder)))
      closeIfPresent(found, target);
  }
}
