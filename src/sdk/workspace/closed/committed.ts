import { createHash } from "node:crypto";
import { join } from "node:path";
import { treeEntries, unlessGitFails } from "../../../git/output.js";
import { git } from "../../../git/run.js";
import { RecentMap } from "../../../util/recent-map.js";
import { readRegular } from "../open.js";

const MAX_FILE_BYTES = 1024 * 1024;
const SHA1_LENGTH = 40;

/** Keeps what git has listed, by repository, commit and names, since starting git for every command is slow. */
const listings = new RecentMap<string, Buffer>(16);

interface CommittedFile {
  name: string;
  content: Buffer;
  /** Git would call a copy of it changed: the copy is not executable, or has other line ends than the commit. */
  copyLooksChanged: boolean;
}

/** Returns those files that are the same as in HEAD. `names` start at the repository's top. */
export async function unchangedFiles(
  top: string,
  names: string[],
  signal: AbortSignal,
): Promise<CommittedFile[]> {
  if (names.length === 0) return [];
  return treeEntries(await listHead(top, names, signal)).flatMap(({ mode, id, path: name }) => {
    const content = mode.startsWith("100") && readRegular(join(top, name), MAX_FILE_BYTES);
    if (!content) return [];
    if (hasId(content, id)) return { name, content, copyLooksChanged: mode === "100755" };
    // A checkout may have turned the line ends into CRLF.
    const withLf = Buffer.from(content.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
    return hasId(withLf, id) ? { name, content, copyLooksChanged: true } : [];
  });
}

async function listHead(top: string, names: string[], signal: AbortSignal): Promise<Buffer> {
  const commit = headCommit(top);
  const args = ["ls-tree", "-z", commit ?? "HEAD", ...names.map((name) => `:(literal)${name}`)];
  const key = [top, ...args].join("\0");
  const listing = listings.get(key) ?? (await unlessGitFails(git(args, { cwd: top, signal })));
  if (commit && listing) listings.set(key, listing);
  // With no commit, or no git, no file counts as unchanged.
  return listing ?? Buffer.alloc(0);
}

/** Reads the id of HEAD's commit without starting git. It returns undefined in a worktree, or for a packed branch. */
function headCommit(top: string): string | undefined {
  const read = (name: string) =>
    readRegular(join(top, ".git", name))
      ?.toString()
      .trim() ?? "";
  const head = read("HEAD");
  const id = head.startsWith("ref: ") ? read(head.slice("ref: ".length)) : head;
  return /^[\da-f]{40,64}$/.test(id) ? id : undefined;
}

function hasId(bytes: Buffer, id: string): boolean {
  const hash = createHash(id.length === SHA1_LENGTH ? "sha1" : "sha256");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
}
