import type { Dirent } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { hasCode } from "../core/errors.js";
import { isWithin } from "../workspace/paths.js";
import { isProtectedName } from "../workspace/protected.js";

export interface Found {
  /** What commands must not reach, by real path. */
  masks: Map<string, "file" | "folder">;
  /** Each `.git`, folder or file. */
  repositories: Set<string>;
}

const SKIPPED = new Set(["node_modules", "site-packages"]);

/** By project. They are kept, or deleting a protected link would open what it led to. */
const linkTargets = new Map<string, Set<string>>();

/** Looks for protected names in all of `trees`, and at the top of `toolchains`. */
export async function scan(root: string, trees: string[], toolchains: string[]): Promise<Found> {
  const found: Found = { masks: new Map(), repositories: new Set() };
  const links: string[] = [];

  async function visit(folder: string, deep: boolean): Promise<void> {
    const entries = await readdir(folder, { withFileTypes: true }).catch((error): Dirent[] => {
      if (!hasCode(error, "ENOENT", "ENOTDIR")) found.masks.set(folder, "folder");
      return [];
    });
    const below: string[] = [];
    for (const entry of entries) {
      if (isProtectedName(entry.name)) {
        const path = join(folder, entry.name);
        if (entry.isSymbolicLink()) links.push(path);
        else if (deep && entry.name === ".git") found.repositories.add(path);
        else found.masks.set(path, entry.isDirectory() ? "folder" : "file");
      } else if (deep && entry.isDirectory() && !SKIPPED.has(entry.name))
        below.push(join(folder, entry.name));
    }
    await Promise.all(below.map((path) => visit(path, true)));
  }

  await Promise.all([
    ...trees.map((path) => visit(path, true)),
    ...toolchains.map((path) => visit(path, false)),
  ]);
  await maskLinkTargets(found, root, links, [...trees, ...toolchains]);
  return found;
}

/** Nothing can be mounted on a link, so its target is masked, if commands can see it at all. */
async function maskLinkTargets(found: Found, root: string, links: string[], open: string[]): Promise<void> {
  const targets = linkTargets.get(root) ?? new Set();
  for (const link of links) {
    const target = await realpath(link).catch(() => undefined);
    if (target) linkTargets.set(root, targets.add(target));
  }
  for (const target of targets) {
    const visible = open.some((folder) => isWithin(folder, target));
    if (!visible || open.some((folder) => isWithin(target, folder))) continue;
    const stats = await stat(target).catch(() => undefined);
    if (stats) found.masks.set(target, stats.isDirectory() ? "folder" : "file");
  }
}
