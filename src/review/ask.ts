import * as z from "zod";
import { checkInput, checkOptions } from "../sdk/check.js";
import type { RunResult } from "../sdk/core/results.js";
import { packParts, partBytes } from "./diff/parts.js";
import { withOpenChange } from "./open.js";
import { type ReviewOptions, reviewOptions } from "./options.js";
import { promptsFor } from "./steps/prompts.js";
import { readTeamRules } from "./steps/rules.js";

const askOptions = reviewOptions.safeExtend({ output: z.custom<z.ZodType>().optional() });

/** Answers a question about the change, in the shape of `output`. */
export function ask<T>(
  question: string,
  options: ReviewOptions & { output: z.ZodType<T> },
): Promise<RunResult<T>>;
/** Answers a question about the change, under the same confinement as a review. */
export function ask(question: string, options?: ReviewOptions): Promise<RunResult>;
export async function ask(
  question: string,
  options: ReviewOptions & { output?: z.ZodType } = {},
): Promise<RunResult<unknown>> {
  const text = checkInput(z.string().trim().min(1, "It is empty"), question, "question");
  const { output, ...settings } = checkOptions(askOptions, options, "ask");
  return withOpenChange(settings, async (review) => {
    const { change, session } = review;
    const { model, signal } = settings;
    const bytes = partBytes(model.contextWindow);
    // The session itself has read any context files that were named.
    const rules = settings.contextFiles ? undefined : await readTeamRules(review, bytes);
    const prompt = await (await promptsFor(review, bytes, rules)).ask(text, packParts(change.shown, bytes));
    return output ? session.run(prompt, { signal, output }) : session.run(prompt, { signal });
  });
}
