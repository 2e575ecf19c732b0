import { truncateMiddle } from "../../../util/text.js";
import { showPath } from "./page.js";

const CONTEXT = 3;
/** The shortest diff costs the square of its length to find, so the search for it is bounded. */
const SEARCH = { context: CONTEXT, maxEditLength: 1000, timeout: 1000 };
const MAX_DIFF_BYTES = 1024 * 1024;

/** `before` is absent for a new file. */
export async function unifiedDiff(path: string, before: string | undefined, after: string): Promise<string> {
  const { structuredPatch } = await import("diff");
  const { skipped, lead, removed, added, trail } = changedPart(linesOf(before ?? ""), linesOf(after));
  const [oldPart, newPart] = [lead.concat(removed, trail), lead.concat(added, trail)];
  const hunks = structuredPatch("", "", oldPart.join(""), newPart.join(""), "", "", SEARCH)?.hunks ?? [
    {
      oldStart: 1,
      oldLines: oldPart.length,
      newStart: 1,
      newLines: newPart.length,
      lines: marked(" ", lead).concat(marked("-", removed), marked("+", added), marked(" ", trail)),
    },
  ];
  const body = hunks.map(({ oldStart, oldLines, newStart, newLines, lines }) => {
    const ranges = `-${range(skipped + oldStart, oldLines)} +${range(skipped + newStart, newLines)}`;
    return `@@ ${ranges} @@\n${lines.join("\n")}\n`;
  });
  const oldName = before === undefined ? "/dev/null" : showPath(`a/${path}`);
  return truncateMiddle(`--- ${oldName}\n+++ ${showPath(`b/${path}`)}\n${body.join("")}`, MAX_DIFF_BYTES);
}

/** From the first line that differs to the last, with the context around them. */
function changedPart(before: string[], after: string[]) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [skipped, end] = [Math.max(0, head - CONTEXT), before.length - tail];
  return {
    skipped,
    lead: before.slice(skipped, head),
    removed: before.slice(head, end),
    added: after.slice(head, after.length - tail),
    trail: before.slice(end, end + CONTEXT),
  };
}

/** Each with its line break. */
function linesOf(text: string): string[] {
  return text.match(/[^\n]+\n?|\n/g) ?? [];
}

function marked(mark: string, lines: string[]): string[] {
  const unended = "\n\\ No newline at end of file";
  return lines.map((line) => mark + (line.endsWith("\n") ? line.slice(0, -1) : line + unended));
}

/** An empty range names the line before it. */
function range(start: number, count: number): string {
  return `${count === 0 ? start - 1 : start},${count}`;
}
