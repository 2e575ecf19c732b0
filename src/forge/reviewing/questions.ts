// A later push is reviewed only where it differs, so the summary's earlier questions are carried over here.

import { treeEntries } from "../../git/output.js";
import { git } from "../../git/run.js";
import type { Review } from "../../review/types.js";
import type { ReviewState } from "../record/state.js";

type Questions = ReviewState["questions"];

/** Returns this review's questions, and the earlier ones that have an unchanged file and no new verdict. */
export async function openQuestions(
  review: Review,
  earlier: Questions = [],
  { cwd, head, signal }: { cwd: string; head: string; signal: AbortSignal },
): Promise<Questions> {
  const { findings, refuted, unproved = [], questions = [] } = review;
  if (questions.length + earlier.length === 0) return [];
  const files = treeEntries(await git(["ls-tree", "-r", "-z", "--full-tree", head], { cwd, signal }));
  const blobs = new Map(files.map(({ path, id }) => [path, id]));
  const judged = new Set([...findings, ...refuted, ...unproved, ...questions].map(({ id }) => id));
  return [
    ...questions.map((question) => ({ ...question, blob: blobs.get(question.path) })),
    ...earlier.filter(({ id, path, blob }) => !judged.has(id) && blob === blobs.get(path)),
  ];
}
