// Decides which host folders sandboxed commands may see: the project, those in the options, and the toolchains.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, relative, resolve } from "node:path";
import { repositoryTop } from "../../git/top.js";
import { isWithin, isWithinAny, realPathOf } from "../../util/paths.js";
import { blocked } from "../core/errors.js";
import { tracksFolder } from "./git-index.js";
import { realHome } from "./paths.js";
import { isProtectedPath } from "./protected.js";
import type { SandboxSettings } from "./sandbox-options.js";
import { expandAll } from "./toolchains/expand.js";
import { type FolderUse, wantedFolders } from "./toolchains/find.js";
import { leadsThrough } from "./toolchains/links.js";
import { isSystemPath } from "./toolchains/system.js";
import type { Workspace } from "./workspace.js";

/** A host folder that commands may see. */
export interface OpenFolder extends FolderUse {
  /** A real path. */
  path: string;
  /** How it was named, which may be a link. */
  alias: string;
  writable: boolean;
}

/** They hold the files of many programs, so no toolchain opens one of them, or a folder above it. */
const SHARED_FOLDERS = [
  ...["~/.local", "~/.local/share", "~/.local/state", "~/.config", "~/.cache", "~/Library"],
  ...["$XDG_DATA_HOME", "$XDG_STATE_HOME", "$XDG_CONFIG_HOME", "$XDG_CACHE_HOME", "$XDG_RUNTIME_DIR"],
  ...["/usr", "/etc", "/opt", "/run", "/tmp", "/var/lib", "/var/tmp"],
];

const KERNEL_FOLDERS = /^\/((proc|sys|dev)(\/|$)|$)/;

/** Returns the user's real home, but never "/", which a container may give: hiding that would hide the system. */
export function userHome(): string {
  const home = realPathOf(homedir()) ?? homedir();
  return home === "/" || !isAbsolute(home) ? "/nonexistent" : home;
}

/** Refuses a project that cannot be opened without opening what the sandbox is there to close. */
export function checkRoot(workspace: Pick<Workspace, "root" | "home" | "isCheckout">): void {
  const { root, isCheckout } = workspace;
  const home = userHome();
  const tooWide = isWithin(root, home) || root === realPathOf("/tmp");
  const closed =
    isWithin(realHome(workspace), root) || (isWithin(home, root) && isProtectedPath(relative(home, root)));
  if (tooWide || (closed && !isCheckout)) {
    const why = tooWide ? "holds far more than a project" : "lies in a protected folder";
    throw blocked(`${root} ${why}, so the sandbox will not open it. Start Mino in a project's own folder.`);
  }
}

/** The innermost of `folders` that holds `path`. */
export function folderAround(folders: OpenFolder[], path: string): OpenFolder | undefined {
  const around = folders.filter((folder) => isWithin(folder.path, path));
  return around.sort((a, b) => a.path.length - b.path.length).at(-1);
}

/** Returns the folders in `readable` and `writable` that exist, may be opened, and give more than the project does. */
export function furtherFolders(workspace: Workspace, sandbox: SandboxSettings): OpenFolder[] {
  const { root } = workspace;
  const named = (names: readonly string[], writable: boolean) =>
    names.flatMap((name) => openFolder(workspace, resolve(root, name), writable));
  const folders = [...named(sandbox.readable, false), ...named(sandbox.writable, true)];
  for (const { path, alias } of folders) {
    if (KERNEL_FOLDERS.test(path)) {
      throw blocked(
        `the sandbox will not open ${path}. Take it out of sandbox.readable and sandbox.writable.`,
      );
    }
    // A command, or a pull request, may have put that link there.
    if (
      path !== alias &&
      [root, ...sandbox.writable].some((name) => leadsOut(resolve(root, name), alias, path))
    ) {
      throw blocked(`${alias} is a link to ${path}. To open that folder, name it by its real path.`);
    }
  }
  return folders.filter(({ path, writable }) => writable || !isWithin(root, path));
}

/**
 * The top of the repository in which the project is a tracked folder, such as a package of a monorepo. Its history
 * holds every other package, so it counts only if the user has opened that top to commands.
 */
export function repositoryAbove(workspace: Workspace, sandbox: SandboxSettings): string | undefined {
  const { root } = workspace;
  const top = repositoryTop(root);
  if (!top || top === root || realPathOf(join(top, ".git")) !== join(top, ".git")) return undefined;
  return folderAround(furtherFolders(workspace, sandbox), top) && tracksFolder(top, root) ? top : undefined;
}

function leadsOut(folder: string, link: string, target: string): boolean {
  return link !== folder && isWithin(folder, link) && !isWithin(realPathOf(folder) ?? folder, target);
}

/**
 * What the user's toolchains need, outside the project. `further` is the result of `furtherFolders`, and `packages`
 * are the project's folders of installed packages, where those are known. Nothing in `distrusted` can open a folder.
 */
export function toolchainFolders(
  workspace: Workspace,
  further: OpenFolder[],
  { packages = [], distrusted }: { packages?: string[]; distrusted?: readonly string[] } = {},
): OpenFolder[] {
  const home = userHome();
  const top = repositoryTop(workspace.root) ?? workspace.root;
  const writable = further.filter((folder) => folder.writable).map(({ path }) => path);
  const shared = [...new Set(expandAll(SHARED_FOLDERS, home))].filter(existsSync);
  const tooWide = [top, home, ...shared.flatMap((path) => realPathOf(path) ?? [])];
  const folders = wantedFolders({ ...workspace, top, home }, packages, distrusted ? [top, ...distrusted] : [])
    // Only a folder can take an overlay.
    .filter(({ name, privateWrites }) => existsSync(privateWrites ? `${name}/.` : name))
    .flatMap(({ name, usual, ...kind }) =>
      openFolder(workspace, name, false)
        .filter(({ path }) => !isWithin(top, path) && !tooWide.some((wide) => isWithin(path, wide)))
        .filter(({ path }) => !KERNEL_FOLDERS.test(path) && !KERNEL_FOLDERS.test(name))
        // A command, or a pull request, may have put a link there.
        .filter(({ path }) => path === name || !leadsThrough([top, ...writable], name))
        // The caller wants writes to reach such a folder.
        .filter(({ path }) => !kind.privateWrites || !isWithinAny(writable, path))
        .map((folder) => ({ ...folder, ...kind, alias: usual ?? name })),
    );
  return withoutRepeats(folders);
}

/** Leaves out what the system's folders or another of `folders` show already, as each mount takes time. */
function withoutRepeats(folders: OpenFolder[]): OpenFolder[] {
  const kept: OpenFolder[] = [];
  for (const folder of folders.toSorted((a, b) => a.alias.length - b.alias.length)) {
    // The alias needs no link of its own if the sandbox already shows the host's.
    const isAliasVisible =
      isSystemPath(folder.alias) ||
      kept.some(({ path, alias }) => isWithin(path, folder.alias) || isWithin(alias, folder.alias));
    kept.push(isAliasVisible ? { ...folder, alias: folder.path } : folder);
  }
  const covers = (outer: OpenFolder, inner: OpenFolder) =>
    isWithin(outer.path, inner.path) &&
    (!inner.privateWrites || (outer.privateWrites && outer.isPackageCache === inner.isPackageCache));
  const needed = new Set(kept);
  for (const folder of kept.filter(({ path, alias }) => path === alias)) {
    const isSystem = isSystemPath(folder.path) && !folder.privateWrites;
    if (isSystem || [...needed].some((other) => other !== folder && covers(other, folder)))
      needed.delete(folder);
  }
  // Of two mounts at one path, the later one shows.
  return [...needed].sort((a, b) => Number(a.privateWrites ?? false) - Number(b.privateWrites ?? false));
}

function openFolder(workspace: Workspace, alias: string, writable: boolean): OpenFolder[] {
  const path = realPathOf(alias);
  if (!path || isProtectedPath(path)) return [];
  return isWithin(realHome(workspace), path) ? [] : [{ path, alias, writable }];
}
