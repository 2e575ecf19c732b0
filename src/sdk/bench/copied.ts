import { lstat, readdir } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { isWithin, realPathOf } from "../../util/paths.js";
import type { Mount } from "../workspace/plan.js";
import { copyTree, relocate } from "./clone.js";
import { placeDependencies } from "./copied-packages.js";
import {
  type BenchFiles,
  type BenchSource,
  ensureFolder,
  gitMounts,
  privateFolders,
  type SetUpLayers,
  writesFolder,
} from "./files.js";
import type { BenchSite } from "./site.js";

/**
 * Makes a bench's files where overlay mounts do not work: it copies the revision, or the bench on which a
 * set-up command ran. With `atHostPath`, programs see the copy where it really is, and not at the repository's path.
 */
export async function copiedFiles(
  site: BenchSite,
  folder: string,
  source: BenchSource & { atHostPath?: boolean },
  { installed, built }: SetUpLayers = {},
): Promise<BenchFiles> {
  const { files, inPlace, onlyWritable, installs, atHostPath } = source;
  const { top, prefix } = site.repository;
  const written = inPlace ? files : join(folder, "project");
  if (!inPlace) await copyTree(built?.written ?? files, written);
  if (installed && !built) await copyMissing(installed.written, written);
  const setUp = built ?? installed;
  if (setUp) await copyTree(ensureFolder(join(setUp.folder, "writes")), folder);
  const seenAt = site.showsAtRepositoryPath && !atHostPath ? top : written;
  if (setUp && seenAt === written) {
    // The set-up saw its project and its home at other paths than this bench will.
    relocate(folder, setUp.folder, folder);
  }
  const packages = await placeDependencies(site, source, { copy: written, seenAt, scratch: folder });

  // A command may have put a link in place of a folder on the way to a mount point.
  const isReal = (path: string) => realPathOf(path) === path;
  const isMountable = ({ target }: Mount) => {
    const outermost = target.replace(/(\/node_modules)\/.*/s, "$1");
    return !isWithin(seenAt, target) || isReal(join(written, relative(seenAt, outermost)));
  };
  const writable = onlyWritable?.names.map((name) => resolve(onlyWritable.root, name)) ?? [];
  const write = (source: string, target: string): Mount => ({ kind: "write", source, target });
  return {
    folder,
    written,
    stack: () => [written],
    layout: async () => ({
      cwd: resolve(seenAt, prefix),
      checkout: {
        top: seenAt,
        mounts: [
          { kind: onlyWritable ? "read" : "write", source: written, target: seenAt },
          ...writable
            .filter((path) => isWithin(written, path) && isReal(path))
            .map((path) => write(path, join(seenAt, relative(written, path)))),
          ...gitMounts(source, seenAt),
          ...(await site.objectMounts()),
          ...packages.mounts.filter(isMountable),
        ],
        closed: packages.pathsToClose(await site.findSecrets()),
        // Here they would be read-only, and the set-up must be able to download into them.
        hidesPackageCaches: installs,
      },
      ...privateFolders((target) => write(ensureFolder(writesFolder(folder, target)), target)),
    }),
  };
}

/** Copies what `target` lacks. One `cp` over the other tree would write through a link that lies in it. */
async function copyMissing(source: string, target: string): Promise<void> {
  for (const entry of await readdir(source, { withFileTypes: true })) {
    const [from, to] = [join(source, entry.name), join(target, entry.name)];
    const there = await lstat(to).catch(() => undefined);
    if (!there) await copyTree(from, to);
    else if (there.isDirectory() && entry.isDirectory()) await copyMissing(from, to);
  }
}
