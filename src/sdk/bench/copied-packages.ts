import { cp, lstat, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { encodePath } from "../../git/paths.js";
import { isWithin, isWithinAny, lstatsOf } from "../../util/paths.js";
import { isBlocked, makeFolders } from "../changes/drafts.js";
import type { Mount, PathEntry } from "../workspace/plan.js";
import { removeScratch } from "../workspace/scratch.js";
import { copyTree, relocate } from "./clone.js";
import type { BenchSource } from "./files.js";
import type { BenchSite } from "./site.js";

/** Tools write to these inside `node_modules`. */
const CACHES = [".cache", ".tmp", ".vite", ".vite-temp", ".vitest"];

interface Places {
  /** The bench's copy of the revision, and the path at which commands see it. */
  copy: string;
  seenAt: string;
  /** A private folder of the bench. */
  scratch: string;
}

/** Copies build output into the copy, and returns the mounts that put packages there read-only. */
export async function placeDependencies(
  site: BenchSite,
  { installs, onlyWritable }: BenchSource,
  { copy, seenAt, scratch }: Places,
) {
  const { top } = site.repository;
  const canMount = process.platform === "linux";
  const kept = [...(await site.dependencies()).kept]
    .filter(([, kind]) => !installs || kind === "readable")
    // Linux mounts packages. All else is copied in, which a read-only revision does not allow.
    .filter(([, kind]) => !onlyWritable || (kind !== "output" && canMount));
  const secrets = await site.findSecrets();
  const mounts: Mount[] = [];
  const mounted: string[] = [];
  for (const [path, kind] of kept) {
    const [source, target] = [join(top, path), join(seenAt, path)];
    // The revision may have a file or a link in the way. An empty folder is only another program's mount point.
    if (kind === "cache" || isBlocked(copy, encodePath(path), new Set())) continue;
    makeFolders(copy, encodePath(dirname(path)));
    const stats = await lstat(source);
    if (kind === "output" || !canMount || !stats.isDirectory()) {
      // There may be thousands of generated files, too many to start a program for each.
      if (stats.isFile()) await cp(source, join(copy, path), { preserveTimestamps: true });
      else await copyTree(source, dirname(join(copy, path)));
      if (kind === "packages" && stats.isDirectory()) relocate(join(copy, path), top, copy);
      for (const secret of secrets) if (isWithin(path, secret)) await removeScratch(join(copy, secret));
      continue;
    }
    await mkdir(join(copy, path), { recursive: true });
    mounted.push(path);
    if (basename(path) === "node_modules") {
      mounts.push(...(await nodeModulesMounts(source, join(scratch, "packages", path), target)));
    } else {
      // The scripts of a virtual environment name its interpreter by the original path, so it shows there too.
      for (const place of new Set([target, source])) mounts.push({ kind: "read", source, target: place });
    }
  }
  /** A mounted folder is the user's own, so a secret in it cannot be removed. It must be closed wherever it shows. */
  const pathsToClose = (found: readonly string[]) =>
    found
      .filter((secret) => isWithinAny(mounted, secret))
      .flatMap((secret): PathEntry[] => {
        const kind = lstatsOf(join(top, secret))?.isDirectory() ? "folder" : "file";
        return [...new Set([top, seenAt])].map((place) => ({ kind, path: join(place, secret) }));
      });
  return { mounts, pathsToClose };
}

/**
 * Tools need a writable `node_modules/.vite`, but nothing can be mounted in a read-only folder that lacks that name.
 * So commands see the folder `links`, which has the caches, the packages under `.installed`, and a link to each.
 */
async function nodeModulesMounts(source: string, links: string, target: string): Promise<Mount[]> {
  const installed = join(".installed", "node_modules");
  for (const name of [installed, ...CACHES]) await mkdir(join(links, name), { recursive: true });
  await linkPackages(source, links, join(links, installed));
  return [
    { kind: "read", source: links, target },
    { kind: "read", source, target: join(target, installed) },
    ...CACHES.map((name) => ({ kind: "scratch", target: join(target, name) }) as const),
  ];
}

/** A link is copied as it is, so that a monorepo's link to its own package leads into the bench. */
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
