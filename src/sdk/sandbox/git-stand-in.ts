import { lstatSync, mkdirSync, readdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { hasCode } from "../../util/errors.js";

const holders = new Map<string, number>();

/**
 * Keeps an empty `.git` in a project that has none, to be mounted read-only: git on the host would
 * obey one that a command made. The last holder removes it, and an empty one left by a crash.
 */
export function holdGitStandIn(root: string): () => void {
  const path = join(root, ".git");
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats && !(stats.isDirectory() && readdirSync(path).length === 0)) return () => {};
  try {
    mkdirSync(path);
  } catch (error) {
    // Where Mino cannot write, neither can a command.
    if (!hasCode(error, "EEXIST", "EACCES", "EROFS")) throw error;
  }
  holders.set(path, (holders.get(path) ?? 0) + 1);
  return () => {
    const left = (holders.get(path) ?? 1) - 1;
    if (left > 0) holders.set(path, left);
    else removeStandIn(path);
  };
}

function removeStandIn(path: string): void {
  holders.delete(path);
  try {
    rmdirSync(path);
  } catch {
    // It is gone already, or the user has run git init.
  }
}
