import { type Review, review } from "mino-sdk/review";
import { withExtraUsage } from "../review/extra-usage.js";
import { messageOf } from "../util/errors.js";
import { draftAnswers, type ThreadAnswer, warnUnanswered } from "./conversation.js";
import { fetchChange, fetchCommits } from "./fetch.js";
import type { Discussion, PullRun } from "./forge.js";
import { postedOrForbidden } from "./http.js";
import { publish, readEarlierState, redactAll } from "./publish.js";
import { openQuestions } from "./questions.js";
import { waitingConversations } from "./replies.js";
import { dismissals, type FindingThread, readThreads } from "./threads.js";
import { describeWithdrawn, isWithdrawn, withdrawnOf, withoutWithdrawn } from "./withdrawn.js";

/**
 * Reviews a pull request, going on from what an earlier run left on it unless `reviewAll` is set, and answers
 * the replies that wait. The review that it returns has no dismissed or withdrawn findings, and no secrets.
 * Nothing is posted before `post`.
 */
export async function reviewPull(run: PullRun, reviewAll: boolean) {
  const { forge, pull } = run;
  const options = await fetchChange(run);
  const discussion = await forge.openDiscussion(pull.number);
  const earlier = await readEarlierState(run, discussion);
  const threadsBefore = await readThreads(discussion);
  const withdrawnBefore = withdrawnOf(withdrawnIds(threadsBefore), earlier);
  // After a force-push the earlier head is on no branch, but the host keeps it for a while.
  if (earlier?.head) await fetchCommits(run, [earlier.head]).catch(() => {});
  // Open findings are always checked again. The earlier head tells which of them can have been fixed.
  const previous = earlier && {
    head: earlier.head,
    findings: [...earlier.findings, ...(earlier.unproved ?? [])].filter(
      (each) => !isWithdrawn(withdrawnBefore, each),
    ),
    reviewAll: reviewAll || earlier.base !== pull.branch,
  };
  const description = describeWithdrawn(withdrawnBefore, options.description);
  const result = await review({ ...options, description, previous });

  // From here on, a host that fails must not cost the review.
  const threads = await readThreads(discussion).catch((error) => {
    run.warn(`The threads are taken as they were before the review. ${messageOf(error)}`);
    return threadsBefore;
  });
  const answers = run.dryRun ? [] : await answerWaiting(run, discussion, threads, result);
  const withdrawn = withdrawnOf(withdrawnIds(threads, answers), earlier, result.findings);
  const questions = await openQuestions(result, earlier?.questions, options);
  const usages = answers.map(({ usage }) => usage);
  const whole = withoutWithdrawn({ ...withExtraUsage(result, "replies", usages), questions }, withdrawn);
  const shown = redactAll(run, withoutDismissed(whole, await dismissals(run, threads)));

  async function post(maxComments: number): Promise<"posted" | "overtaken" | "closed" | "forbidden"> {
    const now = await forge.readPull(pull.number);
    if (!now.isOpen) return "closed";
    if (now.head !== pull.head) return "overtaken";
    return postedOrForbidden(
      publish(run, { discussion, earlier, whole, shown, threads, answers, withdrawn, maxComments }),
    );
  }
  return { review: shown, post };
}

async function answerWaiting(run: PullRun, discussion: Discussion, threads: FindingThread[], result: Review) {
  const { findings, fixed, usage } = result;
  const { answers, failures } = await waitingConversations(run, discussion, threads).then(
    (conversations) =>
      draftAnswers(run, conversations, { findings: [...findings, ...fixed], spent: [usage] }),
    (error) => ({ answers: [], failures: [error] }),
  );
  for (const error of failures) warnUnanswered(run, error);
  return answers;
}

function withdrawnIds(threads: FindingThread[], answers: ThreadAnswer[] = []): string[] {
  return [
    ...threads.filter(({ kind }) => kind === "withdrawn"),
    ...answers.filter(({ withdrawal }) => withdrawal).map(({ conversation }) => conversation.finding),
  ].map(({ id }) => id);
}

function withoutDismissed(review: Review, dismissed: Map<string, string>): Review {
  const notes = review.findings
    .filter(({ id }) => dismissed.has(id))
    .map(({ id, title }) => `Dismissed by ${dismissed.get(id)}: ${title}`);
  const findings = review.findings.filter(({ id }) => !dismissed.has(id));
  return { ...review, findings, notes: [...review.notes, ...notes] };
}
