// Has verifiers judge findings. Several share one task, since each would read the same files and build the same things.
import type { AnswerCheck } from "../../sdk/agent/answer.js";
import { awaitAll } from "../../util/await-all.js";
import { paragraphs } from "../../util/text.js";
import { squeeze } from "../diff/text.js";
import { withoutComments } from "../earlier/code-changes.js";
import type { Finding, Judged } from "../types.js";
import { type SharedAnswer, sharedAnswer, type VerifierAnswer, verifierAnswer } from "./answers.js";
import type { ArguedClaim } from "./claim-code.js";
import type { StepContext } from "./context.js";
import type { TaskPrompt } from "./prompts.js";
import { PROOF_RULES, resubmitMessage, SHARED_SCRIPT } from "./proof-messages.js";
import { Trial, type TrialContext } from "./trial.js";

const withRules = (prompt: TaskPrompt, trials: Trial[]) => ({
  ...prompt,
  task: paragraphs(prompt.task, trials.some(({ canProve }) => canProve) && PROOF_RULES),
});

/** Judges a finding that holds whether or not the change caused it. If the verifier fails, nothing changes. */
export async function verify(
  context: TrialContext,
  finding: Finding,
  prompt: TaskPrompt,
  isInCode?: boolean,
) {
  const judged = await judgeAlone(context, new Trial(context, finding, isInCode), prompt);
  return judged.outcome === "preexisting" ? { ...judged, outcome: "open" as const } : judged;
}

/** Judges the new claims of one part, in as few tasks as will hold them. The verdicts are in the claims' order. */
export async function verifyAll(context: StepContext, claims: ArguedClaim[]): Promise<Judged[]> {
  const { prompts } = context;
  const all = claims.map((claim) => ({ ...claim, trial: new Trial(context, claim.finding) }));
  const byFile = [...all].sort((a, b) => a.finding.path.localeCompare(b.finding.path, "en"));
  const count = Math.ceil(all.length / prompts.claimsPerTask);
  const size = Math.ceil(all.length / count);
  const judged = new Map<ArguedClaim, Judged>();
  const judgeGroup = async (group: typeof all) => {
    const trials = group.map(({ trial }) => trial);
    const answers = group.length > 1 ? await askTogether(context, trials, await prompts.verify(group)) : [];
    await awaitAll(
      group.map(async (claim, index) => {
        const [{ trial }, answer] = [claim, answers[index]];
        // A claim that a shared task left unanswered gets a task of its own.
        judged.set(
          claim,
          answer ? trial.judge(answer) : await judgeAlone(context, trial, await prompts.verify([claim])),
        );
      }),
    );
  };
  await awaitAll(Array.from({ length: count }, (_, n) => judgeGroup(byFile.slice(n * size, (n + 1) * size))));
  // If nobody judged a defect that was there before, it must not become a finding. The review is partial then.
  return all.flatMap((claim) => {
    const verdict = judged.get(claim);
    return verdict && (!claim.isOld || verdict.finding.evidence !== undefined) ? verdict : [];
  });
}

async function judgeAlone({ tasks }: TrialContext, trial: Trial, prompt: TaskPrompt): Promise<Judged> {
  const result = await tasks.run({
    agent: "verifier",
    prompt: withRules(prompt, [trial]),
    subject: `a finding in ${JSON.stringify(trial.finding.path)}`,
    claim: trial.finding.title,
    output: verifierAnswer,
    checkAnswer: (answer) => trial.check(answer),
  });
  return trial.judge(result?.output);
}

/** What an answer would have Mino run, apart from comments and spacing. */
function checkIn(answer?: VerifierAnswer): string | undefined {
  if (answer?.verdict === "refuted" || !answer?.script?.trim()) return undefined;
  const lines = answer.script.split("\n").map((line) => withoutComments(line, "script.sh"));
  return squeeze(`${lines.join("")}${answer.test?.content}`);
}

/** Returns the last verdict on each trial's claim. A verdict is kept as it arrives, so none is sent twice or lost. */
async function askTogether({ tasks }: TrialContext, trials: Trial[], prompt: TaskPrompt) {
  const answers: (VerifierAnswer | undefined)[] = trials.map(() => undefined);
  const unanswered = () => answers.flatMap((answer, index) => (answer ? [] : index + 1));
  /** These were confirmed with no objection. A model that numbers its next answer afresh must not overturn one. */
  const settled = new Set<number>();
  /** One role's claims are distinct defects, and a script that tests two of them would prove a false one too. */
  const isBorrowed = (index: number, answer: VerifierAnswer) =>
    checkIn(answer) &&
    trials.some(
      ({ finding }, other) =>
        other !== index &&
        finding.agent === trials[index]?.finding.agent &&
        checkIn(answers[other]) === checkIn(answer),
    );

  const checkAnswer: AnswerCheck<SharedAnswer> = async ({ verdicts }) => {
    const before = unanswered().length;
    const given = new Map(verdicts.map((answer) => [answer.claim - 1, answer]));
    for (const index of settled) given.delete(index);
    for (const [index, answer] of given) answers[index] = answer;
    const replies = await awaitAll(
      [...given].map(async ([index, answer]) => {
        const reply = isBorrowed(index, answer)
          ? trials[index]?.refuse(SHARED_SCRIPT)
          : await trials[index]?.check(answer);
        if (typeof reply !== "string" && answer.verdict === "confirmed") settled.add(index);
        const text = typeof reply === "object" ? reply.remark : reply;
        return {
          text: text && `Claim ${index + 1}: ${text}`,
          refused: typeof reply === "string" ? [index + 1] : [],
        };
      }),
    );
    const missing = unanswered().length < before ? unanswered() : [];
    const wanted = [...replies.flatMap(({ refused }) => refused), ...missing];
    const remark = paragraphs(...replies.map(({ text }) => text));
    return wanted.length > 0 ? paragraphs(remark, resubmitMessage(wanted)) : { remark };
  };

  const paths = new Set(trials.map(({ finding }) => JSON.stringify(finding.path)));
  await tasks.run({
    agent: "verifier",
    prompt: withRules(prompt, trials),
    subject: `${trials.length} findings in ${[...paths].join(", ")}`,
    hasFallback: true,
    output: sharedAnswer(trials.length),
    checkAnswer,
  });
  return answers;
}
