import { type Review, review } from "mino-sdk/review";
import { fetchChange, fetchCommits } from "./fetch.js";
import type { PullRun } from "./forge.js";
import { isForbidden } from "./http.js";
import { publish, readEarlierState, redactAll } from "./publish.js";
import { openQuestions } from "./questions.js";
import { dismissals, readThreads } from "./threads.js";

/**
 * Reviews a pull request, going on from what an earlier run left on it unless `reviewAll` is set.
 * The review that it returns has no dismissed findings and no secrets. Nothing is posted before `post`.
 */
export async function reviewPull(run: PullRun, reviewAll: boolean) {
  const { forge, pull } = run;
  const options = await fetchChange(run);
  const discussion = await forge.openDiscussion(pull.number);
  const earlier = await readEarlierState(run, discussion);
  // After a force-push the earlier head is on no branch, but the host keeps it for a while.
  if (earlier?.head) await fetchCommits(run, [earlier.head]).catch(() => {});
  // Open findings are always checked again. The earlier head tells which of them can have been fixed.
  const previous = earlier && {
    head: earlier.head,
    findings: [...earlier.findings, ...(earlier.unproved ?? [])],
    reviewAll: reviewAll || earlier.base !== pull.branch,
  };
  const result = await review({ ...options, previous });
  const whole = { ...result, questions: await openQuestions(result, earlier?.questions, options) };
  const threads = await readThreads(discussion);
  const shown = redactAll(run, withoutDismissed(whole, await dismissals(forge, threads)));

  async function post(maxComments: number): Promise<"posted" | "overtaken" | "forbidden"> {
    if ((await forge.readPull(pull.number)).head !== pull.head) return "overtaken";
    return publish(run, { discussion, earlier, whole, shown, threads, maxComments }).then(
      () => "posted",
      (error) => (isForbidden(error) ? "forbidden" : Promise.reject(error)),
    );
  }
  return { review: shown, post };
}

function withoutDismissed(review: Review, dismissed: Map<string, string>): Review {
  const notes = review.findings
    .filter(({ id }) => dismissed.has(id))
    .map(({ id, title }) => `Dismissed by ${dismissed.get(id)}: ${title}`);
  const findings = review.findings.filter(({ id }) => !dismissed.has(id));
  return { ...review, findings, notes: [...review.notes, ...notes] };
}
