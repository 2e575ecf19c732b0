import { createHash } from "node:crypto";
import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve } from "node:path";
import { hostFolders } from "../../git/search-path.js";
import { isWithin, realPathOf } from "../../util/paths.js";
import { blocked } from "../core/errors.js";
import { realHome } from "../workspace/paths.js";
import { isProtectedPath } from "../workspace/protected.js";
import type { Workspace } from "../workspace/workspace.js";
import type { SandboxSettings } from "./options.js";

/** A host folder that commands may see. */
export interface OpenFolder {
  /** A real path. */
  path: string;
  /** How it was named, which may be a link. */
  alias: string;
  writable: boolean;
  /** Programs write to it as they work, so it gets an overlay that keeps their writes from the host. */
  privateWrites?: boolean;
  /** It holds downloaded packages, which may be private ones. */
  isPackageCache?: boolean;
}

// Not ~/.cargo itself, which holds tokens.
const HOME_TOOLCHAINS = [".nvm", ".pyenv", ".rustup", ".cargo/bin"];

const KERNEL_FOLDERS = /^\/((proc|sys|dev)(\/|$)|$)/;

/** A container gives a user with no account "/", and an empty home there would cover the system. */
export function userHome(): string {
  const home = realPathOf(homedir()) ?? homedir();
  return home === "/" || !isAbsolute(home) ? "/nonexistent" : home;
}

/** Refuses a project that cannot be opened without opening what the sandbox is there to close. */
export function checkRoot(workspace: Workspace): void {
  const { root, checkout } = workspace;
  const home = userHome();
  const tooWide = isWithin(root, home) || root === realPathOf("/tmp");
  const closed =
    isWithin(realHome(workspace), root) || (isWithin(home, root) && isProtectedPath(relative(home, root)));
  if (tooWide || (closed && !checkout)) {
    const why = tooWide ? "holds far more than a project" : "lies in a protected folder";
    throw blocked(`${root} ${why}, so the sandbox will not open it. Start Mino in a project's own folder.`);
  }
}

export function projectFolder({ root }: Workspace, sandbox: SandboxSettings): OpenFolder {
  return { path: root, alias: root, writable: sandbox.project === "write" };
}

/** Those of `readable` and `writable` that exist, may be opened, and add something to the project. */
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

function leadsOut(folder: string, link: string, target: string): boolean {
  return link !== folder && isWithin(folder, link) && !isWithin(realPathOf(folder) ?? folder, target);
}

export function toolchainFolders(workspace: Workspace): OpenFolder[] {
  const home = userHome();
  const inHome = HOME_TOOLCHAINS.map((name) => join(home, name));
  const onPath = hostFolders(workspace.root).flatMap((entry) => /^\/opt\/\w[^/]*/.exec(entry) ?? []);
  return [...new Set([...inHome, ...onPath, ...nodeFolders(home)])]
    .flatMap((name) => openFolder(workspace, name, false))
    .filter(({ path }) => !isWithin(workspace.root, path) && !isWithin(path, home));
}

/** The Node that runs Mino, wherever a version manager has put it. A shared prefix holds the user's own scripts too. */
function nodeFolders(home: string): string[] {
  const prefix = dirname(dirname(process.execPath));
  const isShared = isWithin("/usr", prefix) || isWithin(prefix, join(home, ".local"));
  if (isShared || !existsSync(join(prefix, "lib/node_modules/npm"))) return [];
  // If it lies in the project, a command may have put a link there.
  return [join(prefix, "bin"), join(prefix, "lib")].filter((path) => realPathOf(path) === path);
}

function openFolder(workspace: Workspace, alias: string, writable: boolean): OpenFolder[] {
  const path = realPathOf(alias);
  if (!path || isProtectedPath(path)) return [];
  return isWithin(realHome(workspace), path) ? [] : [{ path, alias, writable }];
}

/** The one folder that outlasts a command. Agents that must not influence each other get none. */
export function projectCache(workspace: Workspace, sandbox: SandboxSettings): string | undefined {
  if (!workspace.persist || workspace.checkout || sandbox.project === "read") return undefined;
  const name = createHash("sha256").update(workspace.root).digest("hex").slice(0, 32);
  const cache = join(workspace.home, "cache", name);
  mkdirSync(cache, { recursive: true, mode: 0o700 });
  return realpathSync.native(cache);
}
