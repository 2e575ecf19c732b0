import { createHash } from "node:crypto";
import { posix } from "node:path";
import { headOf } from "../../util/text.js";
import type { OpenChange } from "../open.js";
import type { Claim } from "../steps/answers.js";
import type { Finding, Origin } from "../types.js";
import type { Change } from "./change.js";
import { isNotebook } from "./file-kinds.js";
import { changedLines, type DiffLine, hunkAt } from "./read.js";
import { usableSuggestion } from "./suggestion.js";
import { squeeze } from "./text.js";

const MAX_QUOTE_BYTES = 500;
const MAX_OTHER_PLACES = 5;
/** A shorter fragment could be part of any line. */
const MIN_FRAGMENT = 8;
const MARGIN = /^\s*(\d+ )?[+-]? /;

/** Models miscount, so the quote decides where a finding sits, and the number only between equals. */
export async function place(
  claim: Claim,
  agent: string,
  change: Change,
  removed: DiffLine[] = [],
): Promise<Finding> {
  const { severity, title, body } = claim;
  const path = posix.normalize(claim.path);
  const source = await change.linesOf(path);
  const lines = source.map(squeeze);
  const hunks = change.files.get(path)?.hunks;
  const matches = matchingLines(claim, lines, removed);
  // A removed line's twin outside the diff is less likely to be meant than the line that the diff shows.
  const likely = matches.some(({ isRemoved }) => isRemoved)
    ? matches.filter(({ isRemoved, number }) => isRemoved || hunkAt(hunks, number))
    : matches;
  const distanceOf = ({ number }: Candidate) => Math.abs(number - claim.line);
  const [match] = likely.sort((a, b) => distanceOf(a) - distanceOf(b));
  const common = { agent, path, severity, title, body, verified: false };
  if (!match) {
    const id = idOf(path, squeeze(claim.quote), 0, titleKey(title));
    return { id, ...common, line: null, inDiff: false, quote: quoteOf(claim.quote) };
  }
  const line = Math.min(match.number, lines.length);
  const text = lines[line - 1] ?? "";
  const occurrence = lines.slice(0, line).filter((other) => other === text).length;
  const hunk = hunkAt(hunks, line);
  const range = match.isRemoved ? undefined : certainRange(claim, line, lines);
  // A comment cannot span hunks. On its last line alone, it still sits in the diff.
  const start = range && (!hunk || hunkAt(hunks, range) === hunk) ? range : undefined;
  const suggestion = start
    ? usableSuggestion(claim.suggestion, { path, source, start, end: line })
    : undefined;
  return {
    id: idOf(path, text, occurrence, titleKey(title)),
    ...common,
    line,
    ...(start && start < line && { startLine: start }),
    inDiff: hunk !== undefined,
    quote: quoteOf(source[line - 1]),
    ...(suggestion !== undefined && { suggestion }),
  };
}

/** Places a new claim, and those of its other places whose quotes are found. */
export async function placeWithOthers(claim: Claim, agent: string, review: OpenChange): Promise<Finding> {
  const finding = await placeOrRedirect(claim, agent, review);
  const alsoAt: NonNullable<Finding["alsoAt"]> = [];
  for (const other of claim.also_at?.slice(0, MAX_OTHER_PLACES) ?? []) {
    const { path, line, quote } = await placeOrRedirect({ ...claim, ...other }, agent, review);
    const isNew = ![finding, ...alsoAt].some((known) => known.path === path && known.line === line);
    if (line !== null && isNew) alsoAt.push({ path, line, quote });
  }
  return alsoAt.length > 0 ? { ...finding, alsoAt } : finding;
}

/**
 * Places a new claim, which may quote a removed line. Models also shorten a path, put git's `b/` before it,
 * use a file's old name or compose its accents. One file that fits is meant.
 */
async function placeOrRedirect(claim: Claim, agent: string, review: OpenChange): Promise<Finding> {
  const { change } = review;
  const placeIn = (path: string) => {
    const file = change.files.get(path);
    const removed = file ? changedLines(file).filter(({ sign }) => sign === "-") : [];
    return place({ ...claim, path }, agent, change, removed);
  };
  const finding = await placeIn(posix.normalize(withinProject(review, claim.path)));
  if (isGrounded(finding, change)) return finding;

  const fold = (path: string) => path.normalize().replaceAll("\\", "/").toLowerCase();
  const given = fold(finding.path);
  const onlyFile = (fits: (name: string) => boolean) => {
    const [meant, other] = change.shown.filter(
      ({ path, oldPath }) => fits(fold(path)) || fits(fold(oldPath)),
    );
    return meant && !other ? [meant.path] : [];
  };
  const [same] = onlyFile((name) => name === given);
  if (same) return placeIn(same);
  const endsIn = (long: string, short: string) => `/${long}`.endsWith(`/${short}`);
  const spellings = ["NFC", "NFD"].map((form) => finding.path.normalize(form));
  for (const path of [...spellings, ...onlyFile((name) => endsIn(name, given) || endsIn(given, name))]) {
    const moved = await placeIn(path);
    if (moved.line !== null) return moved;
  }
  return finding;
}

/** Whether more than a model's word ties it to the code: its quote was found, or the change touches its file. */
export function isGrounded({ path, line }: Finding, change: Change): boolean {
  return line !== null || change.files.has(path);
}

/** A line that a claim may quote. A removed one has the number of the line that now follows its place. */
type Candidate = { text: string; number: number; isRemoved?: boolean };

/** The lines that fit the quote, by the strictest reading that any line fits. */
function matchingLines({ path, quote, line }: Claim, lines: string[], removed: DiffLine[]): Candidate[] {
  const lastQuoted = quote.split("\n").map(squeeze).findLast(Boolean) ?? "";
  if (lines[line - 1] === lastQuoted) return [{ text: lastQuoted, number: line }];
  if (lines.length === 0) return [];
  // Of several quoted lines, the longest is the least likely to be a stray bracket.
  const [longest = ""] = quote.split("\n").sort((a, b) => squeeze(b).length - squeeze(a).length);
  const [whole, bare] = [squeeze(longest), squeeze(longest.replace(MARGIN, ""))];
  // A notebook holds each line of a cell as a JSON string.
  const inCell = isNotebook(path) && bare ? JSON.stringify(bare).slice(1, -1) : undefined;
  const readings = [
    (text: string) => text === whole,
    (text: string) => text === bare || text.replace(/^"|(\\n)?",?$/g, "") === inCell,
    (text: string) => bare.length >= MIN_FRAGMENT && (text.includes(bare) || text.includes(inCell ?? bare)),
    (text: string, number: number) => number === line && bare !== "" && text.includes(inCell ?? bare),
  ];
  const candidates = [
    ...lines.map((text, index) => ({ text, number: index + 1 })),
    ...removed.map(({ text, number }) => ({ text: squeeze(text), number, isRemoved: true })),
  ];
  for (const fits of readings) {
    const matches = candidates.filter(({ text, number }) => text && fits(text, number));
    if (matches.length > 0) return matches;
  }
  return [];
}

/** The first of the lines that the claim is about, if there is no doubt which they are. */
function certainRange(claim: Claim, line: number, lines: readonly string[]): number | undefined {
  const quote = squeeze(claim.quote);
  const start = claim.start_line ?? claim.line;
  if (line !== claim.line) {
    const isUnique = lines[line - 1] === quote && lines.indexOf(quote) === lines.lastIndexOf(quote);
    return start === claim.line && isUnique ? line : undefined;
  }
  if (start < 1 || start > line) return undefined;
  return quote === lines[line - 1] || quote === lines.slice(start - 1, line).join("") ? start : undefined;
}

/** A role that has run commands may have picked up absolute paths. */
export function withinProject({ checkout, repository }: OpenChange, path: string): string {
  const top = [checkout.files.root, repository.top].find((folder) => path.startsWith(`${folder}/`));
  return top ? path.slice(top.length + 1) : path;
}

/** Records where a finding stands in the head, for later reviews to start from. */
export function originOf({ settings, checkout }: OpenChange, { path, line, startLine }: Finding): Origin {
  return { commit: settings.head ? checkout.commit : null, path, line, ...(startLine && { startLine }) };
}

export const quoteOf = (line = "") => headOf(line.trimEnd(), MAX_QUOTE_BYTES);

/** What two spellings of one title have in common. */
export const titleKey = (title: string) => squeeze(title).toLowerCase().replace(/\.$/, "");

export function idOf(...parts: (string | number)[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

/** Whether a text names a file by its path or its bare name. "a.js" is not named by "data.js" or "lib/a.js". */
export function mentionsFile(text: string, path: string): boolean {
  const bare = posix.basename(path);
  if (!text.includes(bare)) return false;
  return [path, bare].some((name) => {
    const escaped = name.replace(/[^\w\s]/g, "\\$&");
    return new RegExp(`(?<![\\w./-])(\\./)?${escaped}(?![\\w/-]|\\.\\w)`).test(text);
  });
}
