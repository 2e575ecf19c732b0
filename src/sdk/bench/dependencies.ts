// A checkout of a commit has no ignored files, but its tests need some, such as `node_modules`. This chooses which
// of the user's ignored files commands see beside it. Any other may be a secret.
import { existsSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { fieldsOf, lineOrNone } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { isWithin, isWithinAny, lstatsOf, parentsOf, realPathOf } from "../../util/paths.js";
import type { Repository } from "../changes/repository.js";
import { scan } from "../workspace/closed/scan.js";
import { isProtectedPath } from "../workspace/protected.js";
import { generatedAmong } from "./generated.js";

/**
 * "output" is what a build or a generator made, a "cache" is large output that can be made again, and "readable" is what the user
 * has named. Without overlay mounts, output is copied, a cache is left out, and the rest is read-only.
 */
export type DependencyKind = "packages" | "readable" | "output" | "cache";

export interface Dependencies {
  /** The keys are paths from the repository's top. None lies inside another. */
  kept: Map<string, DependencyKind>;
  /** Those of `kept` that are generated sources. */
  generated: string[];
  /** The ignored paths that commands do not get. */
  leftOut: string[];
}

/** Tells the kind from a path's name. Packages also count inside such a folder, as in `vendor/bundle`. */
const BY_NAME: [RegExp, DependencyKind][] = [
  [/(^|\/)(node_modules|vendor|\.yarn\/(cache|unplugged))(\/|$)/, "packages"],
  [/(^|\/)target$/, "cache"],
  [/(^|\/)(build|dist|[^/]+\.egg-info)$/, "output"],
  // Compiled modules, and the files that installers generate among the sources.
  [/\.(so(\.\d+)*|dylib|node)$|(^|\/)(_version\.py|\.pnp\.(cjs|loader\.mjs))$/, "output"],
];

/** Tells a folder's kind from a file in it. A virtual environment may have a CACHEDIR.TAG too, so it comes first. */
const BY_CONTENT: [string, DependencyKind][] = [
  ["pyvenv.cfg", "packages"],
  ["conda-meta", "packages"],
  ["CACHEDIR.TAG", "cache"],
];

export interface DependencyOptions {
  /** Ignored files that the user allows, beside the dependencies. */
  readable: readonly string[];
  /** False keeps only what `readable` names. */
  dependencies: boolean;
}

/** Git lists an ignored folder without entering it, so the size of the dependencies does not matter. */
export async function findDependencies(
  { git, top, hasNoFiles }: Repository,
  { readable, dependencies }: DependencyOptions,
): Promise<Dependencies> {
  if (hasNoFiles) return { kept: new Map(), generated: [], leftOut: [] };
  const evenIfUnignored = ["--exclude=node_modules", "--exclude=pyvenv.cfg"];
  const listing = ["ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-standard"];
  const ignored = fieldsOf(await git([...listing, ...evenIfUnignored])).map((path) =>
    path.replace(/\/$/, ""),
  );
  const environments = ignored.filter((path) => basename(path) === "pyvenv.cfg").map(dirname);
  // The active environment may lie deep in an ignored folder, such as .direnv.
  const active = [process.env.VIRTUAL_ENV, process.env.CONDA_PREFIX].flatMap((path) =>
    relativeIfInside(top, path),
  );
  const named = readable.flatMap((path) => relativeIfInside(top, resolve(top, path)));

  const found = new Map<string, DependencyKind>();
  const isAllowed = (path: string) => named.includes(".") || isWithinAny(named, path);
  const outputFolders = await ignoredOutputFolders(git, ignored);
  for (const path of ignored) {
    const folder = parentsOf(path).find((above) => outputFolders.has(above));
    const kind = (dependencies && kindOf(top, folder ?? path)) || (isAllowed(path) && "readable");
    if (kind) found.set(path, kind);
  }
  // These may lie inside an ignored folder, or hold ignored files one by one, so the listing does not name them.
  const installed = dependencies ? [...environments, ...active] : [];
  for (const path of new Set([...installed, ...named.filter((name) => isWithinAny(ignored, name))])) {
    // Tracked files must come from the revision, so a folder that has any is not taken whole.
    const tracked = found.has(path) ? "" : await git(["ls-files", "--", `:(literal)${path}`]);
    if (path !== "." && tracked.length === 0)
      found.set(path, installed.includes(path) ? "packages" : "readable");
  }

  const isOutermost = (path: string) => !parentsOf(path).some((folder) => found.has(folder));
  // Git also lists a folder that holds only ignored paths, beside those paths.
  const listed = new Set([...ignored, ...found.keys()].flatMap(parentsOf));
  const rest = ignored.filter((path) => !found.has(path) && !listed.has(path) && isOutermost(path));
  const generated = dependencies ? generatedAmong(top, rest) : [];
  for (const path of generated) found.set(path, "output");
  const kept = new Map([...found].filter(([path]) => isOutermost(path) && !isProtectedPath(path)));
  const foldersAboveKept = new Set([...kept.keys()].flatMap(parentsOf));
  return {
    kept,
    generated,
    leftOut: ignored.filter((path) => !kept.has(path) && !foldersAboveKept.has(path) && isOutermost(path)),
  };
}

/**
 * The folders above these paths that are named like build output, and in which git ignores any new file.
 * One that fails this test holds sources, as `tools/build` may, and an ignored file there may be a secret.
 */
async function ignoredOutputFolders(git: Git, paths: string[]): Promise<Set<string>> {
  const folders = [...new Set(paths.flatMap(parentsOf))].filter((folder) =>
    BY_NAME.some(([name, kind]) => kind !== "packages" && name.test(folder)),
  );
  if (folders.length === 0) return new Set();
  const input = folders.map((folder) => `./${folder}/any-new-file\0`).join("");
  const answer = await lineOrNone(git(["check-ignore", "--no-index", "-z", "--stdin"], { input }));
  const matches = new Set(answer?.split("\0"));
  return new Set(folders.filter((folder) => matches.has(`./${folder}/any-new-file`)));
}

function kindOf(top: string, path: string): DependencyKind | undefined {
  const row =
    BY_NAME.find(([name]) => name.test(path)) ??
    BY_CONTENT.find(([name]) => existsSync(join(top, path, name)));
  return row?.[1];
}

function relativeIfInside(top: string, path: string | undefined): string[] {
  const real = path && realPathOf(path);
  return real && isWithin(top, real) ? [relative(top, real) || "."] : [];
}

/** The protected files among the dependencies, and the Mino home, by path from the top. */
export async function secretsAmong({ kept }: Dependencies, { top, signal }: Repository, home: string) {
  // As in any session, installed packages are not searched.
  const folders = [...kept.keys()]
    .filter((path) => basename(path) !== "node_modules")
    .map((path) => join(top, path));
  const real = folders.filter((path) => lstatsOf(path)?.isDirectory() && realPathOf(path) === path);
  // Only the top of a conda environment is searched, since it holds the certificates that TLS needs.
  const conda = real.filter((path) => existsSync(join(path, "conda-meta")));
  const trees = real.filter((path) => !conda.includes(path));
  const { closed, repositories } = await scan(top, trees, conda, signal ?? new AbortController().signal);
  const paths = [
    ...closed.keys(),
    ...repositories,
    ...real.filter((path) => isWithin(path, home)).map(() => home),
  ];
  // The scan also reports credentials under /usr, which are no concern of the dependencies.
  return paths.filter((path) => isWithin(top, path)).map((path) => relative(top, path));
}
