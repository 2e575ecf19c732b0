import { headOf } from "../../../util/text.js";

const MAX_SHOWN_BYTES = 16 * 1024;
const MAX_ANCHORS = 5;
/** A shorter line, such as a closing bracket, says too little about the place. */
const MIN_ANCHOR_LENGTH = 8;

/** Removes what models get wrong when they copy: spacing, invisible characters, and the style of quotes and dashes. */
function fold(line: string): string {
  return line
    .normalize("NFKC")
    .replace(/[\s\p{Cf}]+/gu, "")
    .replace(/["`‘’‚“”„«»]/g, "'")
    .replace(/\p{Pd}/gu, "-");
}

/** Finds the whole lines that `wanted` was probably copied from. Both texts have LF line ends. */
export function nearestText(text: string, wanted: string): { line: number; text: string } | undefined {
  const lines = text.replace(/^\uFEFF/, "").split("\n");
  const folded = lines.map(fold);
  // A model may have copied the line numbers of read_file too.
  const parts = wanted
    .trimEnd()
    .split("\n")
    .map((line) => fold(line.replace(/^ *\d+\t/, "")));
  const range = wholeMatch(folded, parts.join("")) ?? aroundOneLine(folded, parts);
  if (!range) return undefined;
  const [first, last] = range;
  return { line: first + 1, text: headOf(lines.slice(first, last + 1).join("\n"), MAX_SHOWN_BYTES) };
}

type Range = [first: number, last: number];

function wholeMatch(lines: string[], wanted: string): Range | undefined {
  const start = wanted ? lines.join("").indexOf(wanted) : -1;
  if (start < 0) return undefined;
  const lineAt = (position: number) => {
    let end = 0;
    return lines.findIndex((line) => {
      end += line.length;
      return end > position;
    });
  };
  return [lineAt(start), lineAt(start + wanted.length - 1)];
}

/** When words differ too, the longest line that is still in the file marks the place. */
function aroundOneLine(lines: string[], parts: string[]): Range | undefined {
  const anchors = parts
    .filter((part) => part.length >= MIN_ANCHOR_LENGTH)
    .sort((a, b) => b.length - a.length);
  for (const anchor of anchors.slice(0, MAX_ANCHORS)) {
    const at = lines.indexOf(anchor);
    const first = at - parts.indexOf(anchor);
    if (at >= 0) return [Math.max(0, first), first + parts.length - 1];
  }
  return undefined;
}
