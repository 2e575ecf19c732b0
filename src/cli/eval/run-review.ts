import { devNull } from "node:os";
import type { SessionEvent } from "mino-sdk";
import { review } from "mino-sdk/review";
import { git } from "../../git/run.js";
import { baseline } from "./baseline.js";
import { type Attempt, noticesOf, type RunOutcome, spent } from "./results.js";
import type { ReviewCase } from "./review-case.js";
import type { LiveService } from "./run-agent.js";
import { judge } from "./score.js";
import { type Scratch, whyEnded, writeTree } from "./scratch.js";

/**
 * The run passes when the full review is complete, and finds the defects and nothing else.
 * The baseline has a clock of its own, so that a slow one costs the review nothing.
 */
export async function runReview(
  test: ReviewCase,
  scratch: Scratch,
  service: LiveService,
): Promise<RunOutcome> {
  const diff = await commitChange(test, scratch.cwd);
  const single = await baseline(diff, test, scratch, service);
  const { findings, refuted, problems, notes, events } = await reviewOnce(scratch, service);
  const verified = judge({ claims: findings, problems, events }, test.defects);
  // A review with no verifier would also have reported the findings that the verifier refuted.
  const beforeVerifier = events.filter(({ subagent }) => subagent?.agent !== "verifier");
  const unverified = judge(
    { claims: [...findings, ...refuted], problems, events: beforeVerifier },
    test.defects,
  );
  const allEvents = [...single.events, ...events];
  return {
    failures: failuresOf(verified),
    notices: [
      ...notes,
      ...single.problems.map((problem) => `the one-request baseline failed: ${problem}`),
      ...noticesOf(allEvents),
    ],
    usage: spent(allEvents),
    review: { baseline: judge(single, test.defects), unverified, verified },
  };
}

async function reviewOnce({ cwd, home, deadline }: Scratch, service: LiveService) {
  const signal = deadline();
  const events: SessionEvent[] = [];
  const onEvent = (event: SessionEvent) => events.push(event);
  const result = await review({ ...service, cwd, home, signal, onEvent, base: "HEAD~1", head: "HEAD" }).then(
    (result) => (result.reviewed.length > 0 ? result : failed("Every changed file was skipped.")),
    (error) => failed(whyEnded(error, signal)),
  );
  return { ...result, events };
}

const failed = (problem: string) => ({ findings: [], refuted: [], problems: [problem], notes: [] });

function failuresOf({ problems, missed, findings }: Attempt): string[] {
  if (problems.length > 0) return problems.map((problem) => `incomplete review: ${problem}`);
  const wrong = findings.filter(({ correct }) => !correct);
  return [
    ...missed.map((place) => `missed the defect at ${place}`),
    ...wrong.map(({ path, line, title }) => `false finding at ${path}:${line ?? "?"}: ${title}`),
  ];
}

/** Commits the base and then the head, and returns their diff. */
async function commitChange({ base, head }: ReviewCase, cwd: string): Promise<string> {
  // None of the user's settings, such as signing, applies here.
  const env = { GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const config = {
    "user.name": "Mino",
    "user.email": "mino@example.invalid",
    "core.attributesFile": devNull,
  };
  const run = (...args: string[]) => git(args, { cwd, env, config });
  await run("init");
  for (const files of [base, head]) {
    await writeTree(cwd, files);
    await run("add", "--all", "--force");
    await run("commit", "--allow-empty", "--message", "Change");
  }
  // A model repeats the paths as it is shown them.
  return (await run("diff", "--no-prefix", "HEAD~1", "HEAD")).toString();
}
