// Decides whether a script proves a finding. docs/reference/proofs.md has the rules.
import { awaitAll } from "../../util/await-all.js";
import type { Edit } from "../steps/answers.js";
import type { Proof } from "../types.js";
import { BenchGaps } from "./bench-gaps.js";
import { FLAWS, ignoresFile, runControls } from "./controls.js";
import { tryCures } from "./cures.js";
import { decidesResult, type RegressionTest, whyUnusable, withTest } from "./regression-test.js";
import { type Experiment, runScript, type ScriptRun, toProofRun } from "./run-script.js";

/** `failed` and `passed` count the runs that the proof rests on. */
export interface Proved {
  proof: Proof;
  failed: number;
  passed: number;
  remarks: string[];
}

export interface NotProved {
  proof?: undefined;
  reason: string;
  /** The output of the run that decided it. */
  output: string;
  /** Each run, under the name of the state that it ran on. */
  runs: Map<string, ScriptRun>;
  /** The script ran the finding's file on the head, and found nothing wrong. */
  didNotReproduce?: boolean;
  /** The script failed on the head, and passed on the base. */
  passesOnBase?: boolean;
  canRetry: boolean;
}

const TIMED_OUT =
  "The script timed out on this change. To show a hang, it must stop the code itself, as with `timeout`.";
const NOT_SET_UP =
  "The run does not count, because a service or the start command failed, or the script passed a limit of the sandbox.";
const NOT_REPRODUCED = "The script passes on this change, so the defect did not reproduce.";

const IDLE_TEST = "The test is not kept: the script's result does not depend on it.";

/** `edits` are the verifier's fix, and `given.script` runs its regression test, if it has one. */
export async function prove(
  given: Experiment,
  edits: readonly Edit[],
  givenTest?: RegressionTest,
): Promise<Proved | NotProved> {
  const test = givenTest && {
    ...givenTest,
    content: givenTest.content.toWellFormed().replace(/(?<!\n)$/, "\n"),
  };
  const experiment = test ? { ...given, script: withTest(given.script, test) } : given;
  const { review, finding, script } = experiment;
  const { revisions } = review;
  const fault = test && (await whyUnusable(review, test));
  if (fault)
    return {
      reason: `The test ${JSON.stringify(test.path)} ${fault}.`,
      output: "",
      runs: new Map(),
      canRetry: true,
    };
  const failure = (await revisions.head.setUp()).failure?.output;
  if (failure)
    return { reason: "The set-up of this change failed.", output: failure, runs: new Map(), canRetry: false };

  const onHead = runScript(revisions, revisions.head, script);
  const [head, base, { tried, cure, suggestionFailed, remarks }] = await awaitAll([
    onHead,
    runScript(revisions, revisions.base, script),
    tryCures(experiment, edits, onHead),
  ]);
  const runs = new Map<string, ScriptRun>().set("On the head", head).set("On the base", base);
  for (const { where, run } of tried) runs.set(where, run);
  const passesOnBase = head.ended === "failed" && base.ended === "passed";
  const noProof = (reason: string, { output } = head) => ({
    reason,
    output,
    runs,
    passesOnBase,
    canRetry: true,
  });
  const file = JSON.stringify(finding.path);

  if ([...runs.values()].some(({ services }) => services.length > 0)) return noProof(FLAWS.sharedService());
  if (head.ended === "not set up") return noProof(NOT_SET_UP);
  if (head.ended === "timed out") return noProof(TIMED_OUT);
  const gap =
    head.ended === "failed" && (await new BenchGaps(experiment).find({ files: new Map(), run: head }, cure));
  if (gap) return noProof(`The script failed because it needed ${gap}.`);
  if (head.ended === "passed" || !cure) {
    // A script that never ran the file says nothing about it, for or against.
    if (await ignoresFile(experiment, head)) return noProof(FLAWS.neverRanFile(file));
    if (head.ended === "passed") return { ...noProof(NOT_REPRODUCED), didNotReproduce: true };
    const failures = tried.map(({ where }) => `It fails ${where.toLowerCase()} too.`);
    return noProof([`No change of ${file} made the script pass.`, ...failures, ...remarks].join(" "));
  }

  const stale = await new BenchGaps(experiment).findStale({ files: new Map(), run: head }, cure);
  if (stale) return noProof(stale);

  const { wrong, failed, passed } = await runControls(experiment, head, cure);
  if (wrong) {
    runs.set(wrong.where, wrong.run);
    return noProof(FLAWS[wrong.flaw](file, wrong.where), wrong.run);
  }
  const keepsTest = test && (await decidesResult(given, test, head, cure));
  if (test && !keepsTest) remarks.push(IDLE_TEST);
  const { patch, run } = cure;
  const proof: Proof = {
    script,
    head: toProofRun(head),
    base: toProofRun(base),
    ...(patch === undefined ? { passesReverted: true } : { fix: { ...toProofRun(run), patch } }),
    ...(suggestionFailed && { suggestionFailed }),
    ...(keepsTest && { test }),
  };
  return { proof, failed: failed + 1, passed: passed + 1, remarks };
}
