import type { Usage } from "../../sdk/core/usage.js";
import { codeBlock, codeSpan, inline, prose } from "../../util/inert-markdown.js";
import { plural } from "../../util/text.js";
import { type Finding, type Review, SEVERITIES } from "../types.js";

const MAX_NAMES = 50;
const LABELS = { critical: "Critical", major: "Major", minor: "Minor" };

/** The review as a report. What a model or the change wrote in it cannot mention, link or hide anything. */
export function toMarkdown(review: Review): string {
  const blocks = [
    "## Mino review",
    summaryOf(review),
    ...section("Problems", review.problems.map(inline)),
    ...review.findings.flatMap(findingBlocks),
    ...section(
      "Fixed",
      review.fixed.map((finding) => `${codeSpan(finding.path)}: ${inline(finding.title)}`),
    ),
    ...section("Skipped", skippedLines(review.skipped)),
    ...section("Notes", review.notes.map(inline)),
    ...section("Tokens", Object.entries(review.usageByAgent).map(usageLine)),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

function summaryOf({ status, findings, refuted, reviewed, base, head }: Review): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const count = findings.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [`${count} ${severity}`] : [];
  });
  const target = head ? codeSpan(head.slice(0, 7)) : "the working tree";
  const sentences = [
    status === "partial" && "**This review is incomplete, so it may have missed defects.**",
    findings.length > 0 && `${plural(findings.length, "finding")}: ${counts.join(", ")}.`,
    findings.length === 0 && status === "completed" && "No findings.",
    `Reviewed ${plural(reviewed.length, "file")} of ${target} against ${codeSpan(base.slice(0, 7))}.`,
    refuted.length > 0 && `The verifier refuted ${plural(refuted.length, "claim")}.`,
  ];
  return sentences.filter(Boolean).join(" ");
}

function findingBlocks(finding: Finding): string[] {
  const { path, line, startLine, suggestion, evidence } = finding;
  const place = line === null ? path : `${path}:${startLine ? `${startLine}-` : ""}${line}`;
  return [
    `### ${LABELS[finding.severity]}: ${inline(finding.title)}`,
    `${codeSpan(place)} · ${inline(finding.agent)} · ${finding.verified ? "verified" : "not verified"}`,
    prose(finding.body),
    suggestion ? `Suggested replacement:\n\n${codeBlock(suggestion)}` : "",
    evidence ? `Evidence:\n${prose(evidence)}` : "",
  ];
}

function skippedLines(skipped: Review["skipped"]): string[] {
  const reasons = new Set(skipped.map(({ reason }) => reason));
  return [...reasons].map((reason) => {
    const files = skipped.filter((file) => file.reason === reason);
    const names = files.slice(0, MAX_NAMES).map(({ path }) => codeSpan(path));
    const more = files.length > MAX_NAMES ? ` and ${files.length - MAX_NAMES} more` : "";
    return `${inline(reason)}: ${names.join(", ")}${more}`;
  });
}

function usageLine([agent, usage]: [string, Usage]): string {
  return `${inline(agent)}: ${usage.inputTokens} in (${usage.cachedTokens} cached), ${usage.outputTokens} out`;
}

function section(title: string, items: string[]): string[] {
  return items.length > 0 ? [`### ${title}`, items.map((item) => `- ${item}`).join("\n")] : [];
}
