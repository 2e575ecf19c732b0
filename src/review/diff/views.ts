// Decides what a model reads of each file, where git's hunks are too little, too much or missing.
import { type BlobRequest, readBlobs } from "../../git/blobs.js";
import type { Git } from "../../git/run.js";
import { hasBinaryName, isNotebook, isSource, isTest } from "./file-kinds.js";
import { withWholeFunctions } from "./functions.js";
import { type ChangedFile, type Hunk, MAX_DIFF_BYTES } from "./read.js";
import { BINARY_PROBE, isMostlyText, textOf } from "./text.js";

type Comparers = typeof import("./compare.js");

const MAX_SOURCE_BYTES = 2 ** 20;
const MAX_NOTEBOOK_BYTES = 64 * 2 ** 20;
const CONTEXT_LINES = 3;
const GIT_CRYPT = "\0GITCRYPT\0";

/** Sets `view` on the files that need one, with one git process for them all. */
export async function addViews(git: Git, files: readonly ChangedFile[]): Promise<void> {
  const requests: BlobRequest[] = [];
  const readBoth = (file: ChangedFile, most: number, take: (before: Buffer, after: Buffer) => void) => {
    const maxBytes = file.size <= most ? most : BINARY_PROBE;
    const versions: Buffer[] = [];
    requests.push(
      { id: file.oldId, maxBytes, take: (bytes) => versions.push(bytes) },
      { id: file.id, maxBytes, take: (bytes) => take(versions.pop() ?? Buffer.alloc(0), bytes) },
    );
  };
  for (const file of files) {
    if (isNotebook(file.path) && file.size <= MAX_NOTEBOOK_BYTES) {
      const compare = await import("./compare.js");
      readBoth(file, MAX_NOTEBOOK_BYTES, (before, after) => showCells(file, before, after, compare));
    } else if (isNotebook(file.path)) {
      file.content = "oversized";
    } else if (file.content === "binary" && !hasBinaryName(file.path)) {
      const compare = await import("./compare.js");
      readBoth(file, MAX_DIFF_BYTES, (before, after) => showIfText(file, before, after, compare));
    } else if (canWiden(file)) {
      requests.push({ id: file.id, maxBytes: MAX_SOURCE_BYTES, take: (bytes) => widen(file, bytes) });
    }
  }
  await readBlobs(git, requests);
}

function canWiden({ path, status, hunks, size }: ChangedFile): boolean {
  const isEdited = /[MR]/.test(status) && hunks.some((hunk) => hunk.some(({ sign }) => sign === " "));
  return isEdited && size <= MAX_SOURCE_BYTES && isSource(path) && !isTest(path);
}

function widen(file: ChangedFile, bytes: Buffer): void {
  Object.assign(file, withWholeFunctions(file.hunks, textOf(bytes).replace(/\n$/, "").split("\n")));
}

/** Git calls a file binary for one NUL, which must not take source code out of a review. */
function showIfText(file: ChangedFile, before: Buffer, after: Buffer, { compareTexts }: Comparers): void {
  const latest = file.status === "D" ? before : after;
  const start = latest.toString("latin1", 0, GIT_CRYPT.length);
  const holdsNothing = file.status === "A" && file.size === after.length && after.every((byte) => byte === 0);
  if (start === GIT_CRYPT || holdsNothing) return;
  if (!isMostlyText(latest)) {
    if (file.status !== "D" && (isSource(file.path) || start.startsWith("#!"))) file.content = "garbled";
  } else if (file.size > MAX_DIFF_BYTES) {
    file.content = "oversized";
  } else {
    file.content = "text";
    file.view = compareTexts(isMostlyText(before) ? textOf(before) : "", textOf(after));
    file.remark = `${encodingOf(after)}${before.length > 0 ? `, and before it was ${encodingOf(before)}` : ""}`;
  }
}

function encodingOf(bytes: Buffer): string {
  if (/^(fffe|feff)/.test(bytes.toString("hex", 0, 2))) return "UTF-16";
  return bytes.includes(0) ? "text with a NUL" : "plain text";
}

function showCells(file: ChangedFile, before: Buffer, after: Buffer, compare: Comparers): void {
  const cells = compare.compareNotebooks(textOf(before), textOf(after));
  if (!cells && file.size > MAX_DIFF_BYTES) file.content = "oversized";
  else file.view = cells ?? compare.compareTexts(textOf(before), textOf(after));
  file.hunks = file.view?.map(nearChanges) ?? [];
  file.remark = cells
    ? "a notebook's cells, without outputs and metadata"
    : "not a notebook that can be read";
}

/** Lines that are neighbours among the cells can lie far apart in the file, and so outside a forge's hunk. */
function nearChanges(hunk: Hunk): Hunk {
  return hunk.filter(({ number }, index) =>
    hunk
      .slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1)
      .some((other) => other.sign !== " " && Math.abs(other.number - number) <= CONTEXT_LINES),
  );
}
