import { describeProof, type Finding, type Review } from "mino-sdk/review";
import { dollars } from "../../util/dollars.js";
import { plural } from "../../util/text.js";
import { clip, oneLine, paint, safe } from "../output/terminal.js";
import { describeUsage } from "../output/words.js";
import { indent } from "../output/wrap.js";
import { baseName, reviewedLines, type Where } from "./review-source.js";

const COLOURS = { critical: "red", major: "yellow", minor: "cyan" } as const;
const CONTEXT_LINES = 2;

/** Returns each finding under its source lines, and then what the review covered. */
export async function toText(review: Review, where: Where): Promise<string> {
  const [lines, base] = [await reviewedLines(review, where), await baseName(review, where)];
  const { findings, questions = [], unproved = [], preexisting = [], trivia = [] } = review;
  const section = (title: string, blocks: string[]) =>
    blocks.length > 0 ? [paint("bold", title), ...blocks] : [];
  const describe = (finding: Finding) => describeFinding(finding, lines.get(finding.path) ?? [], base);
  const describeUnproved = (finding: Finding) =>
    `${heading(finding)}\n${indent(describeProof(finding, base).sentence ?? "", "  ")}`.trimEnd();
  const mistakes = trivia.map(({ path, line, text }) => indent(oneLine(`${path}:${line}: ${text}`), "  "));
  const blocks = [
    ...(review.summary ? [indent(review.summary, "")] : []),
    ...findings.map(describe),
    ...section("Questions: is this meant?", questions.map(describe)),
    ...section("Not proved", unproved.map(describeUnproved)),
    ...section("There before this change", preexisting.map(describe)),
    ...section("Small mistakes, not checked", mistakes.length > 0 ? [mistakes.join("\n")] : []),
    ...section("Refuted", (review.claims ? review.refuted : []).map(describeRefuted)),
  ];
  const caveats = [
    ...review.skipped.map(({ path, reason }) => paint("dim", oneLine(`Skipped ${path}: ${reason}`))),
    ...review.notes.map((note) => paint("yellow", indent(note, ""))),
    ...review.problems.map((problem) => paint("red", indent(problem, ""))),
  ];
  return [...blocks, [...caveats, summary(review, where)].join("\n")].join("\n\n");
}

const describeRefuted = (finding: Finding) =>
  `${heading(finding, "refuted")}\n${indent(finding.evidence?.trim() ?? "", "  ")}`.trimEnd();

function heading(finding: Finding, label = describeProof(finding, "").label): string {
  const { severity, title, path, line, agent } = finding;
  const place = oneLine(line === null ? path : `${path}:${line}`);
  return [
    `${paint(COLOURS[severity], severity)}  ${paint("bold", oneLine(title))}`,
    `${place}  ${paint("dim", `${agent}, ${label}`)}`,
  ].join("\n");
}

function describeFinding(finding: Finding, lines: string[], base: string): string {
  const { line, body, suggestion, evidence, alsoAt = [] } = finding;
  const blocks = [
    heading(finding),
    line === null ? "" : excerpt(lines, finding, line),
    indent(body.trim(), "  "),
    alsoAt.map((place) => `  ${oneLine(`Also at ${place.path}:${place.line}`)}`).join("\n"),
  ];
  if (suggestion === "") blocks.push("  Suggestion: delete these lines.");
  else if (suggestion !== undefined)
    blocks.push(`  Suggestion:\n${paint("green", suggestion.trimEnd().replace(/^/gm, "  + "))}`);
  const { sentence, exhibits } = describeProof(finding, base);
  if (sentence) blocks.push(paint(finding.proof ? "bold" : "dim", indent(sentence, "  ")));
  for (const { title, text } of exhibits) blocks.push(`  ${title}:\n${codeLines(text, "    ")}`);
  if (evidence) blocks.push(paint("dim", indent(`Evidence: ${evidence.trim()}`, "  ")));
  return blocks.filter(Boolean).join("\n\n");
}

/** Where the file's lines are not those that were reviewed, the finding's own quote stands alone. */
function excerpt(lines: string[], { startLine, quote }: Finding, last: number): string {
  const first = startLine ?? last;
  const isReviewed = lines[last - 1]?.startsWith(quote);
  const from = isReviewed ? Math.max(1, first - CONTEXT_LINES) : last;
  const rows = (isReviewed ? lines.slice(from - 1, last + CONTEXT_LINES) : [quote]).map((text, index) => {
    const number = from + index;
    const row =
      `${String(number).padStart(String(last + CONTEXT_LINES).length)} │ ${clip(text, 200)}`.trimEnd();
    return number >= first && number <= last ? `${paint("red", ">")} ${row}` : paint("dim", `  ${row}`);
  });
  return rows.join("\n");
}

/** Code is indented but never wrapped, so that it can be copied and run. */
export function codeLines(text: string, margin: string): string {
  return safe(text)
    .replace(/\n$/, "")
    .replace(/^(?=.)/gm, margin);
}

function summary(review: Review, { branch }: Where): string {
  const { status, findings, questions = [], unproved = [], refuted, reviewed, skipped, usage } = review;
  const files =
    review.claims === undefined ? plural(reviewed.length, "file") : plural(review.claims, "claim");
  const scope = `${plural(findings.length, "finding")} in ${files}`;
  const counts = [
    questions.length > 0 && plural(questions.length, "question"),
    unproved.length > 0 && `${unproved.length} not proved`,
    refuted.length > 0 && `${refuted.length} refuted`,
    describeUsage(usage),
  ];
  const byRole = Object.entries(review.usageByAgent).map(([role, { cost }]) => `${role} ${dollars(cost)}`);
  const costs = Object.values(review.usageByAgent).some(({ cost }) => cost !== undefined)
    ? `\n${byRole.join(" · ")}`
    : "";
  const details = paint("dim", ` · ${counts.filter(Boolean).join(" · ")}${costs}`);
  if (status === "partial") return paint("red", `Partial review: ${scope}`) + details;
  if (reviewed.length === 0 && review.claims === undefined) {
    // A pull request's earlier findings may still be open.
    if (branch) return `Nothing new to review. ${plural(findings.length, "finding")} open.${details}`;
    if (skipped.length > 0) return "No file was reviewed: all that changed was skipped.";
    return "Nothing to review. To compare with another commit, use --base.";
  }
  if (findings.length > 0) return paint("bold", scope) + details;
  return paint("green", `No ${unproved.length > 0 ? "proved " : ""}findings in ${files}`) + details;
}
