import { existsSync, mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { repositoryTop } from "../../git/top.js";
import { isWithin, parentsOf } from "../../util/paths.js";
import { blocked } from "../core/errors.js";
import { realHome } from "../workspace/paths.js";
import { removeLinkOnPath } from "../workspace/scratch.js";
import type { BenchMounts, Layer, Workspace } from "../workspace/workspace.js";
import { unchangedFiles } from "./committed.js";
import {
  furtherFolders,
  type OpenFolder,
  projectCache,
  projectFolder,
  toolchainFolders,
  userHome,
} from "./folders.js";
import { gitView } from "./git-view.js";
import type { SandboxSettings } from "./options.js";
import { overlayableFolders } from "./overlays.js";
import { type Found, scan } from "./scan.js";
import { SYSTEM_FOLDERS } from "./system-settings.js";

// The time that bubblewrap takes grows with the square of the number of mounts.
const MANY_MASKS = 200;
const MAX_LAYERS = 1000;

/** Everything but the system folders, each layer after those that it lies on. */
export async function layOut(
  workspace: Workspace,
  sandbox: SandboxSettings,
  signal: AbortSignal,
): Promise<Layer[]> {
  const { root, checkout, mounts } = workspace;
  // A bench brings all that lies in its repository. The user's own files are at the same paths, and stay out.
  const isOnBench = (path: string) => mounts !== undefined && isWithin(mounts.top, path);
  const further = furtherFolders(workspace, sandbox).filter(({ path }) => !isOnBench(path));
  const wanted = toolchainFolders(workspace, further).filter(({ path }) => !isOnBench(path));
  const overlaid = await overlayableFolders(
    wanted.flatMap((folder) => (folder.privateWrites ? folder.path : [])),
  );
  const isLeftOut = ({ path, isPackageCache, needsWrites }: OpenFolder) =>
    (isPackageCache && mounts?.withoutCaches) || (needsWrites && !overlaid.has(path));
  const toolchains = wanted.filter((folder) => !isLeftOut(folder));
  const open = [...toolchains, ...(mounts ? [] : [projectFolder(workspace, sandbox)]), ...further];
  const trees = further.map(({ path }) => path).filter((path) => !isWithin(root, path));
  const tops = toolchains.map(({ path }) => path);
  // A checkout holds only what git holds anyway, and its tests need their fixtures.
  const found = await scan(root, checkout ? trees : [root, ...trees], tops, signal);
  maskHome(found, workspace, open);
  const allGuards = await guardLayers(found, mounts?.files ?? root, signal);
  const guards = allGuards.filter(({ target }) => !isOnBench(target));

  const own = privateLayers(workspace, sandbox).filter(({ target }) => !innermost(open, target));
  const layers = [
    ...own,
    ...open.flatMap((folder) => [
      folder.privateWrites && overlaid.has(folder.path) ? overlayOn(folder.path, mounts) : bindOf(folder),
      ...aliasOf(folder, open).filter(({ target }) => !isOnBench(target)),
    ]),
    ...wanted.filter(isLeftOut).flatMap((cache) => coverOf(cache, toolchains)),
    ...pins(guards, open),
    ...guards,
    ...(mounts?.project ?? []),
  ];
  for (const layer of own) clearWay(layer, layers);
  if (layers.length > MAX_LAYERS) {
    throw blocked(
      `the sandbox would need ${layers.length} mounts to close the protected files and repositories in reach, and its limit is ${MAX_LAYERS}. Move some out of the project, or open fewer folders.`,
    );
  }
  return layers.sort((a, b) => a.target.length - b.target.length);
}

function privateLayers(workspace: Workspace, sandbox: SandboxSettings): Layer[] {
  const home = userHome();
  if (workspace.mounts) return ["/tmp", home, join(home, ".cache")].map(workspace.mounts.lasting);
  const cache = projectCache(workspace, sandbox);
  const target = join(home, ".cache");
  return [
    { kind: "scratch", target: "/tmp" },
    { kind: "scratch", target: home },
    cache ? { kind: "write", source: cache, target } : { kind: "scratch", target },
  ];
}

function bindOf({ path, writable }: OpenFolder): Layer {
  return { kind: writable ? "write" : "read", source: path, target: path };
}

function overlayOn(folder: string, bench: BenchMounts | undefined): Layer {
  return bench?.over(folder) ?? { kind: "overlay", lower: [folder], target: folder };
}

/** A cache that is left out would still show through a folder around it, as pnpm's does. */
function coverOf({ path }: OpenFolder, toolchains: OpenFolder[]): Layer[] {
  return SYSTEM_FOLDERS.test(path) || innermost(toolchains, path) ? [{ kind: "scratch", target: path }] : [];
}

function aliasOf({ path, alias }: OpenFolder, open: OpenFolder[]): Layer[] {
  return innermost(open, alias) ? [] : [{ kind: "link", source: path, target: alias }];
}

/**
 * Removes the links that an earlier command left in a lasting folder, on the way to a mount point.
 * Bubblewrap before 0.12 would follow them onto the host.
 */
function clearWay(lasting: Layer, layers: Layer[]): void {
  const folders = lasting.kind === "write" ? [lasting.source] : [];
  if (lasting.kind === "overlay" && lasting.writes) folders.push(...lasting.lower, lasting.writes.upper);
  const inside = layers.filter(({ target }) => target !== lasting.target && isWithin(lasting.target, target));
  for (const folder of folders) {
    for (const { target } of inside) removeLinkOnPath(folder, relative(lasting.target, target));
  }
}

function maskHome({ masks }: Found, workspace: Workspace, open: OpenFolder[]): void {
  const home = realHome(workspace);
  const around = innermost(open, home);
  // Or a command could make a missing home, with settings of its own choice.
  if (around?.writable) mkdirSync(home, { recursive: true, mode: 0o700 });
  if ((around || isWithin("/usr", home)) && existsSync(home)) masks.set(home, "folder");
}

async function guardLayers(
  { masks, repositories }: Found,
  root: string,
  signal: AbortSignal,
): Promise<Layer[]> {
  const git = gitView(root, [...repositories], [...masks.keys()]);
  if (masks.size > MANY_MASKS) for (const path of git.tracked.get(root) ?? []) masks.delete(path);
  // A command can write a nested .git, so only the repository around the project is believed.
  const top = repositoryTop(root) ?? root;
  const tracked = git.tracked.get(top)?.filter((path) => masks.has(path)) ?? [];
  // Git shows these anyway. As copies, they cannot be written, nor show a secret that is added meanwhile.
  for (const [path, content] of await unchangedFiles(top, tracked, signal)) {
    masks.delete(path);
    git.copies.set(path, content);
  }
  const layers: Layer[] = [
    ...git.readOnly.map((path) => ({ kind: "read", source: path, target: path }) as const),
    ...[...git.copies].map(([target, content]) => ({ kind: "copy", content, target }) as const),
    ...[...masks].map(([target, kind]) => ({ kind: `masked ${kind}`, target }) as const),
  ];
  return layers.filter(({ target }) => !parentsOf(target).some((parent) => masks.has(parent)));
}

/** A mount point cannot be renamed, so no command can move a guarded path out of the scan's sight. */
function pins(guards: Layer[], open: OpenFolder[]): Layer[] {
  const guarded = new Set(guards.map(({ target }) => target));
  const outermost = [...guarded]
    .map(parentsOf)
    .filter((parents) => !parents.some((path) => guarded.has(path)));
  return [...new Set(outermost.flat())]
    .filter((path) => {
      const around = innermost(open, path);
      return around?.writable && around.path !== path;
    })
    .map((path) => ({ kind: "write", source: path, target: path }));
}

function innermost(open: OpenFolder[], path: string): OpenFolder | undefined {
  const around = open.filter((folder) => isWithin(folder.path, path));
  return around.sort((a, b) => a.path.length - b.path.length).at(-1);
}
