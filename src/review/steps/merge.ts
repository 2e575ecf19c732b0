import { once } from "../../util/once.js";
import { idOf } from "../diff/place.js";
import { type Finding, type Judged, SEVERITIES, type Severity } from "../types.js";

const NEARBY_LINES = 3;

/** Negative when `a` is the more severe. */
export function compareSeverity(a: Severity, b: Severity): number {
  return SEVERITIES.indexOf(a) - SEVERITIES.indexOf(b);
}

/** Negative when `a` comes first: the more severe, and among equals the proved. */
function compareStanding(a: Finding, b: Finding): number {
  return compareSeverity(a.severity, b.severity) || Number(!a.proof) - Number(!b.proof);
}

function mostSevereFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted(
    (a, b) => compareStanding(a, b) || a.path.localeCompare(b.path, "en") || (a.line ?? 0) - (b.line ?? 0),
  );
}

/** Two findings are one if they sit on the same line, or if two roles say much the same close by. */
export function isSameDefect(a: Finding, b: Finding): boolean {
  if (a.path !== b.path) return false;
  if (a.line === null || b.line === null) return a.id === b.id;
  const isClose = Math.abs(a.line - b.line) <= NEARBY_LINES;
  return a.line === b.line || (isClose && a.agent !== b.agent && saysTheSame(a, b));
}

const isRepeat = (a: Finding, b: Finding) => isSameDefect(a, b) && saysTheSame(a, b);

/** A script speaks for one point. Joined with another, its passing would close both. */
const canJoin = (a: Finding, b: Finding) => isRepeat(a, b) || (isSameDefect(a, b) && !a.proof && !b.proof);

/** Keeps the more severe one. If the other makes a different point, that is added to the body. */
function join(a: Finding, b: Finding): Finding {
  const [first, second] = compareStanding(a, b) <= 0 ? [a, b] : [b, a];
  if (saysTheSame(first, second))
    return second.proof && !first.proof ? { ...second, severity: first.severity } : first;
  const source = first.verified && !second.verified ? `${second.agent}, not checked` : second.agent;
  return { ...first, body: `${first.body}\n\nAlso here (${source}): ${second.title}\n${second.body}` };
}

function merge(findings: readonly Finding[], belongTogether: typeof canJoin): Finding[] {
  const byPath = new Map<string, Finding[]>();
  for (const finding of findings) {
    const kept = byPath.get(finding.path) ?? [];
    const twin = kept.find((other) => belongTogether(other, finding));
    const others = kept.filter((other) => other !== twin);
    byPath.set(finding.path, [...others, twin ? join(twin, finding) : finding]);
  }
  return [...byPath.values()].flat();
}

/** Different points on one line stay apart until each has had its own verdict. */
export const withoutRepeats = (findings: readonly Finding[]) => merge(findings, isRepeat);

/** Makes the review's final lists. An earlier finding that is still open keeps its id, which nothing else may have. */
export function settle(earlier: Judged[], fresh: Judged[]) {
  const those = (judged: Judged[], outcome: Judged["outcome"]) =>
    judged.filter((each) => each.outcome === outcome).map(({ finding }) => finding);
  const open = new Map(those(earlier, "open").map((finding) => [finding.id, finding]));
  const stillOpen = [...open.values()];
  for (const finding of merge(those(fresh, "open"), canJoin)) {
    const twin = stillOpen.find((other) => canJoin(other, finding));
    let id = twin?.id ?? finding.id;
    // Another point on an open finding's line has its id, and so does a copy of that line put above it.
    while (!twin && open.has(id)) id = idOf(id);
    open.set(id, { ...(twin ? join(open.get(id) ?? twin, finding) : finding), id });
  }
  return {
    findings: mostSevereFirst([...open.values()]),
    questions: mostSevereFirst(merge(those(fresh, "question"), canJoin)),
    refuted: mostSevereFirst(those(fresh, "refuted")),
    fixed: mostSevereFirst(those(earlier, "refuted").filter(({ id }) => !open.has(id))),
  };
}

/** In these scripts one character says about as much as a word. */
const DENSE_CHARACTER = /[\p{sc=Han}\p{sc=Hangul}]/gu;
const segmenter = once(() => new Intl.Segmenter("en", { granularity: "word" }));

/** Japanese and Thai, among others, put no spaces between words. */
function wordsOf({ title }: Finding): string[] {
  const spaced = title.normalize("NFKC").toLowerCase().replace(DENSE_CHARACTER, " $& ");
  return (spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).flatMap((run) =>
    /^(\w+|.)$/u.test(run) ? run : Array.from(segmenter().segment(run), ({ segment }) => segment),
  );
}

/** Whether the titles share at least half of their words. */
function saysTheSame(a: Finding, b: Finding): boolean {
  const [ours, theirs] = [new Set(wordsOf(a)), new Set(wordsOf(b))];
  const all = new Set([...ours, ...theirs]).size;
  return ours.size + theirs.size - all >= all / 2;
}
