import { lstat, mkdir, readdir, readlink, realpath, symlink } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { fieldsOf } from "../../git/output.js";
import type { Repository } from "./repository.js";

/** Tools write to these inside `node_modules`. */
const CACHES = [".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];

/** Makes room in the checkout at `top` for the project's ignored dependency folders. */
export async function dependencyMounts(repository: Repository, top: string): Promise<Mount[]> {
  const ignored = ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
  const mounts: Mount[] = [];
  for (const path of fieldsOf(await repository.git(ignored))) {
    const kind = /(?:^|\/)(node_modules|\.venv)\/$/.exec(path)?.[1];
    const [source, target] = [join(repository.top, path.slice(0, -1)), join(top, path.slice(0, -1))];
    if (!kind || !(await isFree(target))) continue;
    await mkdir(target);
    if (kind === "node_modules") mounts.push(...(await packageMounts(source, target)));
    // The scripts of a virtual environment name its interpreter by the original path.
    else mounts.push({ source, target }, { source, target: source });
  }
  return mounts;
}

/** The commit may lack the folder above, or have a link there or at the place itself. */
async function isFree(path: string): Promise<boolean> {
  const above = await realpath(`${dirname(path)}/.`).catch(() => undefined);
  return above === dirname(path) && !(await lstat(path).catch(() => undefined));
}

/**
 * A cache cannot be mounted inside a read-only folder that lacks it. So the packages are mounted
 * one level down, and `target` holds the caches and a link to each package.
 */
async function packageMounts(source: string, target: string): Promise<Mount[]> {
  const mounted = join(target, ".installed", "node_modules");
  const caches = CACHES.map((name) => join(target, name));
  for (const folder of [mounted, ...caches]) await mkdir(folder, { recursive: true });
  await linkPackages(source, target, mounted);
  return [{ source, target: mounted }, ...caches.map((target) => ({ target }))];
}

/** The project's own links are copied as they are, so a workspace package is the checkout's. */
async function linkPackages(source: string, target: string, mounted: string): Promise<void> {
  const entries = await readdir(source, { withFileTypes: true });
  const links = entries.map(async (entry) => {
    const { name } = entry;
    const [from, to] = [join(source, name), join(target, name)];
    if (CACHES.includes(name) || name === ".installed") return;
    if (entry.isSymbolicLink()) return symlink(await readlink(from), to);
    const isGroup = entry.isDirectory() && (name.startsWith("@") || name === ".bin");
    if (!isGroup) return symlink(relative(target, join(mounted, name)), to);
    await mkdir(to);
    await linkPackages(from, to, join(mounted, name));
  });
  await Promise.all(links);
}

export interface Mount {
  source?: string;
  target: string;
}
