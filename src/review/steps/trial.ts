import type { AnswerCheck } from "../../sdk/agent/answer.js";
import { isGrounded } from "../diff/place.js";
import type { OpenChange } from "../open.js";
import { type NotProved, type Proved, prove } from "../proof/prove.js";
import { whyUnproved } from "../report/proof-wording.js";
import type { Finding, Judged } from "../types.js";
import type { VerifierAnswer } from "./answers.js";
import type { StepContext } from "./context.js";
import { mayBeOld } from "./old-defects.js";
import { acceptedMessage, refusedMessage } from "./proof-messages.js";

/** Each try is another chance for a random script to get through, so `REPEATS` in proof/controls.ts depends on this. */
const MAX_TRIES = 3;

export type TrialContext = OpenChange & Pick<StepContext, "tasks">;

/** Runs the scripts that verifiers submit for one finding, and works out what their verdict makes of it. */
export class Trial {
  readonly canProve: boolean;
  #attempt?: Proved | NotProved;
  #tries = 0;

  constructor(
    private readonly review: TrialContext,
    readonly finding: Finding,
    isInCode = isGrounded(finding, review.change),
  ) {
    this.canProve = !review.whyNoCommands && isInCode;
  }

  /** Returns an objection if the script is no proof and may be tried again. */
  async check({ verdict, script, fix, test, standIns }: VerifierAnswer): ReturnType<AnswerCheck<unknown>> {
    const { review, finding } = this;
    if (verdict === "refuted" || !script?.trim() || !this.canProve) return undefined;
    if (this.#tries >= MAX_TRIES || this.#attempt?.proof) return undefined;
    // One response may submit several scripts at once, so a try counts from its start.
    const triesLeft = MAX_TRIES - ++this.#tries;
    const result = await review.tasks.proofSlots.use(review.settings.signal, () =>
      prove({ review, finding, script }, fix ?? [], test ?? undefined),
    );
    if (result.proof && standIns?.length) result.proof.standIns = standIns;
    if (!this.#attempt?.proof) this.#attempt = result;
    if (result.proof) return { remark: acceptedMessage(result) };
    return result.canRetry && triesLeft > 0
      ? refusedMessage(result, triesLeft)
      : { remark: refusedMessage(result, 0) };
  }

  /** Spends a try on a script that is not to be run, so that no verifier is sent back for ever. */
  refuse(reason: string): string | undefined {
    return ++this.#tries < MAX_TRIES ? reason : undefined;
  }

  /** With no answer, nothing changes. */
  judge(answer: VerifierAnswer | undefined): Judged {
    if (!answer) return { finding: this.finding, outcome: "open" };
    const { verdict, evidence } = answer;
    const { proof: _, ...withoutProof } = this.finding;
    if (verdict === "refuted")
      return { finding: { ...withoutProof, verified: false, evidence }, outcome: verdict };
    const finding = withAttempt({ ...this.finding, verified: true, evidence }, this.#attempt);
    const isOpen =
      verdict === "confirmed" ||
      (verdict === "preexisting" && !mayBeOld(finding, this.review.change, this.#attempt));
    return { finding, outcome: isOpen ? "open" : verdict };
  }
}

function withAttempt(finding: Finding, attempt: Proved | NotProved | undefined): Finding {
  const { suggestion: _, ...withoutSuggestion } = finding;
  if (attempt?.proof)
    return { ...(attempt.proof.suggestionFailed ? withoutSuggestion : finding), proof: attempt.proof };
  // An earlier finding keeps the proof that it came with.
  if (!attempt || finding.proof) return finding;
  return { ...finding, verified: !attempt.didNotReproduce, whyUnproved: whyUnproved(attempt) };
}
