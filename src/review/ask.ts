import { z } from "zod";
import { checkInput, checkOptions } from "../sdk/check.js";
import type { RunResult } from "../sdk/core/results.js";
import { packParts, partBytes } from "./diff/parts.js";
import { withOpenChange } from "./open.js";
import { type ReviewOptions, reviewOptions } from "./options.js";
import { promptsFor } from "./steps/prompts.js";

/** Answers a question about the change, under the same confinement as a review. */
export async function ask(question: string, options: ReviewOptions = {}): Promise<RunResult> {
  const text = checkInput(z.string().trim().min(1, "It is empty"), question, "question");
  const settings = checkOptions(reviewOptions, options, "ask");
  return withOpenChange(settings, async (review) => {
    const { change, session } = review;
    const bytes = partBytes(settings.model.contextWindow);
    const prompt = (await promptsFor(review, bytes)).ask(text, packParts(change.shown, bytes));
    return session.run(prompt, { signal: settings.signal });
  });
}
