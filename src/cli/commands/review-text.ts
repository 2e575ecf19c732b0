import { spawnSync } from "node:child_process";
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Finding, Review } from "mino-sdk/review";
import { clip, indent, oneLine, paint } from "../terminal.js";
import { plural, tokens } from "../words.js";

const COLOURS = { critical: "red", major: "yellow", minor: "cyan" } as const;
const CONTEXT_LINES = 2;

/** Each finding under its source lines, then what the review covered. */
export function toText(review: Review, cwd: string): string {
  const sourceOf = sources(review.head, cwd);
  const findings = review.findings.map((finding) => describeFinding(finding, sourceOf));
  const caveats = [
    ...review.skipped.map(({ path, reason }) => paint("dim", oneLine(`Skipped ${path}: ${reason}`))),
    ...review.notes.map((note) => paint("yellow", indent(note, ""))),
    ...review.problems.map((problem) => paint("red", indent(problem, ""))),
  ];
  return [...findings, [...caveats, summary(review)].join("\n")].join("\n\n");
}

function describeFinding(finding: Finding, sourceOf: (path: string) => string[]): string {
  const { severity, title, path, line, body, suggestion, evidence, verified, agent } = finding;
  const place = oneLine(line === null ? path : `${path}:${line}`);
  const heading = [
    `${paint(COLOURS[severity], severity)}  ${paint("bold", oneLine(title))}`,
    `${place}  ${paint("dim", `${agent}, ${verified ? "verified" : "not verified"}`)}`,
  ];
  const blocks = [
    heading.join("\n"),
    line === null ? "" : excerpt(sourceOf(path), finding.startLine ?? line, line),
    indent(body.trim(), "  "),
  ];
  if (suggestion !== undefined)
    blocks.push(`  Suggestion:\n${paint("green", suggestion.trimEnd().replace(/^/gm, "  + "))}`);
  if (evidence) blocks.push(paint("dim", indent(`Evidence: ${evidence.trim()}`, "  ")));
  return blocks.filter(Boolean).join("\n\n");
}

function excerpt(lines: string[], first: number, last: number): string {
  const from = Math.max(1, first - CONTEXT_LINES);
  const rows = lines.slice(from - 1, last + CONTEXT_LINES).map((text, index) => {
    const number = from + index;
    const row =
      `${String(number).padStart(String(last + CONTEXT_LINES).length)} │ ${clip(text, 200)}`.trimEnd();
    return number >= first && number <= last ? `${paint("red", ">")} ${row}` : paint("dim", `  ${row}`);
  });
  return rows.join("\n");
}

/** Reads a file's lines as they were reviewed: in the head commit, or else in the working tree. */
function sources(head: string | null, cwd: string): (path: string) => string[] {
  const git = (...args: string[]) =>
    spawnSync("git", args, { cwd, encoding: "utf8", maxBuffer: 2 ** 26 }).stdout;
  const root = git("rev-parse", "--show-toplevel").replace(/\n$/, "");
  const inTree = (path: string) =>
    lstatSync(path, { throwIfNoEntry: false })?.isFile() ? readFileSync(path, "utf8") : "";
  return (path) => {
    const text = head ? git("cat-file", "blob", `${head}:${path}`) : inTree(join(root, path));
    return text ? text.replace(/\r?\n$/, "").split(/\r?\n/) : [];
  };
}

function summary({ status, findings, refuted, reviewed, usage }: Review): string {
  const scope = `${plural(findings.length, "finding")} in ${plural(reviewed.length, "file")}`;
  const details = paint(
    "dim",
    `${refuted.length > 0 ? ` · ${refuted.length} refuted` : ""} · ${tokens(usage)}`,
  );
  if (status === "partial") return paint("red", `Partial review: ${scope}`) + details;
  if (reviewed.length === 0) return "Nothing to review. To compare with another commit, use --base.";
  if (findings.length === 0)
    return paint("green", `No findings in ${plural(reviewed.length, "file")}`) + details;
  return paint("bold", scope) + details;
}
