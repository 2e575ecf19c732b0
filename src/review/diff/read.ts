// Reads git's diff of two commits as files, hunks and numbered lines.
import { blobSizes } from "../../git/blobs.js";
import { lineOf, type RawChange, rawChanges } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { awaitAll } from "../../util/await-all.js";
import { textOf } from "./text.js";

export interface ChangedFile extends RawChange {
  /** Only "text" can be shown. "media" is skipped, and each of the others makes a review partial. */
  content:
    | "text"
    | "media"
    | "binary"
    | "garbled"
    | "minified"
    | "pointer"
    | "protected"
    | "oversized"
    | "unread";
  /** The larger of its two versions, in bytes. */
  size: number;
  /** These are the hunks that a forge shows, so a comment can sit on their lines. */
  hunks: Hunk[];
  /** What a model reads, if that is not `hunks`. */
  view?: Hunk[];
  /** The first line of each function that the change lies in. */
  signatures?: string[];
  /** Tells the model how `view` differs from the file. */
  remark?: string;
}

export type Hunk = DiffLine[];

export interface DiffLine {
  sign: "+" | "-" | " ";
  text: string;
  /** In the new and the old version. A line that one of them lacks has the number of the next. */
  number: number;
  oldNumber: number;
  /** How the line ends, if not with LF. */
  end?: "crlf" | "none";
}

export const MAX_DIFF_MIB = 4;
export const MAX_DIFF_BYTES = MAX_DIFF_MIB * 2 ** 20;
/** No review has room for more diff than this, so no more is kept in memory. */
export const MAX_TOTAL_MIB = 5;

/** Without the last option, `ignore = all` in a `.gitmodules` would hide a submodule's change. */
const DIFF = ["diff-tree", "-r", "--ignore-submodules=none"];
const FILE_START = "\ndiff --git ";

/** Lists every file that differs between two commits. None has hunks yet. */
export async function listChanges(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  // Names come from the raw form, in which git does not quote them.
  const changes = rawChanges(await git([...DIFF, "--find-renames", "--raw", "-z", from, to]));
  const ids = changes.flatMap(({ oldId, id }) => [oldId, id]);
  const sizes = await blobSizes(git, ids);
  return changes.map((change) => {
    const [before = 0, after = 0] = [sizes.get(change.oldId), sizes.get(change.id)];
    // Such a diff is sure to be too large. Git is not asked for it, since it would load the file whole.
    const content = Math.abs(after - before) > MAX_DIFF_BYTES ? "binary" : "text";
    return { ...change, content, size: Math.max(before, after), hunks: [] };
  });
}

/** Gives these files their hunks. `contentOf` judges a file by its lines, which are kept only if it is "text". */
export async function addHunks(
  git: Git,
  wanted: readonly ChangedFile[],
  contentOf = (file: ChangedFile) => file.content,
): Promise<void> {
  const files = wanted.filter(({ content }) => content === "text");
  const trees = await awaitAll([numberedTree(git, files, "before"), numberedTree(git, files, "after")]);
  let room = MAX_TOTAL_MIB * 2 ** 20;
  const sections = sectionReader((section) => {
    const file = files[Number(/\d+/.exec(section.toString("latin1", 0, 40)))];
    if (!file) return;
    if (section.length > MAX_DIFF_BYTES) file.content = "oversized";
    else if (section.includes("\nBinary files ")) file.content = "binary";
    if (file.content !== "text") return;
    // A file that became a link, or the reverse, has two sections: it is removed and then added.
    const hunks = file.hunks.concat(textOf(section).split("\n@@ ").slice(1).map(readHunk));
    file.content = contentOf({ ...file, hunks });
    if (file.content !== "text") return;
    if (section.length > room) file.content = "unread";
    else [file.hunks, room] = [hunks, room - section.length];
  });
  await git([...DIFF, "--patch", "--unified=3", ...trees], { onOutput: sections.write });
  sections.end();
}

/**
 * Writes a tree with one version of each file, named by its index in `files`. So git compares these files and no
 * others, and the header of each one's diff says which it is, however odd its real name.
 */
function numberedTree(git: Git, files: readonly ChangedFile[], version: "before" | "after") {
  const entries = files.map((file, index) => {
    const [mode, id] = version === "before" ? [file.oldMode, file.oldId] : [file.mode, file.id];
    const type = mode === "160000" ? "commit" : "blob";
    return mode === "000000" ? "" : `${mode} ${type} ${id}\t${String(index).padStart(9, "0")}\n`;
  });
  return lineOf(git(["mktree", "--missing"], { input: entries.join("") }));
}

/** Cuts a patch into a section for each file as it arrives. A section stops growing once it is over `MAX_DIFF_BYTES`. */
function sectionReader(take: (section: Buffer) => void) {
  let [pieces, size]: [Buffer[], number] = [[], 0];
  let held: Buffer = Buffer.alloc(0);
  const add = (piece: Buffer) => {
    if (size <= MAX_DIFF_BYTES) pieces.push(piece);
    size += piece.length;
  };
  const finish = (piece: Buffer) => {
    add(piece);
    if (size > 0) take(Buffer.concat(pieces));
    [pieces, size] = [[], 0];
  };
  return {
    write(chunk: Buffer) {
      let rest = Buffer.concat([held, chunk]);
      // No line of content looks like a header, since each begins with a sign or a space.
      for (let end = rest.indexOf(FILE_START); end >= 0; end = rest.indexOf(FILE_START)) {
        finish(rest.subarray(0, end + 1));
        rest = rest.subarray(end + 1);
      }
      // The next header may begin in this chunk and end in the next.
      add(rest.subarray(0, -FILE_START.length));
      held = rest.subarray(-FILE_START.length);
    },
    end: () => finish(held),
  };
}

function readHunk(source: string): Hunk {
  const [header = "", ...rows] = source.split("\n");
  return hunkOf(rows, Number(/-(\d+)/.exec(header)?.[1]), Number(/\+(\d+)/.exec(header)?.[1]));
}

/** Numbers the rows of a unified diff. */
export function hunkOf(rows: readonly string[], oldStart: number, start: number): Hunk {
  let [oldNumber, number] = [oldStart, start];
  const hunk: Hunk = [];
  for (const row of rows) {
    const [sign, last] = [row[0], hunk.at(-1)];
    // With no line feed after it, a carriage return is part of the text.
    if (sign === "\\" && last) Object.assign(last, { text: last.text + (last.end ? "\r" : ""), end: "none" });
    if (sign !== "+" && sign !== "-" && sign !== " ") continue;
    hunk.push({ sign, number, oldNumber, ...withoutEnd(row.slice(1)) });
    if (sign !== "-") number++;
    if (sign !== "+") oldNumber++;
  }
  return hunk;
}

export function withoutEnd(text: string): Pick<DiffLine, "text" | "end"> {
  return text.endsWith("\r") ? { text: text.slice(0, -1), end: "crlf" } : { text };
}

/** The hunk that shows this line of the new version. */
export function hunkAt(hunks: readonly Hunk[] | undefined, line: number): Hunk | undefined {
  return hunks?.find((hunk) => hunk.some(({ sign, number }) => sign !== "-" && number === line));
}

/** Groups the added and removed lines into runs that no unchanged line interrupts. */
export const changedRuns = (lines: readonly DiffLine[]) => runsOf(lines, ({ sign }) => sign !== " ");

/** Groups the wanted lines into runs that no other line interrupts. */
export function runsOf(lines: readonly DiffLine[], isWanted: (line: DiffLine) => boolean): DiffLine[][] {
  const runs: DiffLine[][] = [[]];
  for (const line of lines) {
    if (!isWanted(line)) runs.push([]);
    else runs.at(-1)?.push(line);
  }
  return runs.filter((run) => run.length > 0);
}

export const viewOf = (file: ChangedFile) => file.view ?? file.hunks;

export const changedLines = (file: ChangedFile) =>
  viewOf(file).flatMap((hunk) => hunk.filter(({ sign }) => sign !== " "));

/** Where a line of the old version has moved to, or where it was removed. */
export function followLine(file: ChangedFile, line: number): number {
  const known = file.hunks.flat().findLast(({ sign, oldNumber }) => sign !== "+" && oldNumber <= line);
  return known ? line + known.number - known.oldNumber : line;
}
