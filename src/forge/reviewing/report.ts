// Writes what people read on a pull request: an inline comment, and a list of the findings that have none.

import { randomUUID } from "node:crypto";
import { detailsWithin } from "../../review/report/layout.js";
import { folded, foldedProof, proofLineMarkdown } from "../../review/report/proof-markdown.js";
import { howChecked, otherPlaces } from "../../review/report/proof-wording.js";
import type { Finding } from "../../review/types.js";
import {
  bytesOf,
  codeSpan,
  escapeLine,
  escapeParagraphs,
  markdownLink,
} from "../../util/bounded-markdown.js";
import { codeBlock, fenced, holdsCommand } from "../../util/inert-markdown.js";
import { paragraphs, plural } from "../../util/text.js";
import { COMMENT_BYTES } from "../api/comments.js";
import type { Forge, PullRun } from "../forge.js";
import { marker, packFinding, withData } from "../record/markers.js";

/** These leave room in a comment for the finding in its stored form, and for a notice that it is fixed. */
const TEXT_BYTES = { body: 12_000, suggestion: 12_000, evidence: 4000, listed: 16_000, spare: 500 };

export const headline = ({ severity, title }: Finding) => `**${severity}:** ${escapeLine(title)}`;

type PlacedFinding = Extract<Finding, { inDiff: true }>;

export function inlineComment({ forge, pull }: PullRun, finding: PlacedFinding): string {
  const { id, body, evidence, agent } = finding;
  const block = suggestionBlock(forge, finding);
  const shown = block ? finding : { ...finding, suggestion: undefined };
  const start = paragraphs(
    `${marker("finding", id)}\n${headline(finding)}`,
    escapeParagraphs(body, TEXT_BYTES.body),
    otherPlaces(finding, codeSpan),
    block,
    proofLineMarkdown(shown, pull.branch),
  );
  const end = paragraphs(
    evidence && folded("Evidence", escapeParagraphs(evidence, TEXT_BYTES.evidence)),
    `<sub>Found by ${codeSpan(agent)}, ${howChecked(finding)}.</sub>`,
  );
  const packed = packFinding(finding);
  const room = COMMENT_BYTES - TEXT_BYTES.spare - bytesOf(start + end + packed);
  return withData(paragraphs(start, foldedProof(shown, room), end), [packed]);
}

/** Writes as many comments as it takes to hold these findings, which have no comment on a line. */
export function listComments(run: PullRun, findings: Finding[]): string[] {
  const lists: { text: string; packed: string }[][] = [];
  let room = 0;
  for (const finding of findings) {
    const text = paragraphs(
      heading(run, finding),
      detailsWithin(finding, run.pull.branch, TEXT_BYTES.listed),
    );
    const packed = packFinding(finding);
    const size = bytesOf(`${text}\n\n${packed},`);
    if (size > room) {
      lists.push([]);
      room = COMMENT_BYTES - TEXT_BYTES.spare;
    }
    lists.at(-1)?.push({ text, packed });
    room -= size;
  }
  return lists.map((list) => {
    const start = `${marker("findings", randomUUID())}\nMino has ${plural(list.length, "finding")} with no comment on a line, in ${run.pull.head}. The summary says which are still open.`;
    return withData(
      paragraphs(start, ...list.map(({ text }) => text)),
      list.map(({ packed }) => packed),
    );
  });
}

/** A suggestion that was cut or escaped would be a wrong one, so such a one is left out. */
function suggestionBlock(forge: Forge, finding: PlacedFinding): string | undefined {
  const { suggestion, quote, line, startLine = line } = finding;
  if (suggestion === undefined || suggestion.includes("<!--") || holdsCommand(suggestion)) return undefined;
  const language = forge.suggestionFence?.({ startLine, line });
  const lines = startLine < line ? `lines ${startLine} to ${line}` : `line ${line}`;
  const removed = startLine < line ? "" : `${quote.replace(/^/gm, "-")}\n`;
  const diff = removed + (suggestion === "" ? "" : suggestion.replace(/^/gm, "+"));
  const block = language
    ? fenced(suggestion, language)
    : `In place of ${lines}:\n\n${codeBlock(diff.trimEnd(), "diff")}`;
  return bytesOf(block) <= TEXT_BYTES.suggestion ? block : undefined;
}

export function heading({ forge, pull }: PullRun, finding: Finding, commentUrl?: string): string {
  const { severity, title, path, line } = finding;
  const fileUrl = [forge.filesUrl, pull.head, ...path.toWellFormed().split("/").map(encodeURIComponent)].join(
    "/",
  );
  const url = commentUrl ?? (line === null ? undefined : `${fileUrl}#L${line}`);
  const name = codeSpan(line === null ? path : `${path}:${line}`);
  const place = url ? markdownLink(name, url) : name;
  return `**${severity}** ${place} ${escapeLine(title)} (${howChecked(finding)})`;
}
