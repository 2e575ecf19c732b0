import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { lineOf, type RawChange } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { changesBetween, fillIndex, writeTree } from "./trees.js";

/** The ids of the git trees that hold the project before and after one turn. */
export interface TurnTrees {
  before: string;
  after: string;
}

/**
 * Two trees that differ by what the turns changed, and not by what was changed between them. It overwrites
 * the index of `git`, and keeps drafts in `folder`.
 */
export async function combineTurns(
  git: Git,
  folder: string,
  turns: readonly TurnTrees[],
): Promise<TurnTrees> {
  const combined = new Map<string, RawChange>();
  for (const { before, after } of turns) {
    for (const change of await changesBetween(git, before, after)) {
      const { oldMode, oldId, mode, id } = combined.get(change.path) ?? {
        ...change,
        mode: change.oldMode,
        id: change.oldId,
      };
      const isFile = [mode, change.oldMode, change.mode].every((each) => each.startsWith("100"));
      combined.set(change.path, {
        ...change,
        oldMode,
        oldId,
        mode: isFile && change.mode === change.oldMode ? mode : change.mode,
        id: isFile && id !== change.oldId ? await replay(git, folder, change, id) : change.id,
      });
    }
  }
  const changes = [...combined.values()];
  const originals = changes.map(({ path, oldMode, oldId }) => ({ path, mode: oldMode, id: oldId }));
  await fillIndex(git, originals);
  const before = await writeTree(git);
  await fillIndex(git, changes);
  return { before, after: await writeTree(git) };
}

/** Makes a change on another version of its file. Where the two cannot be merged, the change's result wins. */
async function replay(git: Git, folder: string, change: RawChange, onto: string): Promise<string> {
  const drafts = await Promise.all(
    [onto, change.oldId, change.id].map(async (id, index) => {
      const draft = join(folder, `draft-${index}`);
      await writeFile(draft, await git(["cat-file", "blob", id]));
      return draft;
    }),
  );
  // Git refuses to merge binary files.
  const input = await git(["merge-file", "--stdout", "--theirs", ...drafts]).catch(() => undefined);
  return input ? lineOf(git(["hash-object", "-w", "--stdin"], { input })) : change.id;
}
