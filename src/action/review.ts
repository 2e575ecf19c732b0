// One run on a pull request: review, report, post, and decide the gate.

import { type Review, review } from "mino-sdk/review";
import type { JobOf } from "./events.js";
import { fetchCommits } from "./fetch.js";
import { CANNOT_WRITE, type GitHub, isForbidden } from "./github.js";
import { type Inputs, SEVERITIES } from "./inputs.js";
import type { State } from "./markers.js";
import { prepareChange } from "./options.js";
import { publish, recall } from "./publish.js";
import { openConversation, readPull } from "./pull.js";
import { openQuestions } from "./questions.js";
import { jobSummary, plural } from "./report.js";
import { addJobSummary, annotate, fail, log, setReviewOutputs, skip, warn } from "./runner.js";
import { redactAll } from "./secrets.js";
import { dismissals, readThreads } from "./threads.js";

export async function reviewPull(job: JobOf<"review">, inputs: Inputs, github: GitHub, signal: AbortSignal) {
  const { pull } = job;
  const options = await prepareChange(inputs, pull, signal);
  const conversation = await openConversation(github, pull.number);
  const earlier = await recall(conversation);
  // After a force-push the earlier head is on no branch, but GitHub keeps it for a while.
  if (earlier?.head)
    await fetchCommits(options.cwd, [earlier.head], inputs.githubToken ?? "", signal).catch(() => {});
  const focus = job.focus || inputs.focus;
  const result = await review({ ...options, focus, previous: previous(job, earlier) });
  const whole = { ...result, questions: await openQuestions(result, earlier?.questions, options) };

  const threads = await readThreads(conversation);
  const open = redactAll(withoutDismissed(whole, await dismissals(conversation, threads)));
  const shown = { ...open, head: pull.head.sha, branch: pull.base.ref };
  addJobSummary(jobSummary(shown));
  setReviewOutputs(open);
  gate(shown, inputs.failOn);

  if (inputs.dryRun) return log("This is a dry run, so nothing is posted.");
  if ((await readPull(github, pull.number)).head.sha !== pull.head.sha) {
    return skip("A newer push has overtaken it, so nothing is posted.");
  }
  try {
    await publish(conversation, { pull, earlier, whole, shown, threads, maxComments: inputs.maxComments });
  } catch (error) {
    if (!isForbidden(error)) throw error;
    warn(`${CANNOT_WRITE} The findings are in annotations and the job summary.`);
    for (const finding of shown.findings) annotate(finding);
  }
}

/** Open findings always go along, so that they are checked again. The head tells which can have been fixed. */
function previous({ pull, full }: JobOf<"review">, earlier: State | undefined) {
  if (!earlier) return undefined;
  const findings = [...earlier.findings, ...(earlier.unproved ?? [])];
  return { head: earlier.head, findings, reviewAll: full || earlier.base !== pull.base.ref };
}

function withoutDismissed(review: Review, dismissed: Map<string, string>): Review {
  const notes = review.findings
    .filter(({ id }) => dismissed.has(id))
    .map(({ id, title }) => `Dismissed by ${dismissed.get(id)}: ${title}`);
  const findings = review.findings.filter(({ id }) => !dismissed.has(id));
  return { ...review, findings, notes: [...review.notes, ...notes] };
}

function gate({ status, findings, problems }: Review, failOn: Inputs["failOn"]): void {
  log(`${plural(findings.length, "finding")} open. The review is ${status}.`);
  if (status !== "completed") (failOn === "never" ? warn : fail)(`The review is incomplete. ${problems[0]}`);
  if (failOn === "never") return;
  const blocking = findings.filter(
    ({ severity }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(failOn),
  );
  if (blocking.length > 0)
    fail(`${plural(blocking.length, "open finding")} at or above "fail_on: ${failOn}".`);
}
