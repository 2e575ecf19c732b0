import { readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { attempt, isWithin, parentsOf, realPathOf } from "../../../util/paths.js";

/** The kernel gives up after as many. */
const MAX_LINKS = 40;

/** Whether the way to `path`, through all its links, enters one of `folders`, which are real paths. */
export function leadsThrough(folders: string[], path: string): boolean {
  const ways = [path];
  for (const way of ways) {
    if (ways.length > MAX_LINKS) return true;
    for (const step of [way, ...parentsOf(way)]) {
      const parent = realPathOf(dirname(step)) ?? dirname(step);
      if (folders.some((folder) => isWithin(folder, join(parent, basename(step))))) return true;
      const target = attempt(() => readlinkSync(step));
      if (target && !ways.includes(resolve(parent, target))) ways.push(resolve(parent, target));
    }
  }
  return false;
}
