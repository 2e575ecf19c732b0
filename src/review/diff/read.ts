import { fieldsOf, type RawChange, rawChanges } from "../../git/output.js";
import type { Git } from "../../git/run.js";
import { splitByFile } from "../../sdk/checkout/patch.js";

export interface ChangedFile extends RawChange {
  /** Git shows no lines for a binary file, and we keep none of an oversized diff. */
  content: "text" | "binary" | "oversized";
  hunks: Hunk[];
}

export type Hunk = DiffLine[];

export interface DiffLine {
  sign: "+" | "-" | " ";
  text: string;
  /** In the new and the old version. A line that one of them lacks has the number of the next. */
  number: number;
  oldNumber: number;
}

export const MAX_DIFF_MIB = 4;

/** Every file that differs between two commits, in hunks as GitHub shows them. */
export async function readDiff(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const diff = (...format: string[]) => git(["diff-tree", "-r", "--find-renames", ...format, from, to]);
  // Names come from the raw form, in which git does not quote them.
  const [raw, patch] = await Promise.all([diff("--raw", "-z"), diff("--patch", "--unified=3")]);
  const sections = splitByFile(patch);
  let next = 0;
  const take = () => sections[next++] ?? Buffer.alloc(0);
  return rawChanges(fieldsOf(raw)).map((change) => {
    // A file that became a link, or the reverse, is shown as removed and then added.
    const own = change.status === "T" ? Buffer.concat([take(), take()]) : take();
    return { ...change, ...readContent(own) };
  });
}

function readContent(section: Buffer): Pick<ChangedFile, "content" | "hunks"> {
  if (section.includes("\nBinary files ")) return { content: "binary", hunks: [] };
  if (section.length > MAX_DIFF_MIB * 2 ** 20) return { content: "oversized", hunks: [] };
  return { content: "text", hunks: section.toString().split("\n@@ ").slice(1).map(readHunk) };
}

function readHunk(source: string): Hunk {
  const [header = "", ...rows] = source.split("\n");
  let oldNumber = Number(/-(\d+)/.exec(header)?.[1]);
  let number = Number(/\+(\d+)/.exec(header)?.[1]);
  const hunk: Hunk = [];
  for (const row of rows) {
    const sign = row[0];
    if (sign === "\\") continue;
    if (sign !== "+" && sign !== "-" && sign !== " ") break;
    hunk.push({ sign, text: row.slice(1, row.endsWith("\r") ? -1 : undefined), number, oldNumber });
    if (sign !== "-") number++;
    if (sign !== "+") oldNumber++;
  }
  return hunk;
}

/** The hunk that shows this line of the new version. */
export function hunkAt(file: ChangedFile | undefined, line: number): Hunk | undefined {
  return file?.hunks.find((hunk) => hunk.some(({ sign, number }) => sign !== "-" && number === line));
}

/** Where a line of the old version has moved to, or where it was removed. */
export function followLine(file: ChangedFile, line: number): number {
  const known = file.hunks.flat().findLast(({ sign, oldNumber }) => sign !== "+" && oldNumber <= line);
  return known ? line + known.number - known.oldNumber : line;
}
