import { existsSync, readlinkSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { memoize } from "../../util/once.js";
import { attempt, isWithin, namesIn, realPathOf, statsOf } from "../../util/paths.js";
import { blocked, ToolFailure } from "../core/errors.js";
import { isTracked } from "./git-index.js";
import { isOwnFile } from "./own-files.js";
import { isProtectedPath, isSecretUnlessTracked } from "./protected.js";
import type { Workspace } from "./workspace.js";

/** A path that the file tools may use. It need not exist. */
export interface ProjectPath {
  /** Absolute, with no link in it. */
  real: string;
  /** The same place from the project root, which is itself ".". It is absolute for a file in the sandbox's /tmp. */
  relative: string;
}

const MAX_LINKS = 40;
const USER_HOME = /^(~|\$HOME|\$\{HOME\}|%USERPROFILE%)(?=\/|$)/;
/** Matches another user's home, such as `~root/`, or a Windows drive. */
const OTHER_HOME_OR_DRIVE = /^(~[\w.-]+(?=\/)|[a-z]:(?=[\\/]))/i;

/** Finds where a path from a model really leads, and refuses it if that place is closed. */
export function resolvePath(workspace: Workspace, given: string): ProjectPath {
  const { root, seenAt, view } = workspace;
  const expanded = expandHome(root, given);
  const seen = resolve(seenAt, expanded);
  const named = isWithin(seenAt, seen) ? join(root, relative(seenAt, seen)) : resolve(root, expanded);
  const real = realTarget(named, view.prefix);
  const reason = whyClosed(workspace, real) ?? (isWithin(root, named) && whyClosed(workspace, named));
  if (reason) throw blocked(`${JSON.stringify(given)} ${reason}.`);
  return { real, relative: relative(root, real) || "." };
}

/** A model that writes `~/notes.md` means the user's home, and not a new folder named `~`. */
function expandHome(root: string, given: string): string {
  const start = OTHER_HOME_OR_DRIVE.exec(given)?.[0];
  if (start && !existsSync(join(root, start)))
    throw blocked(`${JSON.stringify(given)} is outside the project.`);
  return given.replace(USER_HOME, () => homedir());
}

/** Returns why tools may not use an absolute path, if so. It goes by the name, not by where a link leads. */
export function whyClosed(workspace: Workspace, path: string): string | undefined {
  if (!isWithin(workspace.root, path)) return "is outside the project";
  if (isProtectedPath(path.slice(workspace.root.length))) return "is a protected path";
  if (!workspace.isCheckout && isUntrackedSecret(workspace, path))
    return "may hold secrets, and is closed while git does not track it";
  return isInHome(workspace, path) ? "is in the Mino home" : undefined;
}

/** A folder such as `py3.env` is no secret. */
export function isUntrackedSecret({ root }: { root: string }, path: string): boolean {
  if (!isSecretUnlessTracked(basename(path))) return false;
  return statsOf(path)?.isFile() === true && !isTracked(root, path) && !isOwnFile(path);
}

/** Where the Mino home really is, or will be. */
export const realHome = memoize(({ home }: { home: string }) => realTarget(home), new WeakMap());

function isInHome(workspace: Workspace, path: string): boolean {
  const home = realHome(workspace);
  if (workspace.isCheckout && isWithin(home, workspace.root)) return false;
  // On a case-insensitive disk, a home that does not exist yet could be created under another spelling.
  return isWithin(home.toLowerCase(), path.toLowerCase());
}

/**
 * Like `realpath`, but the end of the path may be missing, or a link to something missing. Under a view's
 * `prefix`, links are followed by hand: the system would follow them out of the view.
 */
function realTarget(path: string, prefix = "", followed = { links: 0 }): string {
  if (prefix && !isWithin(prefix, dirname(path))) return path;
  const real = prefix ? undefined : realPathOf(path);
  if (real) return real;
  const folder = realTarget(dirname(path), prefix, followed);
  const entry = join(folder, spellingIn(folder, basename(path)));
  const link = attempt(() => readlinkSync(entry));
  if (!link) return entry;
  if (++followed.links > MAX_LINKS) throw new ToolFailure("failed", "The path leads into a loop of links.");
  return realTarget(resolve(folder, isAbsolute(link) ? prefix + link : link), prefix, followed);
}

/** A name can have its accents composed or not, and a model writes them composed. The one that exists is meant. */
function spellingIn(folder: string, name: string): string {
  if (name.normalize("NFC") === name.normalize("NFD")) return name;
  const [only, other] = namesIn(folder).filter((found) => found.normalize() === name.normalize());
  return only && !other ? only : name;
}
