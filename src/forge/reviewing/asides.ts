// A later push is reviewed only where it differs, so what the summary lists beside the findings is carried over here.

import { treeEntries } from "../../git/output.js";
import { git } from "../../git/run.js";
import type { Review } from "../../review/types.js";
import type { ReviewState } from "../record/state.js";

type Asides = Pick<ReviewState, "questions" | "preexisting" | "trivia">;
type Aside = { path: string; line: number | null; blob?: string };

/** Returns this review's lists, each with the earlier entries that have an unchanged file and no new verdict. */
export async function withEarlierAsides(
  review: Review,
  earlier: Partial<Asides> = {},
  { cwd, head, signal }: { cwd: string; head: string; signal: AbortSignal },
): Promise<Asides> {
  const {
    findings,
    refuted,
    unproved = [],
    questions = [],
    preexisting = [],
    trivia = [],
    reviewed,
  } = review;
  const lists = [questions, preexisting, trivia, earlier.questions, earlier.preexisting, earlier.trivia];
  if (!lists.some((list) => list?.length)) return { questions, preexisting, trivia };
  const files = treeEntries(await git(["ls-tree", "-r", "-z", "--full-tree", head], { cwd, signal }));
  const blobs = new Map(files.map(({ path, id }) => [path, id]));
  const join = <T extends Aside>(fresh: T[], old: T[] = [], isReplaced: (each: T) => boolean) => [
    ...fresh.map((each) => ({ ...each, blob: blobs.get(each.path) })),
    ...old.filter((each) => each.blob === blobs.get(each.path) && !isReplaced(each)),
  ];
  const judged = new Set([...findings, ...refuted, ...unproved, ...questions].map(({ id }) => id));
  const isFoundAgain = ({ path, line }: Aside) =>
    preexisting.some((other) => other.path === path && other.line === line);
  return {
    questions: join(questions, earlier.questions, ({ id }) => judged.has(id)),
    preexisting: join(preexisting, earlier.preexisting, (each) => judged.has(each.id) || isFoundAgain(each)),
    trivia: join(trivia, earlier.trivia, ({ path }) => reviewed.includes(path)),
  };
}
