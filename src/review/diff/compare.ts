// Makes the diff of a file for which git's own is of no use. Few changes need it, so it loads on first use.
import { structuredPatch } from "diff/lib/patch/create.js";
import { visit } from "jsonc-parser";
import { type Hunk, hunkOf } from "./read.js";

/** The search takes quadratic time. Past this many edits, all is shown as removed and added. */
const MAX_EDITS = 2000;

export function compareTexts(before: string, after: string): Hunk[] {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, maxEditLength: MAX_EDITS });
  if (patch) return patch.hunks.map(({ lines, oldStart, newStart }) => hunkOf(lines, oldStart, newStart));
  const rows = (sign: string, text: string) =>
    (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => sign + line.replace("\n", ""));
  return [hunkOf([...rows("-", before), ...rows("+", after)], 1, 1)];
}

/** Compares the cells alone. Each line has the number of the file's line that holds it. Broken JSON gives undefined. */
export function compareNotebooks(before: string, after: string): Hunk[] | undefined {
  const [old, now] = [cellLines(before), cellLines(after)];
  if (!old || !now) return undefined;
  const joined = (lines: CellLine[]) => lines.map(({ text }) => `${text}\n`).join("");
  const inFile = (lines: CellLine[], number: number) => (lines[number - 1] ?? lines.at(-1))?.number ?? 1;
  return compareTexts(joined(old), joined(now)).map((hunk) =>
    hunk.map((line) => ({
      ...line,
      number: inFile(now, line.number),
      oldNumber: inFile(old, line.oldNumber),
    })),
  );
}

type CellLine = { text: string; number: number };

function cellLines(json: string): CellLine[] | undefined {
  const lines: CellLine[] = [];
  let isBroken = false;
  visit(
    json.replace(/^\ufeff/, ""),
    {
      onLiteralValue(value, _offset, _length, line, _column, pathOf) {
        const [top, , key] = pathOf();
        // Notebooks before format 4 keep their cells elsewhere.
        if (top === "worksheets") isBroken = true;
        if (top !== "cells" || (key !== "source" && key !== "cell_type")) return;
        const source = key === "source" ? String(value).replace(/\n$/, "") : `[${value} cell]`;
        for (const text of source.split("\n")) lines.push({ text, number: line + 1 });
      },
      onError() {
        isBroken = true;
      },
    },
    { allowEmptyContent: true },
  );
  return isBroken ? undefined : lines;
}
