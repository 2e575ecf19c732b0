import { readContextFiles } from "../sdk/catalog/context-files.js";
import { checkOptions } from "../sdk/core/check.js";
import { MinoError } from "../sdk/core/errors.js";
import { addUsage, NO_USAGE } from "../sdk/core/usage.js";
import { partBytes } from "./diff/parts.js";
import { isGrounded } from "./diff/place.js";
import { type Workbench, withWorkbench } from "./open.js";
import { type ReviewOptions, reviewOptions } from "./options.js";
import { settle } from "./steps/merge.js";
import { planReview } from "./steps/plan.js";
import { readEarlier } from "./steps/previous.js";
import { promptsFor } from "./steps/prompts.js";
import { reviewPart, verify } from "./steps/review-part.js";
import { Crew } from "./steps/tasks.js";
import type { Review } from "./types.js";

const FULL_REVIEW = "The earlier review's commit is not in this history, so the whole change was reviewed.";
const NOT_GROUNDED = "cannot be verified: that is no file of the change, and its quote was not found there.";

/** Reviews a change in a throw-away checkout. Rejects if the model could review none of it. */
export async function review(options: ReviewOptions = {}): Promise<Review> {
  return withWorkbench(checkOptions(reviewOptions, options, "review"), runReview);
}

async function runReview(bench: Workbench): Promise<Review> {
  const { settings, change, session, checkout } = bench;
  const bytes = partBytes(settings.model.contextWindow);
  const earlier = settings.previous && (await readEarlier(bench, settings.previous));
  const plan = planReview(bench, bytes, earlier?.altered);
  const context = await readContextFiles(
    { root: bench.catalogRoot, home: settings.home },
    settings.contextFiles,
  );
  const prompts = promptsFor(settings, change, bytes, context.text);
  const crew = new Crew(session, settings.signal);

  const rechecks = (earlier?.findings ?? []).map((finding) => {
    return { finding, verdict: verify(crew, finding, prompts.recheck(finding)) };
  });
  const [rechecked, outcomes] = await Promise.all([
    Promise.all(rechecks.map(({ verdict }) => verdict)),
    Promise.all(plan.parts.map((part) => reviewPart({ ...bench, crew, prompts, plan }, part, rechecks))),
  ]);
  const failure = crew.failures.at(-1)?.error;
  if (failure && outcomes.length > 0 && !outcomes.some(({ seen }) => seen)) {
    throw new MinoError(failure.code, `Nothing could be reviewed. ${failure.message}`);
  }

  const { findings, refuted, fixed } = settle(
    rechecked,
    outcomes.flatMap(({ verdicts }) => verdicts),
  );
  const doubtful = new Set(
    findings.filter((finding) => !isGrounded(finding, change)).map(({ path }) => path),
  );
  const unseen = outcomes.flatMap(({ unseen }) => unseen.map((path) => [path, "its review failed"] as const));
  const left = new Map([...unseen, ...plan.left]);
  const problems = [...plan.problems, ...crew.problems];
  const unusable = [...session.skipped, ...context.skipped];
  return {
    status: problems.length > 0 ? "partial" : "completed",
    base: change.mergeBase,
    head: settings.head ? checkout.commit : null,
    // A weak verifier confirms even what it cannot have read.
    findings: findings.map((finding) =>
      isGrounded(finding, change) ? finding : { ...finding, verified: false },
    ),
    refuted,
    fixed,
    reviewed: change.shown.map(({ path }) => path).filter((path) => !left.has(path)),
    skipped: [...change.skipped, ...[...left].map(([path, reason]) => ({ path, reason }))],
    problems,
    notes: [
      ...bench.notes,
      ...unusable.map(({ path, reason }) => `${path} was not used: ${reason}`),
      ...[...doubtful].map((path) => `A finding in ${JSON.stringify(path)} ${NOT_GROUNDED}`),
      ...(settings.previous?.head && !earlier?.altered ? [FULL_REVIEW] : []),
    ],
    usage: [...crew.usage.values()].reduce(addUsage, NO_USAGE),
    usageByAgent: Object.fromEntries(crew.usage),
  };
}
