// Decides which changes of a turn can be taken back without a loss, and takes them back.
import { mkdirSync, readdirSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { decodePath, foldersAbove, onDisk } from "../../git/paths.js";
import { messageOf } from "../../util/errors.js";
import { attempt, lstatsOf } from "../../util/paths.js";
import type { Contents } from "./contents.js";
import { Drafts, isBlocked, makeFolders, setPermissions } from "./drafts.js";
import { type Change, isFolder, isLink, isSame, type RecordedTurn } from "./history.js";
import { CLOCK_LAG_MS, headAt, type Recorder } from "./recorder.js";

const CHANGED_SINCE = "it has changed since";
const UNRECORDED = "no copy is made of what is ignored, protected or very large";
const ONLY_COPY = "it may be the only copy of a file that cannot be put back";
const BLOCKED = "another file is in its way";

export interface UndoResult {
  /** What was put back, or removed because the turn had added it. A folder's path ends in a slash. */
  restored: string[];
  /** What was left as it is. */
  kept: string[];
  /** Why each path in `kept` was left, such as "it has changed since". */
  reasons: Record<string, string>;
  /** The folder with a copy of each file that the undo overwrote or removed. */
  savedIn?: string;
}

interface Project {
  root: string;
  contents: Contents;
  /** It has just scanned the project. */
  recorder: Recorder;
  /** Makes the folder for copies of what the undo overwrites or removes. */
  makeBackupFolder(): string;
}

/** The reason for each path that is left as it is. */
type Kept = Map<string, string>;

/** `isDeclined` says that nothing was done because another commit is checked out, which the user can change. */
export async function takeBack(
  turn: RecordedTurn,
  project: Project,
): Promise<UndoResult & { isDeclined: boolean }> {
  const { root, contents, recorder } = project;
  const changes = netChanges(turn.changes);
  const heads = await recorder.heads();
  const touched = turn.ranCommands ? touchedFolders(turn, project, changes.length > 0) : [];
  const kept: Kept = new Map(
    [...touched, ...changes.filter(isUnrecorded)].map(({ path }) => [path, UNRECORDED]),
  );
  const recorded = changes.filter((change) => !isUnrecorded(change));
  // All after this look is synchronous, so that nothing comes between it and a file's replacement.
  const current = await recorder.look(recorded.map(({ path }) => path));
  // These are the changes to take back, apart from those that the checks below put in `kept`.
  const due = recorded
    .map((change, index) => ({ ...change, now: current[index] }))
    .filter(({ now, before }) => !isSame(now, before));
  const stillDue = () => due.filter(({ path }) => !kept.has(path));

  const onOtherCommit = due.filter(({ path, head }) => head !== undefined && head !== headAt(heads, path));
  for (const { path, head } of onOtherCommit)
    kept.set(path, `git has moved${head ? ` from ${head.slice(0, 12)}` : ""} to another commit`);
  for (const { path, now, after, isInterrupted } of stillDue())
    if (isInterrupted || !isSame(now, after)) kept.set(path, CHANGED_SINCE);
  const removed = new Set(stillDue().flatMap(({ path, before }) => (before?.id ? [] : path)));
  for (const { path, before, after } of stillDue())
    if (before?.id && !after?.id && isBlocked(root, path, removed)) kept.set(path, BLOCKED);

  using drafts = new Drafts(root);
  for (const { path, before } of stillDue())
    tryStep(kept, path, () => before?.id && drafts.write(path, contents.read(before.id), before));
  const unique = uniqueContents(
    turn.changes,
    due.filter(({ path }) => kept.has(path)),
  );
  // If an unrecorded file is gone, whatever a command made may have been made from it.
  const isAnyGone =
    touched.some(({ lostFiles }) => lostFiles) ||
    changes.some(({ before, after }) => before?.unrecorded && !after);
  const comingBack = new Set(stillDue().map(({ before }) => before?.id));
  for (const { path, before, after, first } of stillDue()) {
    const isMadeByCommand = first.byCommand && !before?.id && !comingBack.has(after?.id);
    if (after?.id && (unique.has(after.id) || (isAnyGone && isMadeByCommand))) kept.set(path, ONLY_COPY);
  }
  const savedIn = saveCopies(stillDue(), project);
  putBack(stillDue(), root, drafts, kept);

  const restored = stillDue().map(({ path }) => path);
  const isOfFolder = ({ before, after }: Change) =>
    [before, after].every((version) => !version || isFolder(version));
  const folders = new Set([...touched, ...changes.filter(isOfFolder)].map(({ path }) => path));
  return {
    ...describe(restored, kept, folders),
    savedIn,
    isDeclined: onOtherCommit.length > 0 && restored.length === 0,
  };
}

/** Takes one step for a path that is not kept yet. If the step fails, the path is kept. */
function tryStep(kept: Kept, path: string, step: () => unknown): void {
  try {
    if (!kept.has(path)) step();
  } catch (error) {
    // After its comma, a system error names a draft or repeats the path.
    kept.set(path, `putting it back failed (${messageOf(error).split(",")[0]})`);
  }
}

/** The changes are in the order of their paths, so a folder comes before what is in it. */
function putBack(changes: readonly Change[], root: string, drafts: Drafts, kept: Kept): void {
  for (const { path, before, after } of changes.toReversed()) {
    // A folder that is not empty holds what is kept, or what the user has put there.
    if (isFolder(after) && !isFolder(before)) tryStep(kept, path, () => rmdirSync(onDisk(root, path)));
    else if (after?.id && !before?.id) tryStep(kept, path, () => unlinkSync(onDisk(root, path)));
  }
  for (const { path, before } of changes)
    tryStep(kept, path, () => (isFolder(before) ? makeFolders(root, path) : drafts.putInPlace(path)));
  // A folder's permissions come last, as they may forbid writing in it.
  for (const { path, before } of changes.toReversed())
    if (before && isFolder(before)) tryStep(kept, path, () => setPermissions(onDisk(root, path), before));
}

/** A recorded folder is named only if nothing in it is. */
function describe(restored: string[], kept: Kept, folders: ReadonlySet<string>): UndoResult {
  const parents = new Set([...restored, ...kept.keys()].flatMap(foldersAbove));
  const isNamed = (path: string) => !folders.has(path) || !parents.has(path) || kept.get(path) === UNRECORDED;
  const nameOf = (path: string) => decodePath(path) + (folders.has(path) ? "/" : "");
  const named = [...kept]
    .filter(([path]) => isNamed(path))
    .map(([path, reason]) => [nameOf(path), reason] as const);
  return {
    restored: restored.filter(isNamed).map(nameOf),
    kept: named.map(([name]) => name).sort(),
    reasons: Object.fromEntries(named),
  };
}

const isUnrecorded = ({ before, after }: Change) => Boolean(before?.unrecorded || after?.unrecorded);

/**
 * Adds up the calls' changes to one for each path, in the order of the paths. `isInterrupted` says that someone
 * else changed the file between two calls. A change that was made on another commit is left out of the sum.
 */
function netChanges(changes: readonly Change[]) {
  const sums = new Map<string, Change & { isInterrupted?: boolean; first: Change }>();
  for (const change of changes) {
    const last = sums.get(change.path);
    const sum = { ...change, first: last?.first ?? change };
    if (last && last.head === change.head) {
      const isInterrupted = last.isInterrupted || !isSame(last.after, change.before);
      sums.set(change.path, { ...sum, before: last.before, isInterrupted });
    } else sums.set(change.path, sum);
  }
  const real = [...sums.values()].filter(
    ({ first, after, isInterrupted }) => isInterrupted || !isSame(first.before, after),
  );
  return real.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Returns the contents that may exist nowhere else: those moved in, and those of files that are not put back. */
function uniqueContents(changes: readonly Change[], notPutBack: readonly Change[]): Set<string | undefined> {
  const movedIn = new Set<string | undefined>();
  for (const { before, after, movedIn: isMovedIn } of changes)
    if (after?.id && (isMovedIn || movedIn.has(before?.id))) movedIn.add(after.id);
  return new Set([...movedIn, ...notPutBack.map(({ before }) => before?.id)]);
}

/**
 * Finds the unrecorded folders in which the turn's commands changed something, by the times in them. A later
 * change hides the turn's. It therefore counts too unless `isOwnTimeOnly`, so that undo never passes over a turn
 * that did harm.
 */
function touchedFolders({ start, end }: RecordedTurn, { root, recorder }: Project, isOwnTimeOnly: boolean) {
  return recorder.unrecordedFolders().flatMap((path) => {
    let [isTouched, lostFiles] = [false, false];
    /** Returns whether the entry itself has changed since the turn began. */
    function visit(place: string): boolean {
      const stats = lstatsOf(onDisk(root, place));
      if (!stats) return false;
      const isNewer = stats.ctimeMs >= start - CLOCK_LAG_MS;
      const isInTurn = isNewer && stats.ctimeMs <= end + 1;
      const names = (stats.isDirectory() && attempt(() => readdirSync(onDisk(root, place), "latin1"))) || [];
      const hasNewer = names.filter((name) => visit(`${place}/${name}`)).length > 0;
      isTouched ||= isOwnTimeOnly ? isInTurn : isNewer;
      // A folder changes when a name in it comes or goes.
      lostFiles ||= isInTurn && stats.isDirectory() && !hasNewer && stats.birthtimeMs < start - CLOCK_LAG_MS;
      return isNewer;
    }
    visit(path);
    return isTouched ? { path, lostFiles } : [];
  });
}

/** Saves what the changes left, as plain files. If that fails, the undo does not begin. */
function saveCopies(changes: readonly Change[], { contents, makeBackupFolder }: Project): string | undefined {
  let folder: string | undefined;
  for (const { path, after } of changes) {
    if (!after?.id) continue;
    folder ??= makeBackupFolder();
    mkdirSync(onDisk(folder, dirname(path)), { recursive: true });
    if (isLink(after)) symlinkSync(contents.read(after.id), onDisk(folder, path));
    else
      writeFileSync(onDisk(folder, path), contents.read(after.id), { mode: after.mode & 0o777, flush: true });
  }
  return folder;
}
