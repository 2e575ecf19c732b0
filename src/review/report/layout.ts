// Lays out a review as Markdown, for the whole report and for the summary comment of a pull request.
import { bytesOf, codeSpan, escapeLine, escapeParagraphs, joinWithin } from "../../util/bounded-markdown.js";
import { codeBlock, inline, prose } from "../../util/inert-markdown.js";
import { paragraphs, plural } from "../../util/text.js";
import { type Finding, type Review, SEVERITIES } from "../types.js";
import { folded, foldedProof, proofLineMarkdown } from "./proof-markdown.js";
import { otherPlaces } from "./proof-wording.js";

/** A folded proof's own tags and titles take less than this. */
const FOLD_BYTES = 200;

interface Layout {
  /** The reader's name for the merge base. */
  base: string;
  /** The most that the text may take. With Infinity, nothing is cut. */
  bytes: number;
  /** Where the reader finds what has no room here. */
  fullReport: string;
  /** These two are Markdown, for the top and the end. */
  verdict: string;
  footer: string;
  /** `isAside` is set for a finding that stands in a section, as a question does. */
  heading(finding: Finding, isAside: boolean): string;
  /** An open finding with a thread of its own needs only its heading. */
  hasThread?(finding: Finding): boolean;
}

export function layOut(review: Review, layout: Layout): string {
  const { bytes, fullReport } = layout;
  const line = bytes === Infinity ? inline : escapeLine;
  const bullet = (item: string) => `- ${item}`;
  const list = (items: string[]) => joinWithin(items.map(bullet), bytes * 0.06, fullReport);
  const section = (title: string, text: string) => text && `### ${title}\n\n${text}`;
  const aside = (findings: Finding[] = []) => findingList(layout, findings, bytes * 0.15, true);
  const skipped = review.skipped.map(({ path, reason }) => `${codeSpan(path)}: ${line(reason)}`);
  const trivia = (review.trivia ?? []).map(
    (each) => `${codeSpan(`${each.path}:${each.line}`)}: ${line(each.text)}`,
  );
  const refutation = ({ path, line: number, title, evidence = "" }: Finding) =>
    `${codeSpan(number === null ? path : `${path}:${number}`)}: ${line(title)} · ${line(evidence)}`;
  const start = paragraphs(
    "## Mino review",
    review.summary && escapeParagraphs(review.summary, bytes * 0.1),
    layout.verdict,
    section("Not reviewed", list(review.problems.map(line))),
  );
  const end = paragraphs(
    section("Questions: is this meant?", aside(review.questions)),
    section("Not proved", aside(review.unproved)),
    section("There before this change", aside(review.preexisting)),
    section("Refuted", list(review.claims ? review.refuted.map(refutation) : [])),
    section("Fixed", list(review.fixed.map(({ path, title }) => `${codeSpan(path)}: ${line(title)}`))),
    section("Notes", list(review.notes.map(line))),
    trivia.length > 0 && folded(`${plural(trivia.length, "small mistake")}, not checked`, list(trivia)),
    skipped.length > 0 && folded(`${plural(skipped.length, "file")} skipped`, list(skipped)),
    layout.footer,
  );
  const room = bytes * 0.98 - bytesOf(start + end);
  return paragraphs(start, findingList(layout, review.findings, room, false), end);
}

/** Counts the findings of each severity, the most severe first. */
export function countBySeverity(findings: Finding[]): number[] {
  return SEVERITIES.map((severity) => findings.filter((finding) => finding.severity === severity).length);
}

/** Writes those counts, as in "1 critical, 2 minor". */
export function describeCounts(counts: number[]): string {
  return counts.flatMap((count, index) => (count > 0 ? `${count} ${SEVERITIES[index]}` : [])).join(", ");
}

/** Proofs and bodies shrink, and then go, before any finding is left out. */
function findingList(layout: Layout, findings: Finding[], bytes: number, isAside: boolean): string {
  const headings = findings.map((finding) => layout.heading(finding, isAside));
  const inFull = new Set(findings.filter((finding) => isAside || !layout.hasThread?.(finding)));
  const share = Math.floor((bytes - bytesOf(headings.join("\n\n\n\n"))) / (inFull.size + 1));
  const details = bytes === Infinity ? wholeDetails : detailsWithin;
  const blocks = findings.map((finding, index) =>
    paragraphs(headings[index], inFull.has(finding) && details(finding, layout.base, share)),
  );
  return joinWithin(blocks, bytes, layout.fullReport, "\n\n");
}

function wholeDetails(finding: Finding, base: string): string {
  const { body, suggestion, evidence } = finding;
  return paragraphs(
    prose(body),
    otherPlaces(finding, codeSpan),
    suggestion === "" && "Suggestion: delete these lines.",
    suggestion && `Suggested replacement:\n\n${codeBlock(suggestion)}`,
    proofLineMarkdown(finding, base),
    foldedProof(finding),
    evidence && `Evidence:\n${prose(evidence)}`,
  );
}

/** Writes as much of a finding's body and proof as fits. The proved fix stands in for the suggestion. */
export function detailsWithin(finding: Finding, base: string, bytes: number): string {
  const shown = { ...finding, suggestion: undefined };
  const line = paragraphs(otherPlaces(finding, codeSpan), proofLineMarkdown(shown, base));
  const room = bytes - bytesOf(line);
  if (room < 0) return "";
  const text = paragraphs(room >= 100 && escapeParagraphs(finding.body, room), line);
  const rest = bytes - bytesOf(text) - FOLD_BYTES;
  return paragraphs(text, rest > 0 && foldedProof(shown, rest));
}
