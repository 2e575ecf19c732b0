import { realpath, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { stringify } from "yaml";
import { hasCode } from "../../../util/errors.js";
import { note } from "../../output/progress.js";
import { oneLine } from "../../output/terminal.js";
import type { Line } from "./blame.js";
import type { MinedCase } from "./miner.js";

/** Writes each case to its file. One that exists may have been corrected by its owner, so it stays. */
export async function saveCases(
  cases: ReadonlyMap<string, MinedCase>,
  { out, top, setup }: { out: string; top: string; setup?: string },
): Promise<void> {
  const repository = relative(await realpath(out), top) || ".";
  for (const [name, { commit, reverse, defects }] of cases) {
    const content = { repository, commit, reverse, setup, defects: defects.map(toDefect) };
    const file = join(out, `${name}.yaml`);
    await writeFile(file, stringify(content, { lineWidth: 0 }), { flag: "wx" }).catch((error) => {
      if (!hasCode(error, "EEXIST")) throw error;
      note(`${oneLine(file)} exists, and was left as it is.`, "yellow");
    });
  }
}

function toDefect({ fix, lines }: MinedCase["defects"][number]) {
  const [first, ...also] = toRanges(lines);
  return { description: oneLine(fix.subject, 200), fix: fix.id, ...first, ...(also.length > 0 && { also }) };
}

function toRanges(lines: readonly Line[]) {
  const ranges: { path: string; first: number; last: number }[] = [];
  for (const { path, number } of lines) {
    const open = ranges.at(-1);
    if (open?.path === path && number >= open.last && number <= open.last + 1) open.last = number;
    else ranges.push({ path, first: number, last: number });
  }
  return ranges.map(({ path, first, last }) => ({ path, lines: first < last ? `${first}-${last}` : first }));
}
