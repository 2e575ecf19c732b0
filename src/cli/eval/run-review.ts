import { review } from "mino-sdk/review";
import { baseline } from "./baseline.js";
import { type Attempt, noticesOf, type RunOutcome, spent } from "./results.js";
import type { Defect } from "./review-case.js";
import type { LiveService } from "./run-agent.js";
import { judge } from "./score.js";
import { observe, type Scratch } from "./scratch.js";
import type { StagedChange } from "./stage.js";

const LAST_COMMIT = { base: "HEAD~1", head: "HEAD" };

/**
 * The run passes when the full review is complete, and finds the defects and nothing else.
 * The baseline has a clock of its own, so that a slow one costs the review nothing.
 */
export async function runReview(
  change: StagedChange,
  defects: readonly Defect[],
  scratch: Scratch,
  service: LiveService,
): Promise<RunOutcome> {
  const single = await baseline(change, scratch, service);
  const { events, ...run } = await observe(scratch, async (place, signal) => {
    const result = await review({ ...service, ...change.options, ...place, signal, ...LAST_COMMIT });
    if (result.reviewed.length === 0 && result.status !== "partial")
      throw new Error("Every changed file was skipped.");
    return result;
  });
  const { findings = [], refuted = [], notes = [], problems = run.problems } = run.result ?? {};
  const verified = judge({ claims: findings, problems, events }, defects);
  // A review with no verifier would also have reported the findings that the verifier refuted, and proved none.
  const claims = [...findings, ...refuted].map((finding) => ({ ...finding, proof: undefined }));
  const beforeVerifier = events.filter(({ subagent }) => subagent?.agent !== "verifier");
  const unverified = judge({ claims, problems, events: beforeVerifier }, defects);
  const allEvents = [...single.events, ...events];
  return {
    failures: failuresOf(verified),
    notices: [
      ...(change.notes ?? []),
      ...notes,
      ...single.problems.map((problem) => `the one-request baseline failed: ${problem}`),
      ...noticesOf(allEvents),
    ],
    usage: spent(allEvents),
    review: { baseline: judge(single, defects), unverified, verified },
  };
}

function failuresOf({ problems, missed, findings }: Attempt): string[] {
  if (problems.length > 0) return problems.map((problem) => `incomplete review: ${problem}`);
  const wrong = findings.filter(({ correct }) => !correct);
  return [
    ...missed.map((place) => `missed the defect at ${place}`),
    ...wrong.map(({ path, line, title }) => `false finding at ${path}:${line ?? "?"}: ${title}`),
  ];
}
