import { BYTES_PER_TOKEN, inputBudget } from "../../sdk/models/tokens.js";
import { headOf } from "../../util/text.js";
import { relatedGroups } from "./groups.js";
import { withoutPictures } from "./media.js";
import { type ChangedFile, type DiffLine, type Hunk, viewOf } from "./read.js";
import { MAX_LINE_BYTES, visible } from "./text.js";

/** A file's diff as a model reads it, or as much of it as fits one part. */
export interface Piece {
  file: ChangedFile;
  text: string;
}

export type Part = Piece[];

const MAX_PART_BYTES = 96 * 1024;
const USUAL_PART_BYTES = 64 * 1024;
const MIN_ROW_BYTES = 80;
/** A shorter hunk is easier to read again than to look up. */
const MIN_COPY_LENGTH = 400;
const MODE_WORDS: Record<string, string> = { 120000: ", symbolic link", 160000: ", submodule" };
const STATUS_WORDS: Record<string, string> = { A: "added", D: "deleted" };

/** A part takes a quarter of the context, which leaves room for the rest of the task and for what the role reads. */
export function partBytes(contextWindow: number): number {
  return Math.min(MAX_PART_BYTES, Math.floor((inputBudget(contextWindow) * BYTES_PER_TOKEN) / 4));
}

/**
 * Keeps a folder's files together, and a test with its source. A model reads a long part less
 * closely, so a long diff is spread evenly over up to `evenParts`.
 */
export function packParts(files: readonly ChangedFile[], bytes: number, evenParts = 1): Part[] {
  const sizeOf = (pieces: Piece[]) => pieces.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0);
  const units = relatedGroups(files).flatMap((group) => {
    const pieces = group.flatMap((file) => piecesOf(file, bytes));
    return sizeOf(pieces) <= bytes ? [pieces] : pieces.map((piece) => [piece]);
  });
  const total = sizeOf(units.flat());
  const enough = total / Math.min(evenParts, Math.ceil(total / USUAL_PART_BYTES));
  return fill(units, sizeOf, bytes, enough).map((part) => part.flat());
}

/** Joins the pieces. A hunk that another file has too, as a generated copy does, is spelt out only once. */
export function textOfPart(part: Part): string {
  const firstIn = new Map<string, { path: string; line?: string }>();
  const shortened = ({ file: { path }, text }: Piece) =>
    text.split(/^(?=@@\n)/m).map((block) => {
      if (!block.startsWith("@@") || block.length < MIN_COPY_LENGTH) return block;
      const [rows, line] = [block.replace(/\n *\d+ /g, "\n"), /\n *(\d+) /.exec(block)?.[1]];
      const first = firstIn.get(rows) ?? { path, line };
      firstIn.set(rows, first);
      if (first.path === path || !line) return block;
      return `@@ From line ${line}, the same as ${JSON.stringify(first.path)} above, from line ${first.line}.\n`;
    });
  return part.flatMap(shortened).join("");
}

/** A file is one piece, unless it is too large: then it is cut between hunks, or failing that between lines. */
export function piecesOf(file: ChangedFile, bytes: number): Piece[] {
  const { remark, areMixed } = lineEndsOf(viewOf(file));
  const heading = headingOf(file, remark);
  const room = bytes - Buffer.byteLength(heading);
  const blocks = viewOf(file).flatMap((hunk) => blocksOf(hunk, room, areMixed));
  const bodies = blocks.length > 0 ? fill(blocks, Buffer.byteLength, room) : [[]];
  return bodies.map((body) => ({ file, text: heading + body.join("") }));
}

/** Where the lines of a diff end differently, each CRLF is marked. */
function lineEndsOf(hunks: readonly Hunk[]): { remark?: string; areMixed: boolean } {
  const lines = hunks.flat();
  const endsOn = (signs: string) => {
    const ended = lines.filter(({ sign, end }) => signs.includes(sign) && end !== "none");
    return [...new Set(ended.map(({ end }) => (end ? "CRLF" : "LF")))].sort().join(" and ");
  };
  const [before, after, all] = [endsOn("- "), endsOn("+ "), endsOn("-+ ")];
  const areMixed = all.includes(" and ");
  if (before && after && before !== after)
    return { remark: `line ends changed from ${before} to ${after}`, areMixed };
  return { remark: all.includes("CRLF") ? `${all} line ends` : undefined, areMixed };
}

function blocksOf(hunk: Hunk, room: number, marksEnds: boolean): string[] {
  const start = "@@\n";
  const lines = hunk.flatMap((line) =>
    rowsOf(line, Math.min(MAX_LINE_BYTES, Math.floor(room / 2)), marksEnds),
  );
  return fill(lines, Buffer.byteLength, room - start.length).map((block) => start + block.join(""));
}

function headingOf({ path, oldPath, status, oldMode, mode, remark }: ChangedFile, lineEnds?: string): string {
  const what = status === "R" ? `renamed from ${JSON.stringify(oldPath)}` : STATUS_WORDS[status];
  const link = MODE_WORDS[mode] ?? "";
  const modes = oldMode === mode || status in STATUS_WORDS ? "" : `, mode ${oldMode} to ${mode}`;
  const remarks = [remark, lineEnds].map((text) => (text ? `, ${text}` : "")).join("");
  return `\n### ${JSON.stringify(path)} (${what ?? "modified"}${link}${modes}${remarks})\n`;
}

/** A long line that changed goes on in further rows, so that all of it is read. Any other is cut. */
function rowsOf({ sign, text, number, end }: DiffLine, bytes: number, marksEnd: boolean): string[] {
  const margin = `${String(sign === "-" ? "" : number).padStart(5)} ${sign} `;
  const rows: string[] = [];
  let rest = visible(sign === " " ? text.slice(0, bytes + 1) : withoutPictures(text));
  while (rest.length * 3 > bytes) {
    const head = headOf(rest, Math.max(bytes, MIN_ROW_BYTES));
    if (head.length === rest.length) break;
    if (sign === " ") return [`${margin}${head} [line cut: the file has the rest]\n`];
    rows.push(`${margin}${head} [line continues]\n`);
    rest = rest.slice(head.length);
  }
  const ending = end === "none" ? "\n      \\ No newline at end of file" : end && marksEnd ? "<CRLF>" : "";
  return [...rows, `${margin}${rest}${ending}\n`];
}

/** Cuts a list into runs of at most `most` in size. A run also ends once it has `enough`. */
function fill<T>(items: readonly T[], sizeOf: (item: T) => number, most: number, enough = most): T[][] {
  const runs: T[][] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const item of items) {
    const size = sizeOf(item);
    if (used + size > most || used >= enough) {
      runs.push([]);
      used = 0;
    }
    runs.at(-1)?.push(item);
    used += size;
  }
  return runs;
}
