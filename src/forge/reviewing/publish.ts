// Brings the pull request up to date with a review. A run may die after any step, or overlap with another.
import { randomUUID } from "node:crypto";
import type { Finding, Review } from "../../review/types.js";
import { messageOf } from "../../util/errors.js";
import { firstLine, plural } from "../../util/text.js";
import { createOnce, findComment, putComment } from "../api/comments.js";
import type { Discussion, PullRun } from "../forge.js";
import { marker } from "../record/markers.js";
import { covers, type PullRecord, readRecord, threadsOf } from "../record/record.js";
import { SUMMARY_START, stateMarker } from "../record/state.js";
import type { FindingThread } from "../record/threads.js";
import { postAnswer, type ThreadAnswer, warnUnanswered } from "../replies/conversation.js";
import { inlineComment, listComments } from "./report.js";
import { summary } from "./summary.js";
import { tidy } from "./tidy.js";

interface Publication {
  discussion: Discussion;
  record: PullRecord;
  /** Sets the review against a record. `whole` still has the dismissed findings, and people see only `shown`. */
  account(record: PullRecord): { whole: Review; shown: Review };
  dismissed: FindingThread[];
  answers: ThreadAnswer[];
  maxComments: number;
}

export async function publish(run: PullRun, publication: Publication): Promise<void> {
  const { discussion, record, account, dismissed, answers, maxComments } = publication;
  const fresh = account(record).shown.findings.filter((finding) => needsThread(record, finding));
  await postInline(run, discussion, fresh, maxComments);
  for (const answer of answers)
    await postAnswer(run, discussion, answer).catch((error) => warnUnanswered(run, error));

  // What follows goes by the comments that really arrived.
  const latest = await readRecord(discussion).catch(() => record);
  const { whole, shown } = account(latest);
  const recorded = [...latest.threads.map(({ finding }) => finding), ...latest.listed];
  const unrecorded = whole.findings.filter((finding) => !recorded.some((each) => covers(each, finding)));
  for (const body of listComments(run, unrecorded))
    await createOnce(
      () => discussion.addComment(body),
      () => findComment(discussion, firstLine(body)),
    );
  await tidy(run, latest, whole, dismissed);

  // The summary says what has been reviewed, so it comes only after every finding is on record.
  const {
    findings,
    fixed,
    unproved = [],
    questions = [],
    preexisting = [],
    trivia = [],
    fingerprints = [],
  } = whole;
  const state = stateMarker({
    base: run.pull.branch,
    head: whole.status === "completed" ? run.pull.head : null,
    severities: [...new Set(shown.findings.map(({ severity }) => severity))],
    ...{ fingerprints, findings, fixed, unproved, questions, preexisting, trivia },
  });
  const threadUrl = (finding: Finding) => threadsOf(latest.threads, finding, "finding")[0]?.url;
  const text = summary(run, shown, threadUrl);
  await putComment(discussion, SUMMARY_START, `${state}\n${text}`);
}

/** A finding that has been listed is not posted again. One that came back after a fix is. */
function needsThread({ threads, listed }: PullRecord, finding: Finding): boolean {
  if (threadsOf(threads, finding, "finding").length > 0) return false;
  const isListed = listed.some((each) => covers(each, finding));
  return !isListed || threadsOf(threads, finding, "fixed").length > 0;
}

async function postInline(run: PullRun, discussion: Discussion, findings: Finding[], maxComments: number) {
  const { forge, pull, warn } = run;
  const placed = findings.filter((finding) => finding.inDiff).slice(0, maxComments);
  if (placed.length === 0) return;
  const comments = placed.map((finding) => {
    const { path, line, startLine = line } = finding;
    return { path, line, startLine, body: inlineComment(run, finding) };
  });
  const body = (count: number) =>
    `${marker("review", randomUUID())}\nMino has ${plural(count, "new finding")} in ${pull.head}.`;
  await discussion.addInlineComments({ commit: pull.head, body, comments }).catch((error) => {
    warn(
      `${forge.name} refused the inline comments, so the findings are listed instead. ${messageOf(error)}`,
    );
  });
}
