import { createHash } from "node:crypto";
import { posix } from "node:path";
import { headOf } from "../../util/text.js";
import type { Claim } from "../steps/answers.js";
import type { Finding } from "../types.js";
import type { Change } from "./change.js";
import { hunkAt } from "./read.js";

const MAX_QUOTE_BYTES = 500;
/** A shorter fragment could be part of any line. */
const MIN_FRAGMENT = 8;
const MARGIN = /^\s*(\d+ )?[+-]? /;

const squeeze = (text: string) => text.replace(/\s/g, "");

/** Models miscount, so the quote decides where a finding sits, and the number only between equals. */
export async function place(claim: Claim, agent: string, change: Change): Promise<Finding> {
  const { severity, title, body } = claim;
  const path = posix.normalize(claim.path);
  const source = await change.linesOf(path);
  const lines = source.map(squeeze);
  const line = nearest(matchingLines(claim, lines), claim.line);
  const quoteOf = (text = "") => headOf(text.trimEnd(), MAX_QUOTE_BYTES);
  const common = { agent, path, severity, title, body, verified: false };
  if (line === undefined) {
    const id = idOf(path, squeeze(claim.quote), 0);
    return { id, ...common, line: null, inDiff: false, quote: quoteOf(claim.quote) };
  }
  const text = lines[line - 1] ?? "";
  const occurrence = lines.slice(0, line).filter((other) => other === text).length;
  const file = change.files.get(path);
  const hunk = hunkAt(file, line);
  const range = certainRange(claim, line, lines);
  // A comment cannot span hunks. On its last line alone, it still sits in the diff.
  const start = range && (!hunk || hunkAt(file, range) === hunk) ? range : undefined;
  const suggestion = claim.suggestion?.replace(/\r?\n$/, "");
  return {
    id: idOf(path, text, occurrence),
    ...common,
    line,
    ...(start && start < line && { startLine: start }),
    inDiff: hunk !== undefined,
    quote: quoteOf(source[line - 1]),
    ...(start && suggestion && { suggestion }),
  };
}

/** Models also shorten a path, or put git's `b/` before it. One changed file that fits, with the quote, is meant. */
export async function placeOrRedirect(claim: Claim, agent: string, change: Change): Promise<Finding> {
  const finding = await place(claim, agent, change);
  if (isGrounded(finding, change)) return finding;
  const endsIn = (long: string, short: string) => `/${long}`.endsWith(`/${short}`);
  const [meant, other] = change.shown.filter(
    ({ path }) => endsIn(path, finding.path) || endsIn(finding.path, path),
  );
  const moved = meant && !other ? await place({ ...claim, path: meant.path }, agent, change) : finding;
  return moved.line === null ? finding : moved;
}

/** Whether more than a model's word ties it to the code: its quote was found, or the change touches its file. */
export function isGrounded({ path, line }: Finding, change: Change): boolean {
  return line !== null || change.files.has(path);
}

/** The numbers of the lines that fit the quote, by the strictest reading that any line fits. */
function matchingLines({ quote, line }: Claim, lines: readonly string[]): number[] {
  const quoted = quote.split("\n").map(squeeze).filter(Boolean);
  if (lines[line - 1] === (quoted.at(-1) ?? "")) return [line];
  // Of several quoted lines, the longest is the least likely to be a stray bracket.
  const [longest = ""] = quote.split("\n").sort((a, b) => squeeze(b).length - squeeze(a).length);
  const [whole, bare] = [squeeze(longest), squeeze(longest.replace(MARGIN, ""))];
  const readings = [
    (text: string) => text === whole,
    (text: string) => text === bare,
    (text: string) => bare.length >= MIN_FRAGMENT && text.includes(bare),
    (text: string, number: number) => number === line && bare !== "" && text.includes(bare),
  ];
  for (const fits of readings) {
    const numbers = lines.flatMap((text, index) => (text && fits(text, index + 1) ? [index + 1] : []));
    if (numbers.length > 0) return numbers;
  }
  return [];
}

function nearest(numbers: number[], line: number): number | undefined {
  return numbers.sort((a, b) => Math.abs(a - line) - Math.abs(b - line))[0];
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

export function idOf(...parts: (string | number)[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 16);
}

/** Whether a text names a file by its path or its bare name. "a.js" is not named by "data.js" or "lib/a.js". */
export function mentionsFile(text: string, path: string): boolean {
  return [path, posix.basename(path)].some((name) => {
    const escaped = name.replace(/[^\w\s]/g, "\\$&");
    return text.includes(name) && new RegExp(`(?<![\\w./-])(\\./)?${escaped}(?![\\w/-]|\\.\\w)`).test(text);
  });
}
