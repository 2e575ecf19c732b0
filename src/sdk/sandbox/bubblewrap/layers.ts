// Turns a plan into the list of mounts that bubblewrap makes, one on top of another.
import { existsSync, unlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin, lstatsOf } from "../../../util/paths.js";
import { blocked } from "../../core/errors.js";
import { type Mount, mountAround, outermostFirst, type Plan } from "../../workspace/plan.js";

export type Layer = Mount | { kind: "closed file" | "closed folder"; target: string };

// The time that bubblewrap takes grows with the square of the number of mounts.
const MAX_LAYERS = 1000;

/** Each layer comes after those that it lies on. */
export function layersOf(plan: Plan): Layer[] {
  const mounts = [...plan.privateFolders, ...plan.mounts].sort(outermostFirst);
  const bind = (kind: "read" | "write") => (path: string) => ({ kind, source: path, target: path });
  // Where a stand-in could not be made, neither it nor the folders on its way can be mounted.
  const isUnmade = (path: string) =>
    !existsSync(path) && plan.readOnly.some((entry) => isWithin(path, entry.path));
  const layers: Layer[] = [
    ...privateWaysThroughTemp(plan, mounts),
    ...mounts.filter(({ kind }) => kind !== "copy"),
    // A mount point cannot be renamed.
    ...plan.unmovable.filter((path) => couldChange(plan, path) && !isUnmade(path)).map(bind("write")),
    ...plan.readOnly
      .map(({ path }) => path)
      .filter(existsSync)
      .map(bind("read")),
    ...mounts.filter(({ kind }) => kind === "copy"),
    ...plan.closed.map(({ path, kind }) => ({ kind: `closed ${kind}`, target: path }) as const),
  ];
  if (layers.length > MAX_LAYERS) {
    throw blocked(
      `the sandbox would need ${layers.length} mounts to close the protected files and repositories in reach, and its limit is ${MAX_LAYERS}. Move some out of the project, or open fewer folders.`,
    );
  }
  return layers.sort(outermostFirst);
}

/** Whether the path lies inside a host folder that the plan mounts writable, at its own place. */
export function couldChange(plan: Plan, path: string): boolean {
  const around = mountAround(plan, path);
  return around?.kind === "write" && around.source === around.target && around.target !== path;
}

/**
 * With a project at /tmp/a/b, a running command could rename /tmp/a while the next one's mounts are being made,
 * and so move the project from under what closes its files. Each command therefore gets a /tmp/a of its own.
 */
function privateWaysThroughTemp(plan: Plan, mounts: Mount[]): Mount[] {
  if (!plan.sharesPrivateFolders || !plan.privateFolders.some(({ target }) => target === "/tmp")) return [];
  const folders = new Set(mounts.flatMap(({ target }) => /^\/tmp\/[^/]+(?=\/)/.exec(target) ?? []));
  for (const { target } of mounts) folders.delete(target);
  return [...folders].map((target) => ({ kind: "scratch", target }));
}

/**
 * Removes the links that an earlier command left in a folder that outlasts it, on the way to a mount point.
 * Bubblewrap before 0.12 would follow them onto the host.
 */
export function removeLinksToMountPoints(kept: Mount, layers: Layer[]): void {
  const folders = kept.kind === "write" ? [kept.source] : [];
  if (kept.kind === "overlay" && kept.writes) folders.push(...kept.lower, kept.writes.upper);
  const inside = layers.filter(({ target }) => target !== kept.target && isWithin(kept.target, target));
  for (const folder of folders) {
    for (const { target } of inside) removeLinkOnPath(folder, relative(kept.target, target));
  }
}

function removeLinkOnPath(folder: string, path: string): void {
  let place = folder;
  for (const name of path.split("/")) {
    place = join(place, name);
    const stats = lstatsOf(place);
    if (stats?.isSymbolicLink()) unlinkSync(place);
    if (!stats?.isDirectory()) return;
  }
}
