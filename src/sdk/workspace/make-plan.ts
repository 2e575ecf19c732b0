// Adds to a workspace's own files what every plan has: toolchains, the user's options, and the protected paths.
import { join } from "node:path";
import { isWithin } from "../../util/paths.js";
import { protect } from "./closed/protect.js";
import { confinedEnvironment } from "./environment.js";
import { checkRoot, folderAround, furtherFolders, type OpenFolder, toolchainFolders } from "./folders.js";
import type { Mount, PathEntry, Plan, PlanRequest } from "./plan.js";
import { cleanMavenSettings } from "./toolchains/credentials.js";
import { isSystemPath } from "./toolchains/system.js";
import type { Workspace } from "./workspace.js";

/** The part of a plan that differs from one kind of workspace to the next. */
export interface Layout {
  cwd: string;
  /** A checkout of a commit. Without one, the program works in the user's own folder, `cwd`. */
  checkout?: {
    /** The host folder that it is mounted over. Nothing of the user's own in there may show. */
    top: string;
    /** Its files. They are not searched for protected ones: git shows them anyway, and tests need their fixtures. */
    mounts: Mount[];
    closed?: PathEntry[];
    /** Shows a toolchain's folder under writes that outlast the program. Without this, they end with it. */
    overlayOn?(folder: string): Mount;
    hidesPackageCaches?: boolean;
    /** The user's installed packages that it shows, by absolute path. A virtual environment needs its Python. */
    packages?: string[];
    /** A virtual environment in one of these folders, or in the checkout, opens no Python. */
    distrusted?: readonly string[];
  };
  /** The top of a repository above `cwd`, whose history the program may read. */
  repositoryAbove?: string;
  readOnly?: PathEntry[];
  temp: Mount;
  home: Mount;
  cache: Mount;
}

export async function makePlan(given: Workspace, request: PlanRequest, layout: Layout): Promise<Plan> {
  const { settings, abilities } = request;
  const { cwd, checkout, readOnly = [] } = layout;
  const workspace = { ...given, root: cwd };
  const isCovered = (path: string) => checkout !== undefined && isWithin(checkout.top, path);
  checkRoot(workspace);
  const further = furtherFolders(workspace, settings).filter(({ path }) => !isCovered(path));
  const wanted = toolchainFolders(workspace, further, checkout).filter(({ path }) => !isCovered(path));
  const takesOverlay = await Promise.all(
    wanted.map((each) => each.privateWrites && abilities.canOverlay(each.path)),
  );
  const overlaid = new Set<OpenFolder>(wanted.filter((_, index) => takesOverlay[index]));
  const showsCaches = settings.caches && !checkout?.hidesPackageCaches && abilities.canMount;
  const isLeftOut = (folder: OpenFolder) =>
    (folder.isPackageCache && !showsCaches) || (folder.needsWrites && !overlaid.has(folder));
  const toolchains = wanted.filter((folder) => !isLeftOut(folder));
  const project = { path: cwd, alias: cwd, writable: settings.project === "write" };
  const trees = checkout ? further : [project, ...further];
  const open = [...toolchains, ...trees];

  const mountOf = (folder: OpenFolder): Mount => {
    const { path, writable } = folder;
    if (!overlaid.has(folder)) return { kind: writable ? "write" : "read", source: path, target: path };
    return checkout?.overlayOn?.(path) ?? { kind: "overlay", lower: [path], target: path };
  };
  // A folder that was named through a link gets that link, unless it shows already.
  const linkTo = ({ path, alias }: OpenFolder): Mount[] =>
    folderAround(open, alias) || isCovered(alias) ? [] : [{ kind: "link", source: path, target: alias }];
  // A cache that is left out could still show through a folder around it, as pnpm's does.
  const hide = ({ path }: OpenFolder): Mount[] =>
    isSystemPath(path) || folderAround(toolchains, path) ? [{ kind: "scratch", target: path }] : [];

  const [temp, home, cache] = abilities.canMount
    ? [layout.temp, layout.home, layout.cache]
    : await privateFoldersInPlace(layout, request);
  const { replacements, closed, ...paths } = await protect(workspace, request, {
    toolchains,
    trees,
    readOnly,
    isCovered,
    repositoryAbove: layout.repositoryAbove,
  });
  return {
    ...paths,
    cwd,
    privateFolders: [temp, home, cache].filter(
      ({ target }) => !abilities.canMount || !folderAround(open, target),
    ),
    sharesPrivateFolders: !checkout,
    mounts: [
      ...open.flatMap((folder) => [mountOf(folder), ...linkTo(folder)]),
      ...toolchains.flatMap(({ path }) => cleanMavenSettings(path)),
      ...wanted.filter(isLeftOut).flatMap(hide),
      ...replacements,
      ...(checkout?.mounts ?? []),
    ],
    closed: [...closed, ...(checkout?.closed ?? [])],
    onlyNamedSettings: !settings.caches,
    network: settings.hosts.length > 0 ? { hosts: settings.hosts } : settings.network ? "host" : "none",
    env: confinedEnvironment(settings, {
      project: given.seenAt,
      temp: temp.target,
      home: home.target,
      cache: cache.target,
    }),
  };
}

/** Without mounts, a program sees its private folders where they are. One that would last for one program lasts as the temporary one does. */
async function privateFoldersInPlace(
  { home, cache }: Layout,
  request: PlanRequest,
): Promise<[Mount, Mount, Mount]> {
  const temp = await request.tempFolder();
  const at = (path: string): Mount => ({ kind: "write", source: path, target: path });
  const inPlace = (mount: Mount, otherwise: string) => at(mount.kind === "write" ? mount.source : otherwise);
  return [at(temp), inPlace(home, temp), inPlace(cache, join(temp, "cache"))];
}
