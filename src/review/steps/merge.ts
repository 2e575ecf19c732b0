import { idOf } from "../diff/place.js";
import { type Finding, type Review, SEVERITIES, type Severity, type Verdict } from "../types.js";

const NEARBY_LINES = 3;

/** Negative when `a` is the more severe. */
export function compareSeverity(a: Severity, b: Severity): number {
  return SEVERITIES.indexOf(a) - SEVERITIES.indexOf(b);
}

function mostSevereFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted(
    (a, b) =>
      compareSeverity(a.severity, b.severity) ||
      a.path.localeCompare(b.path, "en") ||
      (a.line ?? 0) - (b.line ?? 0),
  );
}

/** Two findings are one if they sit on the same line, or if two roles say much the same close by. */
export function isSameDefect(a: Finding, b: Finding): boolean {
  if (a.path !== b.path) return false;
  if (a.line === null || b.line === null) return a.id === b.id;
  const isClose = Math.abs(a.line - b.line) <= NEARBY_LINES;
  return a.line === b.line || (isClose && a.agent !== b.agent && saysTheSame(a, b));
}

/** The more severe one speaks. If the other makes a different point, that is added to the body. */
function combine(a: Finding, b: Finding): Finding {
  const [first, second] = compareSeverity(a.severity, b.severity) <= 0 ? [a, b] : [b, a];
  if (saysTheSame(first, second)) return first;
  return { ...first, body: `${first.body}\n\nAlso here (${second.agent}): ${second.title}\n${second.body}` };
}

export function mergeFindings(findings: readonly Finding[]): Finding[] {
  const byPath = new Map<string, Finding[]>();
  for (const finding of findings) {
    const kept = byPath.get(finding.path) ?? [];
    const twin = kept.find((other) => isSameDefect(other, finding));
    const others = kept.filter((other) => other !== twin);
    byPath.set(finding.path, [...others, twin ? combine(twin, finding) : finding]);
  }
  return [...byPath.values()].flat();
}

/** The final lists. An earlier finding that is still open keeps its id, which nothing else may have. */
export function settle(earlier: Verdict[], fresh: Verdict[]): Pick<Review, "findings" | "refuted" | "fixed"> {
  const those = (verdicts: Verdict[], refuted: boolean) =>
    verdicts.filter((verdict) => verdict.refuted === refuted).map(({ finding }) => finding);
  const open = new Map(those(earlier, false).map((finding) => [finding.id, finding]));
  const stillOpen = [...open.values()];
  for (const finding of mergeFindings(those(fresh, false))) {
    const twin = stillOpen.find((other) => isSameDefect(other, finding));
    let id = twin?.id ?? finding.id;
    // A copy of an open finding's line, put above it, takes over its place in the count.
    while (!twin && open.has(id)) id = idOf(id);
    open.set(id, { ...(twin ? combine(twin, finding) : finding), id });
  }
  return {
    findings: mostSevereFirst([...open.values()]),
    refuted: mostSevereFirst(those(fresh, true)),
    fixed: mostSevereFirst(those(earlier, true).filter(({ id }) => !open.has(id))),
  };
}

/** Whether the titles share at least half of their words. */
function saysTheSame(a: Finding, b: Finding): boolean {
  const wordsOf = ({ title }: Finding) => title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  const [ours, theirs] = [new Set(wordsOf(a)), new Set(wordsOf(b))];
  const all = new Set([...ours, ...theirs]).size;
  return ours.size + theirs.size - all >= all / 2;
}
