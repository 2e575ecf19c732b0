import { checkOptions } from "../sdk/check.js";
import { MinoError, stopped } from "../sdk/core/errors.js";
import { unusedModelNotices } from "../sdk/subagents/role-models.js";
import { awaitAll } from "../util/await-all.js";
import { once } from "../util/once.js";
import { ellipsize } from "../util/text.js";
import { runOwnTests } from "./bench/own-tests.js";
import { judgeClaims } from "./claims/judge.js";
import { isGrounded } from "./diff/place.js";
import { checkEarlier } from "./earlier/check-all.js";
import { type OpenChange, withOpenChange } from "./open.js";
import { type ReviewOptions, reviewOptions } from "./options.js";
import { commonResult, whyNothingIsProved } from "./result.js";
import { fingerprintsOf, knownFingerprints } from "./steps/fingerprints.js";
import { openKeptAnswers } from "./steps/kept-answers.js";
import { chooseReviewers, partBytesFor, planReview } from "./steps/plan.js";
import { promptsFor } from "./steps/prompts.js";
import { reviewPart } from "./steps/review-part.js";
import { readTeamRules } from "./steps/rules.js";
import { settle } from "./steps/settle.js";
import { describeFailures, TaskRunner } from "./steps/tasks.js";
import type { Review } from "./types.js";

const SUMMARY_LENGTH = 1200;
const MAX_TRIVIA = 20;
const NOT_GROUNDED = "cannot be verified: that is no file of the change, and its quote was not found there.";

/** Reviews a change in a throw-away checkout. Rejects if the model could review none of it. */
export async function review(options: ReviewOptions = {}): Promise<Review> {
  const settings = checkOptions(reviewOptions, options, "review");
  return withOpenChange(settings, async (open) => {
    await using kept = await openKeptAnswers(open);
    const tasks = new TaskRunner(open, kept);
    const work = settings.claims ? judgeClaims(open, tasks, settings.claims) : runReview(open, tasks);
    const result = await work.finally(() => {
      if (settings.signal.aborted) throw stopped(settings.signal);
    });
    if (tasks.failures.length === 0) kept?.clear();
    return result;
  });
}

async function runReview(open: OpenChange, tasks: TaskRunner): Promise<Review> {
  const { settings, change, session } = open;
  const { previous, requireProof } = settings;
  const bytes = partBytesFor(open);
  const rules = await readTeamRules(open, bytes);
  const reviewers = chooseReviewers(open);
  const current = await fingerprintsOf(open, reviewers, rules);
  const known = await knownFingerprints(open, current);
  const isKnown = (path: string) => known.has(current.get(path) ?? "");
  const plan = planReview(open, bytes, reviewers, (path) => !previous?.reviewAll && isKnown(path));
  const hasNews = plan.parts.length > 0 || known.size > [...current.keys()].filter(isKnown).length;
  const changed = plan.parts.flat().flatMap(({ file }) => [file.path, file.oldPath]);
  const news = hasNews ? [...new Set(changed)] : undefined;
  const ownTests = once(() => runOwnTests(open));
  const context = { ...open, tasks, news, ownTests, prompts: await promptsFor(open, bytes, rules) };

  const earlier = await checkEarlier(context);
  // The checkout must outlast every command, even when one step has failed.
  const [checked, outcomes] = await awaitAll([
    earlier.checked,
    awaitAll(plan.parts.map((part) => reviewPart(context, plan, part, earlier))),
  ]);
  const failure = tasks.failures.at(-1)?.error;
  if (failure && outcomes.length > 0 && !outcomes.some(({ seen }) => seen)) {
    throw new MinoError(failure.code, `Nothing could be reviewed. ${failure.message}`, {
      outOfSteps: failure.outOfSteps,
    });
  }

  const fresh = outcomes.flatMap(({ judged }) => judged);
  const { questions, preexisting, refuted, fixed, ...settled } = await settle(context, checked, fresh);
  const doubtful = settled.findings.filter((finding) => !isGrounded(finding, change));
  // A weak verifier confirms even a finding in a file that does not exist.
  const findings = settled.findings.map((finding) =>
    doubtful.includes(finding) ? { ...finding, verified: false } : finding,
  );
  const unseen = outcomes.flatMap(({ unseen }) => unseen.map((path) => [path, "its review failed"] as const));
  const left = new Map([...unseen, ...plan.left]);
  const reviewed = change.shown.map(({ path }) => path).filter((path) => !left.has(path));
  // A file counts as reviewed only once its claims have had their verdicts, so that the next review tries again.
  const isJudged =
    whyNothingIsProved(open).length === 0 && !tasks.failures.some(({ agent }) => agent === "verifier");
  const done = [...[...current.keys()].filter(isKnown), ...(isJudged ? reviewed : [])];
  const unusable = [...session.skipped, ...rules.skipped];
  const notes = [
    ...unusedModelNotices(settings.agentModels, session.agents),
    ...describeFailures(tasks.optionalFailures),
    ...unusable.map(({ path, reason }) => `${path} was not used: ${reason}`),
    ...doubtful.map(({ path }) => `A finding in ${JSON.stringify(path)} ${NOT_GROUNDED}`),
  ];
  const summary = joinSummaries(outcomes.flatMap((outcome) => outcome.summary ?? []));
  const trivia = keptTrivia(
    open,
    outcomes.flatMap((outcome) => outcome.trivia),
  );
  return {
    ...commonResult(open, tasks, { findings, problems: plan.problems, notes }),
    ...(summary && { summary }),
    ...(questions.length > 0 && { questions }),
    preexisting: preexisting.filter(({ proof }) => proof || !requireProof),
    ...(trivia.length > 0 && { trivia }),
    refuted,
    fixed,
    reviewed,
    skipped: [...change.skipped, ...[...left].map(([path, reason]) => ({ path, reason }))],
    fingerprints: [...new Set(done.flatMap((path) => current.get(path) ?? []))],
  };
}

/** Keeps one for each line of the change, and none if only graver or proved findings are wanted. */
function keptTrivia({ settings, change }: OpenChange, all: NonNullable<Review["trivia"]>) {
  if (settings.minSeverity !== "minor" || settings.requireProof) return [];
  const inChange = all.filter(({ path, text }) => change.files.has(path) && text.trim());
  return [...new Map(inChange.map((each) => [`${each.line} ${each.path}`, each])).values()]
    .slice(0, MAX_TRIVIA)
    .map((each) => ({ ...each, text: ellipsize(each.text.trim(), 300) }));
}

/** Each part has a summary of its own, and they share the room. */
function joinSummaries(summaries: string[]): string {
  const distinct = [...new Set(summaries)];
  const share = Math.max(200, Math.floor(SUMMARY_LENGTH / distinct.length));
  return ellipsize(distinct.map((text) => ellipsize(text, share)).join("\n\n"), 2 * SUMMARY_LENGTH);
}
