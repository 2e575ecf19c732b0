import { truncateMiddle } from "../../core/text.js";
import { showPath } from "./page.js";

/** The shortest diff costs the square of its length to find, so the search for it is bounded. */
const SEARCH = { context: 3, maxEditLength: 1000, timeout: 1000 };
const MAX_DIFF_BYTES = 1024 * 1024;

/** `before` is absent for a new file. */
export async function unifiedDiff(path: string, before: string | undefined, after: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const shortest = structuredPatch("", "", before ?? "", after, "", "", SEARCH);
  const hunks = shortest?.hunks ?? [wholeFile(before ?? "", after)];
  const lines = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => {
    return [`@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@`].concat(lines);
  });
  const oldName = before === undefined ? "/dev/null" : showPath(`a/${path}`);
  return truncateMiddle(
    `--- ${oldName}\n+++ ${showPath(`b/${path}`)}\n${lines.join("\n")}\n`,
    MAX_DIFF_BYTES,
  );
}

function wholeFile(before: string, after: string) {
  const [removed, added] = [linesOf(before), linesOf(after)];
  const lines = [marked("-", removed), marked("+", added)].flat();
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines };
}

/** Each with its line break. */
const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

const marked = (mark: string, lines: string[]) =>
  lines.map(
    (line) => mark + (line.endsWith("\n") ? line.slice(0, -1) : `${line}\n\\ No newline at end of file`),
  );

/** An empty range names the line before it. */
const range = (start: number, count: number) => `${count === 0 ? start - 1 : start},${count}`;
