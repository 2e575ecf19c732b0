// Where a bench keeps its writes, with overlays or without.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { isWithin, realPathOf } from "../../util/paths.js";
import { runSystemProgram } from "../workspace/scratch.js";
import type { BenchMounts, Layer } from "../workspace/workspace.js";
import type { BenchSite } from "./site.js";
import { placeDependencies } from "./without-overlays.js";

export interface BenchSource {
  /** A folder that holds the revision, with a `.git` of its own. */
  files: string;
  /** The bench writes to `files` itself, as an isolated task's does. */
  inPlace?: boolean;
  /** Commands may write only these folders of the project, given from `root`. Only with `inPlace`. */
  onlyWritable?: { root: string; names: readonly string[] };
  /** Commands see `files` where it really is, with no overlay. Only with `inPlace`. */
  atHostPath?: boolean;
  /** For a set-up, or a bench above one. Without overlays, it could not install among read-only packages. */
  installs?: boolean;
  /** Nothing ignored of the user's lies beneath it, even if `readable` names it. */
  bare?: boolean;
}

/** A bench that is ready for commands. */
export interface BenchFiles {
  folder: string;
  /** The host folder that takes the writes to the repository. */
  written: string;
  /** With overlays, the folders that make up the repository, lowest first. */
  stack?(): string[];
  mounts(): BenchMounts;
}

/** `setUp` is a bench whose writes lie beneath this one's. */
export async function prepareFiles(
  site: BenchSite,
  folder: string,
  source: BenchSource,
  setUp?: BenchFiles,
): Promise<BenchFiles> {
  const overlays = source.onlyWritable || source.atHostPath ? undefined : await site.overlays();
  const shared = { site, folder, source, objects: await site.objectLayers() };
  return overlays ? overlaid(shared, overlays.beneath, setUp) : copied(shared, setUp);
}

interface Shared {
  site: BenchSite;
  folder: string;
  source: BenchSource;
  objects: Layer[];
}

const slotOf = (folder: string, target: string) =>
  join(folder, "slots", createHash("sha256").update(target).digest("hex").slice(0, 16));

function made(path: string): string {
  mkdirSync(path, { recursive: true });
  return path;
}

function overlaid(
  { site, folder, source, objects }: Shared,
  beneath: () => string[],
  setUp?: BenchFiles,
): BenchFiles {
  const { top } = site.repository;
  const { files, inPlace, bare } = source;
  const written = inPlace ? files : made(join(folder, "project"));
  const lowerOfProject = () => [
    ...(bare ? [] : beneath()),
    ...(inPlace ? [] : [files]),
    ...(setUp ? [setUp.written] : []),
  ];
  const layer = (target: string, lower: string[], upper: string): Layer => {
    if (lower.length === 0) return { kind: "write", source: upper, target };
    return {
      kind: "overlay",
      lower,
      writes: { upper, work: made(`${slotOf(folder, target)}.work`) },
      target,
    };
  };
  const lasting = (target: string, lowest: string[]) => {
    const installed = setUp ? [slotOf(setUp.folder, target)].filter((path) => existsSync(path)) : [];
    return layer(target, [...lowest, ...installed], made(slotOf(folder, target)));
  };
  return {
    folder,
    written,
    stack: () => [...lowerOfProject(), written],
    mounts: () => ({
      top,
      files,
      project: [layer(top, lowerOfProject(), written), gitLayer(files, top), ...objects],
      lasting: (target) => lasting(target, []),
      over: (target) => lasting(target, [target]),
      withoutCaches: !site.options.dependencies,
    }),
  };
}

async function copied({ site, folder, source, objects }: Shared, setUp?: BenchFiles): Promise<BenchFiles> {
  const { files, inPlace, onlyWritable, installs, bare } = source;
  const written = inPlace ? files : join(folder, "project");
  if (!inPlace) await runSystemProgram("cp", ["-a", setUp?.written ?? files, written]);
  if (setUp) await runSystemProgram("cp", ["-a", made(join(setUp.folder, "slots")), folder]);
  const seenAt = site.atOwnPath && !source.atHostPath ? site.repository.top : written;
  const all = bare ? [] : [...(await site.dependencies()).kept];
  const kept = all.filter(([, kind]) => !installs || kind === "readable");
  const packages = await placeDependencies({
    top: site.repository.top,
    files: written,
    seenAt,
    scratch: folder,
    // Seatbelt mounts nothing. A checkout that is only read may be shared, so nothing is copied into it.
    kept: kept.filter(([, kind]) => (kind === "output" ? !onlyWritable : process.platform === "linux")),
    secrets: await site.secrets(),
  });
  const inCopy = (target: string) => join(written, relative(seenAt, target));
  // A command may have put a link in place of a folder on the way to a mount point.
  const isReal = (path: string) => realPathOf(path) === path;
  const isMountable = ({ target }: Layer) =>
    !isWithin(seenAt, target) || isReal(inCopy(target.replace(/(\/node_modules)\/.*/s, "$1")));
  const writable = (onlyWritable?.names ?? []).map((name) => resolve(onlyWritable?.root ?? written, name));
  return {
    folder,
    written,
    mounts: () => ({
      top: seenAt,
      files: written,
      project: [
        { kind: onlyWritable ? "read" : "write", source: written, target: seenAt },
        ...writable
          .filter((path) => isWithin(written, path) && isReal(path))
          .map(
            (source) => ({ kind: "write", source, target: join(seenAt, relative(written, source)) }) as const,
          ),
        gitLayer(written, seenAt),
        ...objects,
        ...packages.filter((layer) => layer.kind.startsWith("masked") || isMountable(layer)),
      ],
      lasting: (target) => ({ kind: "write", source: made(slotOf(folder, target)), target }),
      over: () => undefined,
      withoutCaches: Boolean(installs),
    }),
  };
}

function gitLayer(files: string, top: string): Layer {
  return { kind: "read", source: join(files, ".git"), target: join(top, ".git") };
}
