// Decides whether an earlier finding is open or fixed. In doubt it is open. docs/reference/proofs.md has the table.
import { originOf } from "../diff/place.js";
import { toProofRun } from "../proof/run-script.js";
import { verifierAnswer } from "../steps/answers.js";
import type { StepContext } from "../steps/context.js";
import type { Known } from "../steps/settle.js";
import { verify } from "../steps/verify.js";
import type { Finding, Proof } from "../types.js";
import { type EarlierFinding, withCurrentFix } from "./follow.js";
import { findMend, lastingMend, type Mend, mendInFiles } from "./mend.js";
import { touchesFinding } from "./news.js";
import { rerunsOf } from "./rerun.js";

/** The finding is fixed if it has a `mend`. */
type Outcome = { finding: Finding; mend?: Mend };

export async function recheck(context: StepContext, earlier: EarlierFinding): Promise<Known> {
  const { site, since } = earlier;
  const { proof } = earlier.finding;
  const { finding, mend } = proof
    ? await recheckProved(context, earlier, proof)
    : await recheckUnproved(context, earlier);
  if (mend) return { status: "fixed", site, finding: { ...finding, mendedBy: mend.ids } };
  const { mendedBy: _, ...open } = finding;
  // A proof that this review made has a current fix already.
  if (proof && open.proof) open.proof = withCurrentFix(open.proof, since);
  return { status: "open", site, finding: open };
}

/** A model that changes its mind must not turn a gate green. */
function doubted({ notes }: StepContext, finding: Finding, reason: string): Outcome {
  const where = JSON.stringify(finding.path);
  notes.push(`The verifier now doubts a finding in ${where}. ${reason}, so it stays open.`);
  return { finding };
}

async function recheckUnproved(context: StepContext, earlier: EarlierFinding): Promise<Outcome> {
  const { finding } = earlier;
  const lasting = await lastingMend(context, earlier);
  if (lasting) return { finding, mend: lasting };
  const hasChanged = (await findMend(context, earlier)).ids.length > 0;
  if (!hasChanged && !(await touchesFinding(context, earlier))) return { finding };
  const { whyUnproved: _, ...claim } = finding;
  const judged = await verify(context, claim, await context.prompts.recheck(finding));
  // The script may need a test that the first commit did not have, so later reviews start from this one.
  if (judged.finding.proof)
    return { finding: { ...judged.finding, origin: originOf(context, earlier.site) } };
  // The first evidence is kept, since its line numbers are those of the commit in `origin`.
  if (judged.outcome !== "refuted")
    return { finding: { ...judged.finding, ...(finding.evidence && { evidence: finding.evidence }) } };
  if (context.revisions.headFailure) return doubted(context, finding, "The set-up failed");
  const mend = await findMend(context, earlier, judged.finding.evidence);
  return mend.ids.length > 0 ? { finding, mend } : doubted(context, finding, "Its lines are as they were");
}

async function recheckProved(context: StepContext, earlier: EarlierFinding, proof: Proof): Promise<Outcome> {
  const { origin, since } = earlier;
  const lasting = await lastingMend(context, earlier);
  const reruns = await rerunsOf(context, earlier);
  const run = context.whyNoCommands ? undefined : await reruns.onHead(proof.script);
  if (!run || run.ended === "not set up") return { finding: earlier.finding, mend: lasting };

  const passes = run.ended === "passed";
  const withEarlierTests = reruns.restoresTests || undefined;
  const finding = passes
    ? earlier.finding
    : { ...earlier.finding, proof: { ...proof, head: toProofRun(run), withEarlierTests } };
  const own = await findMend(context, earlier);
  // No script can pass once the code that it runs has been deleted.
  const isDeleted = own.ids.length > 0 && since?.files.get(origin.path)?.status === "D";
  if (lasting && isDeleted) return { finding, mend: lasting };
  if (passes && (lasting || (await reruns.isProvedFix()))) {
    // A fix that only adds lines, such as a guard, leaves the finding's own lines as they were.
    const mend = lasting ?? (own.ids.length > 0 ? own : mendInFiles(earlier, reruns.fixPaths));
    if (await reruns.failsWithDefect(proof.script, mend.paths)) return { finding, mend };
  }
  // A script that passes on unchanged files is flaky. One that fails can be out of date only if its lines changed.
  const mayBeFixed = passes ? since?.files.size !== 0 : context.news && own.ids.length > 0;
  if (!mayBeFixed) return { finding };

  const prompt = await context.prompts.recheck(finding, run);
  const subject = `a finding in ${JSON.stringify(finding.path)}`;
  const answer = (await context.tasks.run({ agent: "verifier", prompt, subject, output: verifierAnswer }))
    ?.output;
  if (answer?.verdict !== "refuted") return { finding };
  const mend = await findMend(context, earlier, answer.evidence);
  if (isDeleted) return { finding, mend };
  const script = passes ? proof.script : answer.script?.trim();
  const canReplace = async (script: string) =>
    (await reruns.isOutOfDate(proof.script, run, mend.paths)) &&
    (await reruns.onHead(script)).ended === "passed" &&
    (await reruns.runsTheFile(script));
  if (!script || !(passes || (await canReplace(script))))
    return doubted(context, finding, "Its script still fails");
  if (!(await reruns.failsWithDefect(script, mend.paths)))
    return doubted(context, finding, "Its script does not show that the code was mended");
  return { finding: { ...finding, proof: { ...proof, script } }, mend };
}
