// Carries git's small files, such as refs, reflogs and a rebase's progress, into a private copy and back.
// The table is the promise: a file or a line that it does not name never reaches the user's repository.
import { hash } from "node:crypto";
import { appendFileSync, existsSync, mkdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { attempt, entriesIn, parentsOf } from "../../../util/paths.js";
import { redactor } from "../../../util/redact.js";
import { readRegular } from "../../workspace/open.js";
import type { Repository } from "./repositories.js";

const ID = "([0-9a-f]{40}|[0-9a-f]{64})";
/** A replacement would make one object pass for another. On some disks, any letter case names its folder. */
const REF = "refs/(?![Rr][Ee][Pp][Ll][Aa][Cc][Ee]/|.*\\.\\.)[^\\x00- ]+";
const ANY = "[^]*";
const NONE = "(?!)";
const STEP = "pick|reword|edit|squash|fixup|drop|revert|label|reset|merge|[presfdltm]";

/** A pattern for names, and one for the lines that such a file may gain. The first row that fits applies. */
const FILES = [
  [`HEAD|(ORIG|MERGE|REBASE|REVERT|CHERRY_PICK)_HEAD|AUTO_MERGE|MERGE_AUTOSTASH|${REF}`, `${ID}|ref: ${REF}`],
  ["packed-refs", `# pack-refs with:[a-z -]*|\\^${ID}|${ID} ${REF}`],
  [`logs/(HEAD|${REF})|(MERGE|SQUASH)_MSG|MERGE_MODE|COMMIT_EDITMSG`, ANY],
  ["rebase-merge/git-rebase-todo|sequencer/todo", `|noop|break|(#|(${STEP}) |update-ref refs/heads/)${ANY}`],
  [
    "rebase-merge/(head-name|onto|orig-head|autostash|stopped-sha|amend|squash-onto|update-refs|refs-to-delete)|sequencer/(head|abort-safety)",
    `${ID}|${REF}|detached HEAD`,
  ],
  ["rebase-merge/strategy", "ort|recursive"],
  [
    "rebase-merge/(done|end|msgnum|message(-squash|-fixup)?|current-fixups|author-script|patch|interactive|quiet|verbose|signoff|strategy_opts|rewritten-(list|pending)|git-rebase-todo.backup|(no-)?reschedule-failed-exec|(drop|keep)_redundant_commits|cdate_is_adate|ignore_date)",
    ANY,
  ],
  [
    "sequencer/opts",
    "\\[options\\]|\\t(no-commit|edit|signoff|record-origin|mainline|allow-[a-z-]+|keep-[a-z-]+|strategy-option) = [\\w-]+",
  ],
  ["(rebase-merge|sequencer|refs)/.+|FETCH_HEAD", NONE],
].map((row) => row.map((pattern) => new RegExp(`^(${pattern})\\n?$`)));

/** Of those files, all worktrees share these. Each has the others for itself. */
const SHARED = /^(packed-refs$|(logs\/)?refs\/(?!(bisect|rewritten|worktree)\/))/;

/** No command needs the reflogs of remote branches, of which there can be thousands. */
const FOLDERS = /^(refs|logs(?!\/refs\/remotes)|rebase-merge|sequencer)(\/|$)/;

/** Git writes the URL of `git pull https://me:token@host/a.git` into these files as it was typed. */
const HOLDS_URLS = /^(worktrees\/[^/]+\/)?(logs\/|FETCH_HEAD$|MERGE_MSG$)/;

/** The hash of each file as the command got it, by its path from the shared folder. */
export type Hashes = Record<string, string>;

/** Without `text`, the file is deleted. */
export interface FileChange {
  path: string;
  text?: string;
  /** The text is appended. The file keeps the credentials in it, and the mount that hides them from a running server. */
  isAdded?: boolean;
}

export function copyState(repository: Repository, copy: string): Hashes {
  const hashes: Hashes = {};
  for (const path of statePaths(repository, repository.common).keys()) {
    const text = shownText(repository.common, path);
    if (text === undefined) continue;
    createFile(join(copy, path), text);
    hashes[path] = hashOf(text);
  }
  return hashes;
}

/** What the command changed in the copy and may be kept, and the files from which lines had to be dropped. */
export function changedState(repository: Repository, copy: string, before: Hashes) {
  const changes: FileChange[] = [];
  const dropped: string[] = [];
  const paths = statePaths(repository, copy);
  for (const [path, allowed] of paths) {
    const written = readText(copy, path);
    if (written === undefined || hashOf(written) === before[path]) continue;
    const shown = shownText(repository.common, path) ?? "";
    // A Mino that was killed may have carried this back already.
    if (written === shown && written !== "") continue;
    const known = new Set(linesOf(shown));
    const text = linesOf(written)
      .filter((line) => known.has(line) || allowed.test(line))
      .join("");
    if (text !== written && path !== "packed-refs") dropped.push(path);
    // With an empty HEAD, git would pass over this folder, and might take the project's files for a repository.
    if (text === "" && (written !== "" || /(?<!logs\/)HEAD$/.test(path))) continue;
    const hasGrown = shown !== "" && HOLDS_URLS.test(path) && text.startsWith(shown);
    changes.push(hasGrown ? { path, text: text.slice(shown.length), isAdded: true } : { path, text });
  }
  // `git gc` moves a replacement into packed-refs, where its line is dropped. So its file must stay.
  const isGone = (path: string) => !paths.has(path) && !path.startsWith("refs/replace/");
  const deleted = Object.keys(before).filter(
    (path) => isGone(path) && existsSync(join(repository.common, path)),
  );
  if (deleted.some((path) => /^(worktrees\/[^/]+\/)?HEAD$/.test(path))) throw new Error("it removed HEAD");
  return { changes: [...deleted.map((path): FileChange => ({ path })), ...changes], dropped };
}

/** Makes all the changes, or none if another git has touched one of those files since they were copied. */
export function applyState({ common }: Repository, changes: FileChange[], before: Hashes): void {
  for (const { path } of changes) {
    const now = shownText(common, path);
    if ((now === undefined ? now : hashOf(now)) !== before[path] || existsSync(join(common, `${path}.lock`)))
      throw new Error(`another git changed ${path} meanwhile`);
  }
  // A ref must be packed before its own file goes.
  const packedFirst = changes.toSorted(
    (a, b) => Number(b.path === "packed-refs") - Number(a.path === "packed-refs"),
  );
  for (const { path, text, isAdded } of packedFirst) {
    const file = join(common, path);
    if (text === undefined) {
      rmSync(file);
      // Git takes an empty `rebase-merge` for a rebase, and needs `refs` even if it is empty.
      for (const folder of parentsOf(path).filter((folder) => !/^(\.|refs(\/[^/]+)?)$/.test(folder)))
        attempt(() => rmdirSync(join(common, folder)));
    } else if (isAdded) appendFileSync(file, text, "latin1");
    else {
      createFile(`${file}.lock`, text);
      attempt(() => rmdirSync(file));
      renameSync(`${file}.lock`, file);
    }
  }
}

/** The files of the table that `base`, the shared folder or its copy, holds. Each has the pattern for its new lines. */
function statePaths({ gitDir, common }: Repository, base: string): Map<string, RegExp> {
  const own = relative(common, gitDir);
  const paths = new Map<string, RegExp>();
  const visit = (start: string, folder: string) => {
    for (const entry of entriesIn(join(base, start, folder))) {
      const name = join(folder, entry.name);
      if (entry.isDirectory() && FOLDERS.test(name)) visit(start, name);
      const allowed =
        entry.isFile() && !name.endsWith(".lock") && FILES.find(([names]) => names?.test(name))?.[1];
      if (allowed && start === (SHARED.test(name) ? "" : own)) paths.set(join(start, name), allowed);
    }
  };
  for (const start of new Set(["", own])) visit(start, "");
  return paths;
}

function shownText(common: string, path: string): string | undefined {
  const text = readText(common, path);
  return text && HOLDS_URLS.test(path) ? redactor([])(text) : text;
}

/** Latin-1 keeps every byte. */
export const readText = (base: string, path: string) => readRegular(join(base, path))?.toString("latin1");
const linesOf = (text: string) => text.split(/(?<=\n)/);
const hashOf = (text: string) => hash("sha256", text);

export function createFile(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { encoding: "latin1", flag: "wx" });
}
