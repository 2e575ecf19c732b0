import type * as z from "zod";
import type { AnswerCheck } from "../../sdk/agent/answer.js";
import { MinoError, stopped } from "../../sdk/core/errors.js";
import { addUsage, NO_USAGE, type Usage } from "../../sdk/core/usage.js";
import { Semaphore } from "../../util/semaphore.js";
import { ellipsize } from "../../util/text.js";
import type { OpenChange } from "../open.js";
import type { KeptAnswers } from "./kept-answers.js";
import type { TaskPrompt } from "./prompts.js";

interface ReviewTask<T> {
  agent: string;
  prompt: TaskPrompt;
  /** What the task is about, for its events and for the report of its failure. */
  subject: string;
  /** The title of the claim that it judges. Events add it to the subject. */
  claim?: string;
  /** The review is whole without it, so its failure is only a note. */
  optional?: boolean;
  /** Other tasks take over if it fails, and only their failure counts. */
  hasFallback?: boolean;
  output?: z.ZodType<T>;
  checkAnswer?: AnswerCheck<T>;
}

const REUSED =
  "Some answers are those of an unfinished review of the same code. Their scripts were run again.";

type Failure = { agent: string; subject: string; error: MinoError };

/** Runs a review's tasks, and keeps account of their tokens and their failures. */
export class TaskRunner {
  readonly usage = new Map<string, Usage>();
  readonly failures: Failure[] = [];
  readonly optionalFailures: Failure[] = [];
  /** One task may submit many scripts at once, which must not starve each other into their time limits. */
  readonly proofSlots: Semaphore;

  constructor(
    private readonly review: OpenChange,
    private readonly kept?: KeptAnswers,
  ) {
    this.proofSlots = new Semaphore(review.settings.limits.concurrentSubagents);
  }

  /** Runs a task on a bench of its own. Returns undefined if it fails. */
  async run<T = undefined>(given: ReviewTask<T>): Promise<{ text: string; output?: T } | undefined> {
    const { agent, prompt, output, checkAnswer } = given;
    const kept = await this.kept?.forTask(agent, prompt.steadyText ?? prompt.task);
    // A later answer adds to the earlier ones, so if one does not fit, none serves.
    const replayed = output?.array().safeParse(kept?.earlier?.submitted).data ?? [];
    if (kept?.earlier && (!output || replayed.length > 0)) {
      // The check runs the scripts, so no proof is ever taken from a file.
      for (const answer of replayed) await checkAnswer?.(answer, this.review.settings.signal);
      this.review.notes.push(REUSED);
      return { text: kept.earlier.text, output: replayed.at(-1) };
    }
    const submitted: T[] = [];
    const result = await this.#ask({
      ...given,
      async checkAnswer(answer, signal) {
        submitted.push(answer);
        return checkAnswer?.(answer, signal);
      },
    });
    // An answer given on a broken bench must not stand once the bench works.
    if (this.review.revisions.headFailure) return result;
    // One response may submit several answers, and then the last may not be the one that stands.
    if (result && !result.limitReached && submitted.at(-1) === result.output)
      kept?.keep(result.text, submitted);
    return result;
  }

  async #ask<T>(given: ReviewTask<T>) {
    const { agent, prompt, subject, claim, optional, hasFallback, output, checkAnswer } = given;
    const { session, revisions, settings } = this.review;
    const { signal } = settings;
    await using bench = await revisions.open(revisions.head);
    const task = {
      agent,
      task: prompt.task,
      shared: prompt.shared,
      subject: claim ? `${subject}: ${claim}` : subject,
      workspace: bench.workspace,
    };
    const batch = await session.runTasks([task], { signal, output, checkAnswer });
    if (signal.aborted) throw stopped(signal);
    this.usage.set(agent, addUsage(this.usage.get(agent) ?? NO_USAGE, batch.usage));
    const [result] = batch.results;
    if (result?.status === "completed" && result.limitReached && !optional)
      this.review.notes.push(`${agent} ran out of steps on ${subject}, and answered with what it had.`);
    if (!result || result.status === "completed") return result;
    if (hasFallback) return undefined;
    const failures = optional ? this.optionalFailures : this.failures;
    const error = new MinoError(result.error.code, result.error.message, { outOfSteps: result.limitReached });
    failures.push({ agent, subject, error });
    return undefined;
  }
}

/** Writes one sentence for all the tasks of a role that failed alike. */
export function describeFailures(failures: readonly Failure[]): string[] {
  const sentences = failures.map(({ agent, error: { message } }) => {
    const alike = failures.filter((other) => other.agent === agent && other.error.message === message);
    const subjects = [...new Set(alike.map(({ subject }) => subject))].sort();
    return `${agent} failed on ${ellipsize(subjects.join("; "), 300)}: ${message}`;
  });
  return [...new Set(sentences)];
}
