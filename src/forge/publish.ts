// Brings the pull request up to date with a review, and reads back what an earlier run left there.
import { randomUUID } from "node:crypto";
import type { Review } from "mino-sdk/review";
import { messageOf } from "../util/errors.js";
import { plural } from "../util/text.js";
import { findComment, putComment } from "./comments.js";
import { postAnswer, type ThreadAnswer, warnUnanswered } from "./conversation.js";
import type { Discussion, LineComment, PullRun } from "./forge.js";
import {
  marker,
  type ReviewState,
  readState,
  STATE_BYTES,
  SUMMARY_START,
  stateMarker,
  withoutProofs,
} from "./markers.js";
import { headline, inlineComment, summary } from "./report.js";
import { type FindingThread, markFixed, openThreads, postedFindings } from "./threads.js";
import type { Withdrawn } from "./withdrawn.js";

interface Publication {
  discussion: Discussion;
  /** This was the state when the run began. */
  earlier: ReviewState | undefined;
  /** This review still has its dismissed findings, and may hold secrets. People see only `shown`. */
  whole: Review & Pick<ReviewState, "questions">;
  shown: Review;
  threads: FindingThread[];
  answers: ThreadAnswer[];
  withdrawn: Withdrawn;
  maxComments: number;
}

export async function readEarlierState({ warn }: PullRun, discussion: Discussion) {
  const comment = await findComment(discussion, SUMMARY_START);
  const state = readState(comment?.body);
  if (comment && !state)
    warn("The summary's marker is damaged, or from a later Mino. Reviewing the whole change.");
  return state;
}

/** Only the summary must arrive: whatever else the host refuses is in it, or is left for the next run. */
export async function publish(run: PullRun, publication: Publication): Promise<void> {
  const { discussion, shown, threads, answers, maxComments } = publication;
  const latest = readState((await findComment(discussion, SUMMARY_START))?.body);
  const known = new Set([...openThreads(threads).keys(), ...(latest?.findings ?? []).map(({ id }) => id)]);
  const comments = shown.findings.flatMap((finding) => {
    if (!finding.inDiff || known.has(finding.id)) return [];
    const { path, line, startLine = line } = finding;
    return { path, line, startLine, body: inlineComment(run, finding) };
  });
  await postInline(run, discussion, comments.slice(0, maxComments));
  const unansweredIds = new Set<string>();
  for (const answer of answers) {
    await postAnswer(run, discussion, answer).catch((error) => {
      warnUnanswered(run, error);
      unansweredIds.add(answer.conversation.finding.id);
    });
  }
  let isComplete = shown.status === "completed";
  for (const finding of shown.fixed) {
    await markFixed(run, threads, finding).catch((error) => {
      run.warn(`A fixed finding is not marked so until the next run. ${messageOf(error)}`);
      isComplete = false;
    });
  }

  // The summary comes last, so that a run which dies sooner is done again. It links what really arrived.
  const posted = openThreads(await postedFindings(discussion).catch(() => threads));
  const links = new Map<string, string>();
  for (const finding of shown.findings) {
    const comment = posted.get(finding.id)?.comment;
    // Another defect on the same line has the same id, and the old comment says nothing of it.
    if (comment?.body.includes(headline(finding))) links.set(finding.id, comment.url);
  }
  const next = nextState(run, publication, isComplete, latest);
  const state = stateMarker(withoutSecrets(run, withFailedWithdrawals(next, publication, unansweredIds)));
  await putComment(
    discussion,
    SUMMARY_START,
    `${state}\n${summary(run, shown, run.forge.commentBytes - STATE_BYTES, links)}`,
  );
}

/** After a failure, the summary shows the findings in full. */
async function postInline({ forge, pull, warn }: PullRun, discussion: Discussion, comments: LineComment[]) {
  if (comments.length === 0) return;
  const body = (count: number) =>
    `${marker("review", randomUUID())}\nMino has ${plural(count, "new finding")} in ${pull.head}.`;
  await discussion.addInlineComments({ commit: pull.head, body, comments }).catch((error) => {
    warn(
      `${forge.name} refused the inline comments, so the findings go into the summary. ${messageOf(error)}`,
    );
  });
}

/** Redacts each string in plain JSON, before escaping, cutting or compressing can disguise a secret. */
export function redactAll<T>({ redact }: PullRun, data: T): T {
  return JSON.parse(JSON.stringify(data), (_, value) => (typeof value === "string" ? redact(value) : value));
}

/** A script with a secret taken out is not the one that was seen to fail, so its proof is dropped. */
function withoutSecrets(run: PullRun, state: ReviewState): ReviewState {
  const holdsSecret = (text = "") => run.redact(text) !== text;
  return redactAll(
    run,
    withoutProofs(state, ({ script, fix }) => [script, fix?.patch].some(holdsSecret)),
  );
}

/** Only its comment makes a finding withdrawn. Until that is edited, the next run must still know the finding. */
function withFailedWithdrawals(
  state: ReviewState,
  { earlier, withdrawn }: Publication,
  unansweredIds: Set<string>,
): ReviewState {
  const kept = earlier?.findings.filter(({ id }) => unansweredIds.has(id) && withdrawn.ids.has(id)) ?? [];
  return { ...state, findings: [...state.findings, ...kept] };
}

function nextState(
  { pull }: PullRun,
  { earlier, whole, withdrawn }: Publication,
  isComplete: boolean,
  latest?: ReviewState,
): ReviewState {
  // Another run on this commit may have recorded findings while this one worked.
  const { unproved = [], questions = [] } = whole;
  const seen = [earlier?.findings ?? [], earlier?.unproved ?? [], whole.findings, unproved, questions];
  const judged = new Set(seen.flat().map(({ id }) => id));
  const others = latest?.findings.filter(({ id }) => !judged.has(id) && !withdrawn.ids.has(id)) ?? [];
  const [base, findings] = [pull.branch, [...whole.findings, ...others]];
  const state = {
    base,
    head: pull.head,
    findings,
    unproved,
    questions,
    ...(withdrawn.findings.length > 0 && { withdrawn: withdrawn.findings }),
  };
  if (isComplete) return state;
  // The next run starts again from the last complete review, and a push may undo these fixes before then.
  return {
    ...state,
    head: earlier?.base === base ? earlier.head : null,
    findings: [...findings, ...whole.fixed],
  };
}
