// What people read: an inline comment, the summary comment and the job summary.
import { context } from "@actions/github";
import { type Finding, type Review, toMarkdown } from "mino-sdk/review";
import { folded, foldedProof, proofLineMarkdown } from "../review/report/proof-markdown.js";
import { howChecked, QUESTIONS_TITLE, UNPROVED_TITLE } from "../review/report/proof-wording.js";
import { fenced } from "../util/inert-markdown.js";
import { paragraphs } from "../util/text.js";
import { SEVERITIES } from "./inputs.js";
import { bytesOf, codeSpan, fitting, inert, inertLine } from "./markdown.js";
import { marker } from "./markers.js";
import { JOB_SUMMARY_BYTES } from "./runner.js";

/** GitHub takes 65,536 characters in a comment. */
export const COMMENT_BYTES = 64_000;

/** A folded proof's own tags and titles take less than this. */
const FOLD_BYTES = 200;

/** `branch` is the one that the pull request is to merge into. */
export type Reviewed = Review & { head: string; branch: string };

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const headline = ({ severity, title }: Finding) => `**${severity}:** ${inertLine(title)}`;

export function inlineComment(finding: Finding, branch: string): string {
  const { id, body, suggestion, evidence, agent } = finding;
  const block = suggestion === undefined ? "" : fenced(suggestion, "suggestion");
  // A suggestion that was cut or escaped would be a wrong one.
  const canSuggest = bytesOf(block) <= 20_000 && !block.includes("<!--");
  const shown = canSuggest ? finding : { ...finding, suggestion: undefined };
  const start = paragraphs(
    `${marker("finding", id)}\n${headline(finding)}`,
    inert(body, 20_000),
    canSuggest && block,
    proofLineMarkdown(shown, branch),
  );
  const end = paragraphs(
    evidence && folded("Evidence", inert(evidence, 10_000)),
    `<sub>Found by ${codeSpan(agent)}, ${howChecked(finding)}.</sub>`,
  );
  return paragraphs(start, foldedProof(shown, COMMENT_BYTES - FOLD_BYTES - bytesOf(start + end)), end);
}

/** The review within `bytes`. `links` gives the address of each finding that has a comment of its own. */
export function summary(review: Reviewed, bytes: number, links = new Map<string, string>()): string {
  const list = (items: string[]) =>
    fitting(
      items.map((item) => `- ${item}`),
      bytes * 0.06,
    );
  const section = (title: string, items: string[]) => items.length > 0 && `### ${title}\n\n${list(items)}`;
  const skipped = review.skipped.map(({ path, reason }) => `${codeSpan(path)}: ${inertLine(reason)}`);
  const aside = (title: string, findings: Finding[] = []) =>
    findings.length > 0 && `### ${title}\n\n${findingList(findings, review, bytes * 0.15)}`;
  const start = paragraphs(
    "## Mino review",
    verdict(review),
    section(
      "Not reviewed",
      review.problems.map((problem) => inertLine(problem)),
    ),
  );
  const end = paragraphs(
    aside(QUESTIONS_TITLE, review.questions),
    aside(UNPROVED_TITLE, review.unproved),
    section(
      "Fixed",
      review.fixed.map(({ path, title }) => `${codeSpan(path)}: ${inertLine(title)}`),
    ),
    section(
      "Notes",
      review.notes.map((note) => inertLine(note)),
    ),
    skipped.length > 0 && folded(`${plural(skipped.length, "file")} skipped`, list(skipped)),
    `<sub>Reviewed ${plural(review.reviewed.length, "file")} at ${review.head}.</sub>`,
  );
  return paragraphs(
    start,
    findingList(review.findings, review, bytes * 0.98 - bytesOf(start + end), links),
    end,
  );
}

function verdict({ status, findings, unproved = [] }: Review): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? `${count} ${severity}` : [];
  });
  const open =
    findings.length > 0 ? `**${plural(findings.length, "open finding")}:** ${counts.join(", ")}.` : "";
  const none = unproved.length > 0 ? "No proved findings." : "No open findings.";
  return status === "completed" ? open || none : `**This review is incomplete.** ${open}`;
}

/** Proofs and bodies shrink, and then go, before any finding is left out. */
function findingList(
  findings: Finding[],
  review: Reviewed,
  bytes: number,
  links = new Map<string, string>(),
): string {
  const headings = findings.map((finding) => heading(finding, review.head, links.get(finding.id)));
  const spare = bytes - bytesOf(headings.join("\n\n\n\n"));
  const share = Math.floor(spare / (findings.filter(({ id }) => !links.has(id)).length + 1));
  const blocks = findings.map((finding, index) => {
    return paragraphs(headings[index], !links.has(finding.id) && details(finding, review.branch, share));
  });
  return fitting(blocks, bytes, "\n\n");
}

function details(finding: Finding, branch: string, bytes: number): string {
  // Only a comment on a line can hold a suggestion, so the fix stands in for it here.
  const shown = { ...finding, suggestion: undefined };
  const line = proofLineMarkdown(shown, branch);
  const room = bytes - bytesOf(line);
  if (room < 0) return "";
  const text = paragraphs(room >= 100 && inert(finding.body, room), line);
  const rest = bytes - bytesOf(text) - FOLD_BYTES;
  return paragraphs(text, rest > 0 && foldedProof(shown, rest));
}

function heading(finding: Finding, head: string, comment?: string): string {
  const { severity, title, path, line } = finding;
  const place =
    line === null
      ? codeSpan(path)
      : `[${codeSpan(`${path}:${line}`)}](${comment ?? blobUrl(head, path, line)})`;
  return `**${severity}** ${place} ${inertLine(title)} (${howChecked(finding)})`;
}

function blobUrl(head: string, path: string, line: number): string {
  const { owner, repo } = context.repo;
  const encoded = path
    .split("/")
    .map(encodeURIComponent)
    .join("/")
    .replaceAll("(", "%28")
    .replaceAll(")", "%29");
  return `${context.serverUrl}/${owner}/${repo}/blob/${head}/${encoded}#L${line}`;
}

/** The SDK's report has the evidence and the tokens too, but no bound on its size. */
export function jobSummary(review: Reviewed): string {
  const report = toMarkdown(review);
  return bytesOf(report) <= JOB_SUMMARY_BYTES ? report : summary(review, JOB_SUMMARY_BYTES);
}
