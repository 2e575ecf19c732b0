// Takes a command's work from the private copy into the user's repository: all that is allowed, or none of it.
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fieldsOf } from "../../../git/output.js";
import { decodePath } from "../../../git/paths.js";
import { messageOf } from "../../../util/errors.js";
import { attempt } from "../../../util/paths.js";
import { readRegular } from "../../workspace/open.js";
import { removeScratch } from "../../workspace/scratch.js";
import { checkEntries, committedEntries, guardTest, packObjects } from "./objects.js";
import { indexHash, type PrivateCopy, type Start } from "./private-copy.js";
import { changedPaths, type HostGit, loadIndex, replaceEntries, stagedIn } from "./staging.js";
import { applyState, changedState, type FileChange } from "./state.js";

export interface Outcome {
  /** What the model must know. */
  notes: string[];
  isRefused?: boolean;
}

/** Removes the copy afterwards. There may be none, or one that no command has used. */
export async function carryBack(copy: PrivateCopy): Promise<Outcome> {
  const start: Start | undefined = attempt(() => JSON.parse(String(readRegular(copy.startFile))));
  const outcome = start ? await keepOrRefuse(copy, start) : { notes: [] };
  await removeScratch(copy.folder);
  return outcome;
}

async function keepOrRefuse(copy: PrivateCopy, start: Start): Promise<Outcome> {
  const { repository, host } = copy;
  let pack: Buffer | undefined;
  let changes: FileChange[] = [];
  try {
    pack = await packObjects(host, copy.common);
    const state = changedState(repository, copy.common, start.files);
    changes = state.changes;
    const index = await checkedIndex(copy, start);
    const leftOut = await unstaged(host, start.guarded);
    const env = { GIT_OBJECT_DIRECTORY: join(repository.common, "objects") };
    if (pack) await host.git(["unpack-objects", "-q"], { env, input: pack });
    applyState(repository, changes, start.files);
    if (index.hasChanged) renameSync(join(host.folder, "index"), join(repository.gitDir, "index"));
    const notes = [
      ...noteOn(leftOut, "These are protected, so git in the sandbox neither stages nor updates them:"),
      ...noteOn(state.dropped, "Lines that could run a program, such as exec, were not kept in:"),
      ...noteOn(index.intended, "git add -N lasts for one command, so these are not staged:"),
    ];
    return { notes };
  } catch (error) {
    const notes = [
      `Nothing that the command did in git was kept: ${messageOf(error)}. Its changes of files remain.`,
    ];
    if (pack) {
      const saved = join(repository.gitDir, `mino-refused-${Date.now()}.pack`);
      writeFileSync(saved, pack);
      const tips = changes.flatMap(({ path, text = "" }) =>
        /^\w{40,64}\n$/.test(text) ? `${path} at ${text.trim()}` : [],
      );
      notes.push(`Its objects are in ${saved}, for git unpack-objects.`, ...noteOn(tips, "It had left"));
    }
    return { notes, isRefused: true };
  }
}

/** Checks what the command staged and committed, and leaves the user's next index in the host's folder. */
async function checkedIndex({ repository, gitDir, host }: PrivateCopy, { index, guarded }: Start) {
  if (indexHash(repository) !== index) throw new Error("another git changed the index meanwhile");
  const before = await loadIndex(host, repository.gitDir);
  const written = readRegular(join(gitDir, "index"));
  const after = written ? stagedIn(written, host.hashBytes) : before;
  const paths = changedPaths(before, after);
  const changed = after.filter(({ path }) => paths.has(path));
  const isGuarded = guardTest(guarded);
  const entries = changed.flatMap((entry) =>
    entry.isIntended ? [] : { ...entry, isSkipped: entry.isSkipped && !isGuarded(entry.path) },
  );
  await checkEntries(repository, [...entries, ...(await committedEntries(host))], before, guarded);
  await replaceEntries(host, [...paths], entries);
  if (paths.size > 0)
    await host.git(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"]);
  const intended = changed.flatMap(({ path, isIntended }) => (isIntended ? decodePath(path) : []));
  return { hasChanged: paths.size > 0, intended };
}

/** The guarded files that the user's own `git add -A` would stage. */
async function unstaged({ git }: HostGit, guarded: string[]): Promise<string[]> {
  const paths = guarded.flatMap((path) =>
    /(^|\/)\.git(\/|$)/.test(path) ? [] : `:(literal)${decodePath(path)}`,
  );
  if (paths.length === 0) return [];
  return fieldsOf(await git(["ls-files", "-z", "-m", "-o", "--exclude-standard", "--", ...paths]));
}

function noteOn(names: string[], start: string): string[] {
  return names.length > 0 ? [`${start} ${names.map((name) => JSON.stringify(name)).join(", ")}.`] : [];
}
