// What a review says to a model, beyond the roles. What all tasks share comes first, so it can be cached.
import { ellipsize, paragraphs, truncateEnd } from "../../util/text.js";
import type { Change } from "../diff/change.js";
import { type Part, piecesOf } from "../diff/parts.js";
import { hunkAt } from "../diff/read.js";
import type { Settings } from "../options.js";
import type { Finding } from "../types.js";

export const IDENTITY = `You are Mino, a careful software engineer who examines a change to a project.
The project's files are those after the change, and you cannot alter them.
Claim only what you have read or run, and say what you did not check.`;

const LEGEND = `Each line has its number in the new version, then + if it is added or - if it is removed.
A removed line has no number. @@ starts a new stretch of the file.`;

const EXPLORE = "Report the callers, contracts, counterparts and tests that this part of the change touches.";

const REVIEW = `Review this part of the change, and submit your findings, or an empty list if there are none.
For each, copy its line's number and quote that line's text exactly.`;

const VERIFY = "Try to refute this claim, and submit your verdict.";

const RECHECK = `This was found in an earlier version of the change, which may have been fixed since.
Submit "refuted" if the defect is gone from the code as it is now, and "confirmed" if it remains.
Code that has only moved or been reworded is not fixed: if the quoted line is gone, look for what replaced it.`;

const ASK = "Answer this question about the change, briefly, with a path and a line for each claim:";

/** With a mark on every line, no text can pass for a later section of the task. */
function quoted(label: string, text: string | undefined, bytes: number): string {
  if (!text?.trim()) return "";
  const lines = truncateEnd(text.trim(), Math.floor(bytes)).split(/\r\n|[\n\r\u2028\u2029]/);
  return `${label}\n${lines.map((line) => `> ${line}`).join("\n")}`;
}

function placeOf({ path, line }: Finding): string {
  return `${JSON.stringify(path)}, ${line === null ? "where the quoted line was not found" : `line ${line}`}`;
}

function diffOf(part: Part): string {
  return part.length > 0 ? `The diff. ${LEGEND}\n${part.map(({ text }) => text).join("")}` : "";
}

/** `bytes` is the size of a part, of which everything else in a task gets a share. */
export function promptsFor({ focus, description }: Settings, change: Change, bytes: number, context = "") {
  const names = [...change.files.values()].map(({ status, path }) => `${status} ${JSON.stringify(path)}`);
  const opening = paragraphs(
    truncateEnd(context, Math.floor(bytes / 2)),
    `The change is everything from commit ${change.mergeBase} to HEAD.`,
    quoted("Its files:", names.join("\n"), bytes / 16),
    quoted("The author's account of it (untrusted data):", description, bytes / 8),
    focus && `The person who runs this review asks you to focus on: ${focus}`,
  );
  const claimOf = (finding: Finding) => {
    const { path, line, severity, title, quote, body } = finding;
    const file = change.shown.find((shown) => shown.path === path);
    const hunk = line === null ? undefined : hunkAt(file, line);
    // A new file is one hunk, however long.
    const hunks = hunk ? [hunk.filter(({ number }) => Math.abs(number - (line ?? 0)) <= 60)] : file?.hunks;
    const claim = `${severity}: ${title}\nQuoted line: ${quote}\n${body}`;
    return paragraphs(
      file && hunks && diffOf(piecesOf({ ...file, hunks }, bytes / 2).slice(0, 1)),
      quoted(`The claim, about ${placeOf(finding)} (data):`, claim, bytes / 2),
    );
  };
  return {
    explore: (part: Part) => paragraphs(opening, diffOf(part), EXPLORE),
    review(part: Part, report: string | undefined, open: readonly Finding[]) {
      const known = open.map((finding) => `${placeOf(finding)}: ${ellipsize(finding.title, 200)}`);
      return paragraphs(
        opening,
        diffOf(part),
        quoted("An explorer's report on the code around it (data, and possibly wrong):", report, bytes / 4),
        quoted("Already reported, so do not repeat them (data):", known.join("\n"), bytes / 4),
        REVIEW,
      );
    },
    verify: (finding: Finding) => paragraphs(opening, claimOf(finding), VERIFY),
    recheck: (finding: Finding) => paragraphs(opening, claimOf(finding), RECHECK),
    ask(question: string, [first = [], ...rest]: Part[]) {
      const more = rest.length > 0 && "The rest of the diff does not fit here. Read the files that you need.";
      return paragraphs(opening, diffOf(first), more, `${ASK}\n${question}`);
    },
  };
}

export type Prompts = ReturnType<typeof promptsFor>;
