import { type Dirent, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { hasCode } from "../../util/errors.js";
import { attempt, isWithin, realPathOf } from "../../util/paths.js";
import { isProtectedName } from "../workspace/protected.js";
import { userHome } from "./folders.js";
import { SYSTEM_FOLDERS, systemSettings } from "./system-settings.js";
import { findCredentials } from "./toolchains/credentials.js";

export interface Found {
  /** What commands must not reach, by real path. */
  masks: Map<string, "file" | "folder">;
  /** Each `.git`, folder or file. */
  repositories: Set<string>;
}

/** Packages ship certificates and fixtures under protected names, and hold too many files to search. */
export const DEPENDENCY_FOLDERS = ["node_modules", "site-packages"];

/** Listing synchronously is several times cheaper, so it is done in slices of this many folders. */
const SLICE = 200;

/** By project. They are kept, or deleting a protected link would open what it led to. */
const linkTargets = new Map<string, Set<string>>();

/** Looks for protected names in all of `trees`, and at the top of `toolchains`, whose credentials it also finds. */
export async function scan(
  root: string,
  trees: string[],
  toolchains: string[],
  signal: AbortSignal,
): Promise<Found> {
  const found: Found = { masks: new Map(), repositories: new Set() };
  const links: string[] = [];
  const folders = [...toolchains, ...trees];
  for (const [index, folder] of folders.entries()) {
    if (index % SLICE === SLICE - 1) await setImmediate(undefined, { signal });
    const deep = index >= toolchains.length;
    for (const entry of list(folder, found)) {
      if (isProtectedName(entry.name)) {
        const path = join(folder, entry.name);
        if (entry.isSymbolicLink()) links.push(path);
        else if (deep && entry.name === ".git") found.repositories.add(path);
        else found.masks.set(path, entry.isDirectory() ? "folder" : "file");
      } else if (deep && entry.isDirectory() && !DEPENDENCY_FOLDERS.includes(entry.name))
        folders.push(join(folder, entry.name));
    }
  }
  maskLinkTargets(found, root, links, [...trees, ...toolchains]);
  maskCredentials(found, toolchains, trees);
  return found;
}

/** Most lie beside what is opened, and need no mask. Those in `trees` are open by the caller's choice. */
function maskCredentials({ masks }: Found, toolchains: string[], trees: string[]): void {
  const open = [...toolchains, ...systemSettings()];
  for (const name of findCredentials(toolchains, userHome())) {
    const path = realPathOf(name);
    if (!path || trees.some((tree) => isWithin(tree, path))) continue;
    const visible = SYSTEM_FOLDERS.test(path) || open.some((folder) => isWithin(folder, path));
    const stats = visible && attempt(() => statSync(path));
    if (stats) masks.set(path, stats.isDirectory() ? "folder" : "file");
  }
}

/** A folder that cannot be listed may hold anything, so it is masked. */
function list(folder: string, { masks }: Found): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (!hasCode(error, "ENOENT", "ENOTDIR")) masks.set(folder, "folder");
    return [];
  }
}

/** Nothing can be mounted on a link, so its target is masked, if commands can see it at all. */
function maskLinkTargets({ masks }: Found, root: string, links: string[], open: string[]): void {
  const targets = new Set([
    ...(linkTargets.get(root) ?? []),
    ...links.flatMap((link) => realPathOf(link) ?? []),
  ]);
  if (targets.size > 0) linkTargets.set(root, targets);
  for (const target of targets) {
    const visible = open.some((folder) => isWithin(folder, target));
    if (!visible || open.some((folder) => isWithin(target, folder))) continue;
    const stats = attempt(() => statSync(target));
    if (stats) masks.set(target, stats.isDirectory() ? "folder" : "file");
  }
}
