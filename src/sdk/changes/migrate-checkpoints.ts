// Converts the first format of checkpoints: a git folder for each session, and a pair of trees for each turn.
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { rawChanges } from "../../git/output.js";
import { entryAt } from "../../git/paths.js";
import { Contents } from "./contents.js";
import { withExecute } from "./drafts.js";
import type { Change, History, RecordedTurn, Version } from "./history.js";
import { unrecordedVersion } from "./recorder.js";
import { ownGit } from "./store.js";

const EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904";

interface Trees {
  turns: { before: string; after: string }[];
  /** The start of a turn in which the process died, with the paths that were there but not recorded. */
  open?: { tree: string; skipped: string[] };
}

/** Copies what the turns need to `contents`. `seen` is the project before the turn that was under way, if any. */
export async function migrateCheckpoints(folder: string, root: string, contents: Contents) {
  const file = join(folder, "turns.json");
  const trees: Trees = JSON.parse(await readFile(file, "utf8"));
  const [git, own] = [ownGit(folder, root), new Contents(join(folder, "objects"))];

  /** Git knows only whether a file can be run, so the other permissions are those that it has today. */
  function versionOf(path: string, gitMode: string, id: string): Version | undefined {
    if (gitMode === "000000") return undefined;
    const stats = entryAt(root, path);
    if (gitMode === "040000") return { mode: stats?.isDirectory() ? stats.mode : 0o40755 };
    const copy = { id: contents.save(own.read(id)), uid: stats?.uid, gid: stats?.gid };
    if (gitMode === "120000") return { ...copy, mode: stats?.isSymbolicLink() ? stats.mode : 0o120777 };
    const mode = stats?.isFile() ? stats.mode : 0o100644;
    return { ...copy, mode: withExecute(mode, gitMode === "100755") };
  }

  async function changesOf(before: string, after: string): Promise<Change[]> {
    const raw = rawChanges(await git(["diff-tree", "-r", "-t", "--raw", "-z", before, after]), "latin1");
    // Where a file and a folder swap places, git lists a removal and an addition, in either order.
    return raw
      .sort((a, b) => Number(b.status === "D") - Number(a.status === "D"))
      .map(({ path, oldMode, oldId, mode, id }) => ({
        path,
        before: versionOf(path, oldMode, oldId),
        after: versionOf(path, mode, id),
      }));
  }

  const turnOf = (changes: Change[]): RecordedTurn => ({ start: 0, end: Date.now(), changes });
  const history: History = { turns: [] };
  for (const { before, after } of trees.turns) history.turns.push(turnOf(await changesOf(before, after)));
  let seen: Change[] = [];
  if (trees.open) {
    history.turns.push(turnOf([]));
    history.running = {};
    seen = await changesOf(EMPTY_TREE, trees.open.tree);
    for (const path of trees.open.skipped) {
      const stats = entryAt(root, path);
      if (stats) seen.push({ path, after: unrecordedVersion(stats) });
    }
  }
  return { history, seen, lastAlive: (await stat(file)).mtimeMs };
}
