// Works out which paths a program may not read or change, among the folders that it can see.
import { existsSync, mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { repositoryTop } from "../../../git/top.js";
import { isWithin, parentsOf } from "../../../util/paths.js";
import { folderAround, type OpenFolder } from "../folders.js";
import { assumeUnchanged, readIndex } from "../git-index.js";
import { realHome } from "../paths.js";
import type { Mount, PathEntry, PlanRequest } from "../plan.js";
import type { Workspace } from "../workspace.js";
import { unchangedFiles } from "./committed.js";
import { gitView } from "./git-view.js";
import { namedPaths } from "./opened-files.js";
import { scan } from "./scan.js";

/** Each copy is a mount, and the time that mounts take grows with the square of their number. */
const MANY_CLOSED = 200;

interface Reach {
  /** Only the top of each is searched. */
  toolchains: OpenFolder[];
  /** These are searched whole. */
  trees: OpenFolder[];
  readOnly: PathEntry[];
  repositoryAbove?: string;
  /** Whether a checkout is mounted over this host path. */
  isCovered(path: string): boolean;
}

/** `replacements` show clean copies in place of files that may hold secrets. The rest is as in a plan. */
export async function protect(workspace: Workspace, request: PlanRequest, reach: Reach) {
  const { root } = workspace;
  const { settings, abilities, signal } = request;
  const searched = reach.trees
    .map(({ path }) => path)
    .filter((path) => path === root || !isWithin(root, path));
  const toolchains = reach.toolchains.map(({ path }) => path);
  const found = await scan(root, [...new Set(searched)], toolchains, signal);
  const { closed } = found;
  const repositories = [...found.repositories].filter((path) => !reach.isCovered(path));

  const home = realHome(workspace);
  const around = folderAround([...reach.toolchains, ...reach.trees], home);
  // A missing Mino home is made now, since a command could make it, with settings of its own choice.
  if (around?.writable) mkdirSync(home, { recursive: true, mode: 0o700 });
  if (!abilities.canMount || ((around || isWithin("/usr", home)) && existsSync(home)))
    closed.set(home, "folder");
  for (const path of closed.keys()) if (reach.isCovered(path)) closed.delete(path);
  const opened = namedPaths(root, settings).filter((path) => closed.get(path) === "file");
  for (const path of opened) closed.delete(path);

  const git = gitView(reach.repositoryAbove ?? root, repositories, request.isLasting && abilities.canMount);
  const replacements = [...git.replacements];
  for (const repository of abilities.canMount ? git.usable : []) {
    replacements.push(...(await replaceTrackedFiles(root, repository, closed, signal)));
  }

  const isInSight = (path: string) => !parentsOf(path).some((parent) => closed.has(parent));
  const entriesOf = (kinds: Map<string, PathEntry["kind"]>) =>
    [...kinds].filter(([path]) => isInSight(path)).map(([path, kind]) => ({ path, kind }));
  const readOnly = new Map([
    ...git.readOnly.map((path) => [path, "folder"] as const),
    ...opened.map((path) => [path, "file"] as const),
    ...reach.readOnly
      .filter(({ path }) => !git.rebuilt.includes(path))
      .map(({ path, kind }) => [path, kind] as const),
  ]);
  const guarded = new Set([
    ...readOnly.keys(),
    ...replacements.map(({ target }) => target),
    ...closed.keys(),
  ]);
  const outermost = [...guarded].map(parentsOf).filter((above) => !above.some((path) => guarded.has(path)));
  return {
    replacements: replacements.filter(({ target }) => isInSight(target)),
    readOnly: entriesOf(readOnly),
    closed: entriesOf(closed),
    searched,
    opened: opened.filter(isInSight),
    unmovable: [...new Set(outermost.flat())],
  };
}

/** Keeps git working where it tracks some of the `closed` files. Those that need not be closed are taken out. */
async function replaceTrackedFiles(
  root: string,
  { top, gitDir }: { top: string; gitDir: string },
  closed: Map<string, PathEntry["kind"]>,
  signal: AbortSignal,
): Promise<Mount[]> {
  const names = [...closed.keys()].filter((path) => isWithin(top, path)).map((path) => relative(top, path));
  const index = names.length > 0 && readIndex(gitDir);
  if (!index) return [];
  const tracked = new Set(names.filter((name) => index.names.has(name)));
  const hasRoomForCopies = closed.size <= MANY_CLOSED;
  const copies: Mount[] = [];
  // A command can write a nested .git, so only the repository around the project is believed.
  const committed =
    top === (repositoryTop(root) ?? root) ? await unchangedFiles(top, [...tracked], signal) : [];
  // Git shows committed files anyway. A copy cannot be written, nor show a secret that is added meanwhile.
  for (const { name, content, copyLooksChanged } of committed) {
    closed.delete(join(top, name));
    if (hasRoomForCopies) copies.push({ kind: "copy", content, target: join(top, name) });
    if (!copyLooksChanged) tracked.delete(name);
  }
  if (tracked.size === 0) return copies;
  // `git diff` dies on a tracked file that it cannot read, so commands get an index that says not to look.
  return [...copies, { kind: "copy", content: assumeUnchanged(index, [...tracked]), target: index.path }];
}
