import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { fieldsOf } from "../../git/output.js";
import { git } from "../../git/run.js";
import { isOutOfDescriptors } from "../../util/errors.js";
import { attempt } from "../../util/paths.js";
import { openChecked } from "../workspace/open.js";

const MAX_FILE_BYTES = 1024 * 1024;
const SHA1_LENGTH = 40;

/** Returns those `paths` that are the same as in HEAD, with their bytes. The sandbox need not hide them. */
export async function unchangedFiles(top: string, paths: string[], signal: AbortSignal) {
  const unchanged = new Map<string, Buffer>();
  if (paths.length === 0) return unchanged;
  const names = paths.map((path) => `:(literal)${relative(top, path)}`);
  const listing = git(["ls-tree", "-z", "HEAD", ...names], { cwd: top, signal, noWait: true });
  const entries = await listing.then(fieldsOf, (error) => {
    signal.throwIfAborted();
    // The whole command is then tried again, so that the wait takes none of its time.
    if (isOutOfDescriptors(error.cause)) throw error.cause;
    // With no commit, or no git, no file counts as unchanged.
    return [];
  });
  for (const entry of entries) {
    const [, id = "", name = ""] = /^100\d+ blob (\w+)\t(.+)$/s.exec(entry) ?? [];
    using file = attempt(() => openChecked(join(top, name)));
    if (!file?.stats.isFile() || file.stats.size > MAX_FILE_BYTES) continue;
    const bytes = readFileSync(file.fd);
    // A checkout may have turned the line ends into CRLF.
    const withLf = Buffer.from(bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
    if (hasId(bytes, id) || hasId(withLf, id)) unchanged.set(join(top, name), bytes);
  }
  return unchanged;
}

function hasId(bytes: Buffer, id: string): boolean {
  const hash = createHash(id.length === SHA1_LENGTH ? "sha1" : "sha256");
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") === id;
}
