// A model skips files in a long diff, unless its answer must say something of each.
import type { AnswerCheck } from "../../sdk/agent/answer.js";
import { isSource, isTest } from "../diff/file-kinds.js";
import type { Part } from "../diff/parts.js";
import type { ReviewerAnswer } from "./answers.js";

const LONG_PART_LENGTH = 16_000;

export function filesToAccountFor(part: Part): string[] {
  const paths = new Set(part.map(({ file }) => file.path).filter((path) => isSource(path) && !isTest(path)));
  const length = part.reduce((sum, { text }) => sum + text.length, 0);
  return paths.size > 1 && length >= LONG_PART_LENGTH ? [...paths] : [];
}

/**
 * Returns a check that sends a reviewer back, once, to the files that its account leaves out. A role that keeps no
 * account is left alone. `answers` collects what was submitted, so that nothing has to be sent twice.
 */
export function accountCheck(part: Part, answers: ReviewerAnswer[]): AnswerCheck<ReviewerAnswer> {
  return async (answer) => {
    if (answers.push(answer) > 1 || !answer.files) return undefined;
    const named = new Set([...answer.files, ...answer.findings].map(({ path }) => path));
    const missing = filesToAccountFor(part).filter((path) => !named.has(path));
    if (missing.length === 0) return undefined;
    return `Your answer is kept, but says nothing of these files: ${JSON.stringify(missing)}. Review them, and submit only what is new.`;
  };
}
