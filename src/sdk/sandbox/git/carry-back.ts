// Takes a command's work from the private copy into the user's repository: all that is allowed, or none of it.
import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { entryCount } from "../../../git/index-entries.js";
import { fieldsOf } from "../../../git/output.js";
import { decodePath } from "../../../git/paths.js";
import { messageOf } from "../../../util/errors.js";
import { attempt, lstatsOf, namesIn } from "../../../util/paths.js";
import { readRegular } from "../../workspace/open.js";
import { removeScratch } from "../../workspace/scratch.js";
import { checkEntries, checkPresent, committedEntries, guardTest, packObjects } from "./objects.js";
import {
  type Guarded,
  indexHash,
  isAbandoned,
  lockIndex,
  type PrivateCopy,
  privateCopyOf,
  type Start,
} from "./private-copy.js";
import type { Repository } from "./repositories.js";
import { keepUpstreams } from "./settings.js";
import { changedPaths, type HostGit, loadIndex, replaceEntries, stagedIn } from "./staging.js";
import { applyState, changedState, type FileChange } from "./state.js";

const MAX_NAMES = 20;

export interface Outcome {
  /** What the model must know. */
  notes: string[];
  isRefused?: boolean;
}

/** Removes the copy afterwards. There may be none, or one that no command has used. */
export async function carryBack(copy: PrivateCopy): Promise<Outcome> {
  const start: Start | undefined = attempt(() => JSON.parse(String(readRegular(copy.startFile))));
  const outcome = start ? await keepOrRefuse(copy, start) : { notes: [] };
  // What is left of a copy that is half removed would look like deleted branches.
  rmSync(copy.startFile, { force: true });
  await removeScratch(copy.folder);
  return outcome;
}

/** Carries back what a killed Mino has left, unless a command is at work there. Returns what the model must know. */
export async function recover(repository: Repository): Promise<string[]> {
  const { gitDir } = repository;
  if (existsSync(join(gitDir, "index.lock")) && !isAbandoned(gitDir)) return [];
  using _lock = await lockIndex(repository);
  return earlierNotes(privateCopyOf(repository));
}

export async function earlierNotes(copy: PrivateCopy): Promise<string[]> {
  return (await carryBack(copy)).notes.map((note) => `Of an earlier, interrupted command: ${note}`);
}

async function keepOrRefuse(copy: PrivateCopy, start: Start): Promise<Outcome> {
  const { repository, host } = copy;
  let pack: Buffer | undefined;
  let isPacked = false;
  let tips = new Map<string, string>();
  try {
    const { changes, dropped } = changedState(repository, copy.common, start.files);
    tips = tipsIn(changes);
    pack = await packObjects(host, copy.common);
    isPacked = true;
    await checkPresent(host, [...tips.values()]);
    const hasNewIndex = await checkIndex(copy, start);
    const leftOut = await unstaged(host, start.guarded);
    const env = { GIT_OBJECT_DIRECTORY: join(repository.common, "objects") };
    if (pack) await host.git(["unpack-objects", "-q"], { env, input: pack });
    applyState(repository, changes, start.files);
    if (hasNewIndex) renameSync(join(host.folder, "index"), join(repository.gitDir, "index"));
    // All else is kept by now, so a failure here refuses nothing.
    const settings = await keepUpstreams(copy, start.config).catch(() => ["all"]);
    const notes = [
      ...noteOn(
        leftOut,
        `These are protected${start.guarded.project ? " or outside the project" : ""}, so git in the sandbox neither stages nor updates them:`,
      ),
      ...noteOn(dropped, "Lines that could run a program, such as exec, were not kept in:"),
      ...noteOn(settings, "These changes of git's configuration lasted only for this command:"),
    ];
    return { notes };
  } catch (error) {
    const notes = [
      `Nothing that the command did in git was kept: ${messageOf(error)}. Its changes of files remain.`,
    ];
    const saved = join(repository.gitDir, `mino-refused-${Date.now()}`);
    const objects = join(copy.common, "objects");
    if (pack) {
      writeFileSync(`${saved}.pack`, pack);
      notes.push(`Its objects are in ${saved}.pack, for git unpack-objects.`);
    } else if (!isPacked && lstatsOf(objects)?.isDirectory()) {
      // The disk may be full, or one object broken. A stash may be among the others.
      renameSync(objects, saved);
      notes.push(`Its objects are in ${saved}, unchecked, for GIT_ALTERNATE_OBJECT_DIRECTORIES.`);
    }
    const left = [...tips].map(([path, id]) => `${path} at ${id}`);
    notes.push(...noteOn(left, "It had left"));
    return { notes, isRefused: true };
  }
}

/** The object that each changed ref or head now names, by the path of its file. */
function tipsIn(changes: FileChange[]): Map<string, string> {
  const tips = changes.filter(
    ({ path, text = "" }) => /^\w{40,64}\n$/.test(text) && /^refs\/|HEAD$/.test(path),
  );
  return new Map(tips.map(({ path, text = "" }) => [path, text.trim()]));
}

/** Checks what the command staged and committed. Returns whether it has left a next index for the user in the host's folder. */
async function checkIndex({ repository, gitDir, host }: PrivateCopy, { index, guarded }: Start) {
  if (indexHash(repository) !== index) throw new Error("another git changed the index meanwhile");
  const isGuarded = guardTest(guarded);
  const all = await loadIndex(host, repository.gitDir);
  // The command never saw these.
  const before = all.filter(({ path, isIntended }) => !(isIntended && isGuarded(path)));
  const written = readRegular(join(gitDir, "index"));
  const after = written ? stagedIn(written, host.hashBytes) : before;
  // What is missing from it would be taken out of the user's.
  const isSplit = namesIn(gitDir).some((name) => name.startsWith("sharedindex."));
  if (written && (isSplit || entryCount(written) !== after.length))
    throw new Error("it left an index that is split or cut short");
  const paths = changedPaths(before, after);
  // Mino's own mark must go, but not that of a sparse checkout, without which the file would count as deleted.
  const marked = new Set(
    before.flatMap(({ path, isSkipped }) => (!isSkipped && isGuarded(path) ? path : [])),
  );
  const entries = after
    .filter(({ path }) => paths.has(path))
    .map((entry) => ({ ...entry, isSkipped: entry.isSkipped && !marked.has(entry.path) }));
  await checkEntries(repository, [...entries, ...(await committedEntries(host))], before, guarded);
  await replaceEntries(host, [...paths], entries);
  if (paths.size > 0)
    await host.git(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]);
  return paths.size > 0;
}

/** The guarded files that the user's own `git add -A` would stage, apart from new ones outside the project. */
async function unstaged({ git }: HostGit, { paths, project }: Guarded): Promise<string[]> {
  const list = async (options: string[], specs: string[]) =>
    specs.length > 0 ? fieldsOf(await git(["ls-files", "-z", "-m", ...options, "--", ...specs])) : [];
  const named = paths.flatMap((path) =>
    /(^|\/)\.git(\/|$)/.test(path) ? [] : `:(literal)${decodePath(path)}`,
  );
  const outside = project ? [`:(exclude,literal)${decodePath(project)}`] : [];
  return [...new Set([...(await list(["-o", "--exclude-standard"], named)), ...(await list([], outside))])];
}

function noteOn(names: string[], start: string): string[] {
  const shown = names.slice(0, MAX_NAMES).map((name) => JSON.stringify(name));
  return names.length > 0
    ? [`${start} ${shown.join(", ")}${names.length > MAX_NAMES ? " and more" : ""}.`]
    : [];
}
