import { redactReview } from "../../review/report/redact.js";
import { review } from "../../review/review.js";
import { messageOf } from "../../util/errors.js";
import { postedOrForbidden } from "../api/http.js";
import { fetchChange, fetchCommits } from "../fetch.js";
import type { Discussion, PullRun } from "../forge.js";
import { type PullRecord, readRecord } from "../record/record.js";
import { dismissedThreads } from "../record/threads.js";
import { draftAnswers, warnUnanswered } from "../replies/conversation.js";
import { waitingConversations } from "../replies/replies.js";
import { asShown, withFindingsOfOthers, withoutWithdrawn, withUsageOfReplies } from "./account.js";
import { withEarlierAsides } from "./asides.js";
import { linkedIssues } from "./linked-issues.js";
import { publish } from "./publish.js";

/**
 * Reviews a pull request, going on from what earlier runs left on it unless `reviewAll` is set, and answers
 * the replies that wait. The review that it returns has no dismissed or withdrawn findings, and no secrets.
 * Nothing is posted before `post`.
 */
export async function reviewPull(run: PullRun, reviewAll: boolean) {
  const { forge, pull } = run;
  const options = await fetchChange(run);
  const discussion = await forge.openDiscussion(pull.number);
  const before = await readRecord(discussion);
  const issue = options.issue ?? (await linkedIssues(run));
  const result = await review({ ...options, issue, previous: await previousOf(run, before, reviewAll) });

  // From here on, a host that fails must not cost the review.
  const record = await readRecord(discussion).catch((error) => {
    run.warn(`The threads are taken as they were before the review. ${messageOf(error)}`);
    return before;
  });
  const answers = run.dryRun ? [] : await answerWaiting(run, discussion, record);
  const withdrawnNow = answers.flatMap(({ withdrawal, thread }) => (withdrawal ? thread.finding : []));
  const withdrawn = [...record.withdrawn, ...withdrawnNow];
  const dismissed = await dismissedThreads(run, record.threads);
  const usages = answers.map(({ usage }) => usage);
  const asides = await withEarlierAsides(result, before.state, options);
  // A review on request may have a focus of its own, which must not make the next push review everything again.
  const earlierFingerprints = (reviewAll && before.state?.fingerprints) || [];
  const fingerprints = [...new Set([...(result.fingerprints ?? []), ...earlierFingerprints])];
  const unredacted = { ...withUsageOfReplies(result, usages), ...asides, fingerprints };
  const own = redactReview(unredacted, run.redact);
  const account = (latest: PullRecord) => {
    const whole = withoutWithdrawn(withFindingsOfOthers(own, latest, options.requireProof), withdrawn);
    return { whole, shown: asShown(whole, withdrawn, dismissed) };
  };

  async function post(maxComments: number): Promise<"posted" | "overtaken" | "closed" | "forbidden"> {
    const now = await forge.readPull(pull.number);
    if (!now.isOpen) return "closed";
    if (now.head !== pull.head) return "overtaken";
    return postedOrForbidden(publish(run, { discussion, record, account, dismissed, answers, maxComments }));
  }
  return { review: account(record).shown, post };
}

/** Returns what the review goes on from, and fetches the commits at which those findings were made. */
async function previousOf(run: PullRun, record: PullRecord, reviewAll: boolean) {
  const { summaries, state, open, fixed, withdrawn } = record;
  if (summaries.length > 0 && !state)
    run.warn("The summary's marker is damaged, or from a later Mino. Reviewing the whole change.");
  const head = state?.head ?? null;
  const origins = [...open, ...fixed, ...withdrawn].flatMap(
    ({ origin }) => (origin ? origin.commit : head) ?? [],
  );
  // After a force-push these commits are on no branch, but the host keeps them for a while.
  const commits = [...new Set(origins)];
  if (commits.length > 0)
    await fetchCommits(run, commits).catch(async () => {
      // One commit that is gone fails the whole fetch.
      if (commits.length > 1) for (const commit of commits) await fetchCommits(run, [commit]).catch(() => {});
    });
  return { head, findings: open, fixed, withdrawn, fingerprints: state?.fingerprints ?? [], reviewAll };
}

async function answerWaiting(run: PullRun, discussion: Discussion, { threads }: PullRecord) {
  const { answers, failures } = await waitingConversations(run, discussion, threads).then(
    (conversations) => draftAnswers(run, conversations),
    (error) => ({ answers: [], failures: [error] }),
  );
  for (const error of failures) warnUnanswered(run, error);
  return answers;
}
