import { z } from "zod";
import { checkInput, checkOptions } from "../core/check.js";
import type { RunResult } from "../core/results.js";
import { type ReviewOptions, reviewOptions } from "./options.js";
import { packParts, partBytes } from "./parts.js";
import { promptsFor } from "./prompts.js";
import { withWorkbench } from "./workbench.js";

/** Answers a question about the change, under the same confinement as a review. */
export async function ask(question: string, options: ReviewOptions = {}): Promise<RunResult> {
  const text = checkInput(z.string().trim().min(1, "It is empty"), question, "question");
  const settings = checkOptions(reviewOptions, options, "ask");
  return withWorkbench(settings, ({ change, session }) => {
    const bytes = partBytes(settings.model.contextWindow);
    const prompt = promptsFor(settings, change, bytes).ask(text, packParts(change.shown, bytes));
    return session.run(prompt, { signal: settings.signal });
  });
}
