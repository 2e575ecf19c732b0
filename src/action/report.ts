// What people read: an inline comment, the summary comment and the job summary.
import { context } from "@actions/github";
import { type Finding, type Review, toMarkdown } from "mino-sdk/review";
import { fenced } from "../util/inert-markdown.js";
import { SEVERITIES } from "./inputs.js";
import { bytesOf, codeSpan, fitting, inert, inertLine } from "./markdown.js";
import { marker } from "./markers.js";
import { JOB_SUMMARY_BYTES } from "./runner.js";

/** GitHub takes 65,536 characters in a comment. */
export const COMMENT_BYTES = 64_000;

export type Reviewed = Review & { head: string };

export const plural = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const headline = ({ severity, title }: Finding) => `**${severity}:** ${inertLine(title)}`;

export function inlineComment(finding: Finding): string {
  const { id, body, suggestion, evidence, agent, verified } = finding;
  const fix = suggestion === undefined ? "" : fenced(suggestion, "suggestion");
  return paragraphs(
    `${marker("finding", id)}\n${headline(finding)}`,
    inert(body, 20_000),
    // A suggestion that was cut or escaped would be a wrong one.
    bytesOf(fix) <= 20_000 && !fix.includes("<!--") && fix,
    evidence && folded("Evidence", inert(evidence, 10_000)),
    `<sub>Found by ${codeSpan(agent)}, ${verified ? "verified" : "not verified"}.</sub>`,
  );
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
  return paragraphs(
    "## Mino review",
    verdict(review),
    section(
      "Not reviewed",
      review.problems.map((problem) => inertLine(problem)),
    ),
    findingList(review, bytes * 0.7, links),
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
}

function verdict({ status, findings }: Review): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? `${count} ${severity}` : [];
  });
  const open =
    findings.length > 0 ? `**${plural(findings.length, "open finding")}:** ${counts.join(", ")}.` : "";
  return status === "completed" ? open || "No open findings." : `**This review is incomplete.** ${open}`;
}

/** Bodies shrink, and then go, before any finding is left out. */
function findingList({ findings, head }: Reviewed, bytes: number, links: Map<string, string>): string {
  const headings = findings.map((finding) => heading(finding, head, links.get(finding.id)));
  const spare = bytes - bytesOf(headings.join("\n\n\n\n"));
  const share = Math.floor(spare / (findings.filter(({ id }) => !links.has(id)).length + 1));
  const blocks = findings.map(({ id, body }, index) => {
    return paragraphs(headings[index], !links.has(id) && share >= 100 && inert(body, share));
  });
  return fitting(blocks, bytes, "\n\n");
}

function heading({ severity, title, path, line, verified }: Finding, head: string, comment?: string): string {
  const place =
    line === null
      ? codeSpan(path)
      : `[${codeSpan(`${path}:${line}`)}](${comment ?? blobUrl(head, path, line)})`;
  return `**${severity}** ${place} ${inertLine(title)}${verified ? "" : " (not verified)"}`;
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

function folded(title: string, markdown: string): string {
  return `<details><summary>${title}</summary>\n\n${markdown}\n\n</details>`;
}

function paragraphs(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}
