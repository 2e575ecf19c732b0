import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hostFolders } from "../../../git/search-path.js";
import { isWithin, realPathOf } from "../../../util/paths.js";
import { expand, expandAll } from "./expand.js";
import { leadsThrough } from "./links.js";
import { holdsPython, managedEnvironments, partsOfPython, pythonsOf } from "./python.js";
import { isSystemPath } from "./system.js";
import { column } from "./table.js";

/** How a toolchain uses a folder, beyond reading it. */
export interface FolderUse {
  /** Programs write to it as they work, so it gets an overlay that keeps their writes from the host. */
  privateWrites?: boolean;
  /** It holds downloaded packages, which may be private ones. */
  isPackageCache?: boolean;
  /** Its tool fails if it is read-only, so it is left out where there are no overlays. */
  needsWrites?: boolean;
}

/** A folder that a toolchain needs, before any check of whether it may be opened. */
interface WantedFolder extends FolderUse {
  /** Absolute. It may be a link, or not exist. */
  name: string;
  /** Where programs in the sandbox look for it, if that is elsewhere. */
  usual?: string;
}

// Under WSL, PATH holds dozens of Windows folders, which are slow to list and of no use in the sandbox.
const WINDOWS_DRIVE = /^\/mnt\/[a-z]\//;

/** Lists the folders that `TOOLCHAINS`, PATH and virtual environments name. `top` is the repository around `root`. */
export function wantedFolders(
  { root, isCheckout, top, home }: { root: string; isCheckout: boolean; top: string; home: string },
  packages: string[],
  distrusted: string[],
): WantedFolder[] {
  const onPath = hostFolders(top)
    .filter((entry) => !WINDOWS_DRIVE.test(entry))
    .map((entry) => resolve(entry))
    .filter((entry) => existsSync(entry) && !isSystem(entry));
  const prefixes = [...new Set(onPath.filter((entry) => /^(conda)?bin$/.test(basename(entry))).map(dirname))];
  const environments = [
    ...expandAll(["$VIRTUAL_ENV"], home),
    ...managedEnvironments(home),
    ...[".venv", "venv", "env"].map((name) => join(root, name)),
    ...packages,
  ];
  const isBelieved = (folder: string) => distrusted.length === 0 || !leadsThrough(distrusted, folder);
  const pythons = [
    ...new Set([...prefixes, ...[...environments, ...prefixes].filter(isBelieved).flatMap(pythonsOf)]),
  ];
  const readOnly = [
    ...expandAll(column("installed"), home),
    ...onPath,
    ...onPath.flatMap((entry) => /^\/opt\/\w[^/]*/.exec(entry) ?? []),
    ...onPath
      .filter((entry) => basename(entry) === "shims")
      .flatMap((shims) => managerFolders(dirname(shims))),
    ...prefixes.filter((prefix) => column("markers").some((name) => existsSync(join(prefix, name)))),
    // The programs of `npm install --global` are links into it.
    ...prefixes.map((prefix) => join(prefix, "lib/node_modules")),
    ...pythons
      .filter(holdsPython)
      .flatMap((prefix) => installationFolders([prefix], partsOfPython(prefix), home)),
    ...installationFolders(ownNode(), ["bin", "lib"], home),
  ];
  // `pip install --user` and many installers write to these.
  const userInstalls = expandAll(["~/.local/bin", "~/.local/lib"], home);
  const local = realPathOf(join(home, ".local"));
  const hasUserInstalls = prefixes.some((prefix) => realPathOf(prefix) === local);
  const installedInto = [
    ...expandAll(column("environments"), home),
    ...(hasUserInstalls ? userInstalls : []),
  ];
  return [
    ...[...new Set(readOnly)].map((name) => ({ name })),
    // Only a bench keeps what a command installs, and an overlay costs every command more than a plain mount.
    ...expandAll(column("versions"), home).map((name) => ({ name, privateWrites: isCheckout })),
    ...installedInto.map((name) => ({ name, privateWrites: true })),
    ...column("packages").flatMap((path) => packageCache(path, home, false)),
    ...[...column("writtenPackages"), ...column("managedEnvironments")].flatMap((path) =>
      packageCache(path, home, true),
    ),
  ];
}

function packageCache(path: string, home: string, needsWrites: boolean): WantedFolder[] {
  const kind = { usual: expand(path, home, {}), privateWrites: true, isPackageCache: true, needsWrites };
  return expandAll([path], home).map((name) => ({ name, ...kind }));
}

/** What the shims in `root` start. pyenv, its relatives and asdf keep their own programs there too, and mise does not. */
function managerFolders(root: string): string[] {
  const holdsManager = ["versions", "bin/asdf"].some((name) => existsSync(join(root, name)));
  return holdsManager ? [root] : [join(root, "installs"), join(root, "plugins")];
}

/** The Node that runs Mino, wherever a version manager has put it. */
function ownNode(): string[] {
  const prefix = dirname(dirname(process.execPath));
  return existsSync(join(prefix, "lib/node_modules/npm")) ? [prefix] : [];
}

/**
 * An installation straight in `~` or `~/.local` is left out, since the user's own scripts lie there too.
 * A subfolder that is a link is left out too, since a fake installation could point it anywhere.
 */
function installationFolders(prefixes: string[], parts: string[], home: string): string[] {
  return prefixes.flatMap((prefix) => {
    const real = realPathOf(prefix);
    if (!real || isWithin(real, join(home, ".local"))) return [];
    const plain = parts.filter((part) => realPathOf(join(real, part)) === join(real, part));
    return plain.map((part) => join(prefix, part));
  });
}

function isSystem(folder: string): boolean {
  return isSystemPath(folder) && isSystemPath(realPathOf(folder) ?? folder);
}
