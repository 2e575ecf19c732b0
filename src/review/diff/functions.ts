// Widens hunks to whole functions. Indentation finds them in any language, where git has no rule for JavaScript.
import { type DiffLine, type Hunk, withoutEnd } from "./read.js";

const MAX_LINES = 150;
/** How far from a change the start or the end of its function is looked for. */
const REACH = 600;

/** Blank lines, comments and preprocessor lines say nothing of depth. */
const NO_CODE = /^\s*($|#|\/\/|\/\*|\*[\s/]|\*$)/;
const CONTINUATION = /^\s*([)\]{}]|where\b)/;
const CLOSING = /^\s*([)\]}]|end\b)/;
const OPENING = /[{(:[]\s*$|=>\s*$|^\s*[{)]|^\s*where\b/;
const FUNCTION = /\b(def|defp|function|func|fn|fun|sub)\b|=>|\w\s*(<.*>)?\(/;
const NO_FUNCTION =
  /^\s*((if|elif|else|for|foreach|while|switch|match|case|catch|except|with|return)\b|([\w@]+\s+)*(class|struct|impl|trait|interface|namespace|module|object)\s+[\w<])/;

type Range = [first: number, last: number];

/** `lines` are those of the new version. Also returns the first line of each function. */
export function withWholeFunctions(hunks: readonly Hunk[], lines: readonly string[]) {
  const depths = lines.map((line) => (NO_CODE.test(line) ? Number.NaN : line.search(/\S/)));
  const signatures = new Set<string>();
  const view: Hunk[] = [];
  const context = (first: number, last: number, shift: number): DiffLine[] =>
    lines.slice(first - 1, Math.max(0, last)).map((text, index) => ({
      sign: " ",
      ...withoutEnd(text),
      number: first + index,
      oldNumber: first + index + shift,
    }));

  let shownTo = 0;
  for (const [index, hunk] of hunks.entries()) {
    const [top, bottom] = [hunk[0], hunk.at(-1)];
    if (!top || !bottom) continue;
    const end = bottom.number - (bottom.sign === "-" ? 1 : 0);
    let [first, last] = [top.number, end];
    const changed = hunk.filter(({ sign }) => sign !== " ");
    for (const line of new Set([changed[0], changed.at(-1)])) {
      const around = line && functionAround(line, lines, depths);
      if (!around) continue;
      signatures.add(lines[around[0] - 1] ?? "");
      const [from, to] = capped(around, line.number);
      [first, last] = [Math.min(first, from), Math.max(last, to)];
    }
    first = Math.max(first, shownTo + 1);
    last = Math.min(last, (hunks[index + 1]?.[0]?.number ?? Number.POSITIVE_INFINITY) - 1);
    const widened = [
      ...context(first, top.number - 1, top.oldNumber - top.number),
      ...hunk,
      ...context(end + 1, last, bottom.oldNumber - bottom.number),
    ];
    if (index > 0 && first === shownTo + 1) for (const line of widened) view.at(-1)?.push(line);
    else view.push(widened);
    shownTo = last;
  }
  return { view, signatures: [...signatures] };
}

const fits = ([first, last]: Range) => last - first < MAX_LINES;

function capped([first, last]: Range, line: number): Range {
  const from = Math.max(first, Math.min(line - MAX_LINES / 2, last - MAX_LINES + 1));
  return [from, Math.min(last, from + MAX_LINES - 1)];
}

/** Returns the outermost function that can be shown whole, or else the innermost. */
function functionAround(changed: DiffLine, lines: readonly string[], depths: number[]): Range | undefined {
  const found: Range[] = [];
  // A removed line is not among `lines`, so the search starts above its place, at its own depth.
  const isRemoved = changed.sign === "-";
  const start = changed.number - (isRemoved ? 2 : 1);
  let limit = isRemoved && changed.text.trim() ? changed.text.search(/\S/) : Number.POSITIVE_INFINITY;
  for (let index = start; index >= Math.max(0, start - REACH) && limit > 0; index--) {
    const [text, depth = Number.NaN] = [lines[index]?.slice(0, 300) ?? "", depths[index]];
    if (!(depth < limit)) continue;
    const continues = CONTINUATION.test(text);
    limit = continues ? depth + 1 : depth;
    if (continues || !FUNCTION.test(text) || NO_FUNCTION.test(text)) continue;
    const last = blockEnd(index, lines, depths);
    if (last > index && last >= start) found.push([index + 1, last + 1]);
  }
  return found.findLast(fits) ?? found[0];
}

function blockEnd(start: number, lines: readonly string[], depths: number[]): number {
  let last = start;
  for (let index = start + 1; index < Math.min(lines.length, start + 2 * REACH); index++) {
    const [text, depth = Number.NaN] = [lines[index]?.slice(0, 300) ?? "", depths[index]];
    if (Number.isNaN(depth)) continue;
    const isInside = depth > (depths[start] ?? 0) || (CONTINUATION.test(text) && OPENING.test(text));
    if (!isInside) return CLOSING.test(text) && depth === depths[start] ? index : last;
    last = index;
  }
  return last;
}
