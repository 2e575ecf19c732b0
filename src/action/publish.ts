// Brings the pull request up to date with a review, and reads back what an earlier run left there.
import type { Review } from "mino-sdk/review";
import { type Anchored, postInline } from "./inline.js";
import { readState, STATE_BYTES, type State, stateMarker, withoutProofs } from "./markers.js";
import type { Conversation, PullData } from "./pull.js";
import { COMMENT_BYTES, headline, type Reviewed, summary } from "./report.js";
import { warn } from "./runner.js";
import { holdsSecret, redactAll } from "./secrets.js";
import { markFixed, postedFindings, type Threads } from "./threads.js";

const SUMMARY = "<!-- mino:summary ";

interface Run {
  pull: PullData;
  /** The state when the run began. */
  earlier: State | undefined;
  /** The review with its dismissed findings and all open questions. It may still hold secrets. */
  whole: Review & Pick<State, "questions">;
  /** The review as people see it. */
  shown: Reviewed;
  threads: Threads;
  maxComments: number;
}

export async function recall(conversation: Conversation): Promise<State | undefined> {
  const comment = await conversation.findComment(SUMMARY);
  const state = readState(comment?.body);
  if (comment && !state)
    warn("The summary's marker is damaged, or from a later Mino. Reviewing the whole change.");
  return state;
}

export async function publish(conversation: Conversation, run: Run): Promise<void> {
  const { shown, threads } = run;
  const latest = readState((await conversation.findComment(SUMMARY))?.body);
  const known = new Set([...threads.keys(), ...(latest?.findings ?? []).map(({ id }) => id)]);
  const fresh = shown.findings.filter(
    (finding): finding is Anchored => finding.inDiff && !known.has(finding.id),
  );
  await postInline(conversation, shown, fresh.slice(0, run.maxComments));
  for (const finding of shown.fixed) await markFixed(conversation, threads, finding, shown.head);

  // Last, so that a run which dies sooner is done again. GitHub is asked which comments really arrived.
  const posted = await postedFindings(conversation);
  const links = new Map<string, string>();
  for (const finding of shown.findings) {
    const comment = posted.get(finding.id);
    // Another defect on the same line has the same id, and the old comment says nothing of it.
    if (comment?.body.includes(headline(finding))) links.set(finding.id, comment.html_url);
  }
  const text = summary(shown, COMMENT_BYTES - STATE_BYTES, links);
  await conversation.putComment(SUMMARY, `${stateMarker(withoutSecrets(nextState(run, latest)))}\n${text}`);
}

/** A script with a secret taken out is not the one that was seen to fail, so it is never run. */
function withoutSecrets(state: State): State {
  return redactAll(withoutProofs(state, ({ script, fix }) => [script, fix?.patch ?? ""].some(holdsSecret)));
}

function nextState({ pull, earlier, whole }: Run, latest: State | undefined): State {
  // Another run on this commit may have recorded findings while this one worked.
  const { unproved = [], questions = [] } = whole;
  const seen = [earlier?.findings ?? [], earlier?.unproved ?? [], whole.findings, unproved, questions];
  const judged = new Set(seen.flat().map(({ id }) => id));
  const others = latest?.findings.filter(({ id }) => !judged.has(id)) ?? [];
  const [base, findings] = [pull.base.ref, [...whole.findings, ...others]];
  const state = { base, head: pull.head.sha, findings, unproved, questions };
  if (whole.status === "completed") return state;
  // The next run starts again from the last complete review, and a push may undo these fixes before then.
  return {
    ...state,
    head: earlier?.base === base ? earlier.head : null,
    findings: [...findings, ...whole.fixed],
  };
}
