import { delimiter, isAbsolute } from "node:path";
import { isWithin, parentsOf, realPathOf } from "../util/paths.js";
import { repositoryTop } from "./top.js";

/** PATH entries found in a project are remembered, to be left out for its temporary checkouts too. */
const projectFolders = new Set<string>();

/**
 * The folders on PATH that hold no project code. `npm run` and an active virtual environment put
 * the project's own there, where a command could leave a "git" for Mino to run on the host.
 */
export function hostFolders(project: string): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  for (const folder of folders) {
    const realPaths = [folder, ...parentsOf(folder)].flatMap((path) => realPathOf(path) ?? []);
    if (realPaths.some((place) => isWithin(project, place))) projectFolders.add(folder);
  }
  return folders.filter((folder) => !projectFolders.has(folder) && !folder.includes("node_modules"));
}

/** Joins `hostFolders` into a PATH. It is never empty, since that would mean the current folder. */
export function hostPath(project: string): string {
  return hostFolders(repositoryTop(project) ?? project).join(delimiter) || "/usr/bin";
}
