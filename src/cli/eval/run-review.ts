import { execFile } from "node:child_process";
import { devNull } from "node:os";
import { promisify } from "node:util";
import type { SessionEvent } from "mino-sdk";
import { review } from "mino-sdk/review";
import { baseline } from "./baseline.js";
import { type Attempt, type Outcome, spent, totalUsage } from "./results.js";
import type { ReviewCase } from "./review-case.js";
import type { Service } from "./run-agent.js";
import { judge } from "./score.js";
import { type Scratch, whyEnded, writeTree } from "./scratch.js";

/** The run passes when the full review is complete, and finds the defects and nothing else. */
export async function runReview(test: ReviewCase, scratch: Scratch, service: Service): Promise<Outcome> {
  const diff = await commitChange(test, scratch.cwd);
  const single = judge(await baseline(diff, test, scratch, service), test.defects);
  const both = await reviewOnce(scratch, service);
  const [unverified, verified] = [judge(both.unverified, test.defects), judge(both.verified, test.defects)];
  return {
    failures: failuresOf(verified),
    notices: [
      ...both.notes,
      ...single.problems.map((problem) => `the one-request baseline failed: ${problem}`),
    ],
    usage: totalUsage([single, verified]),
    review: { baseline: single, unverified, verified },
  };
}

/** What the verifier refuted, a review without it would have reported. */
async function reviewOnce({ cwd, home, signal }: Scratch, service: Service) {
  const events: SessionEvent[] = [];
  const onEvent = (event: SessionEvent) => events.push(event);
  const options = { ...service, cwd, home, signal, onEvent, base: "HEAD~1", head: "HEAD" };
  const { findings, refuted, problems, notes } = await review(options).then(
    (result) => (result.reviewed.length > 0 ? result : failed("Every changed file was skipped.")),
    (error) => failed(whyEnded(error, signal)),
  );
  const beforeVerifier = events.filter(({ subagent }) => subagent?.agent !== "verifier");
  return {
    verified: { claims: findings, problems, usage: spent(events) },
    unverified: { claims: [...findings, ...refuted], problems, usage: spent(beforeVerifier) },
    notes,
  };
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
  // None of the user's hooks, signing or GIT_DIR applies here.
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: devNull, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=Mino", "-c", "user.email=mino@example.invalid"];
  const git = (...args: string[]) =>
    promisify(execFile)("git", [...identity, ...args], { cwd, env, maxBuffer: Infinity });
  await git("init");
  for (const files of [base, head]) {
    await writeTree(cwd, files);
    await git("add", "--all", "--force");
    await git("commit", "--allow-empty", "--message", "Change");
  }
  return (await git("diff", "HEAD~1", "HEAD")).stdout;
}
