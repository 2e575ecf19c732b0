// This is the format of a review case that points at a commit, where the other kind holds its files.
import * as z from "zod";
import { lineOrNone } from "../../../git/output.js";
import { git } from "../../../git/run.js";
import { knownKeys } from "../../../util/known-keys.js";
import { defectKeys } from "../review-case.js";
import { commonKeys, filePath, oneOrMore, pathFrom, text, word } from "../values.js";
import { findRepository } from "./repository.js";

const id = word.regex(/^[0-9a-f]{7,64}$/, "Expected a commit's id, as git log prints it");

const defect = knownKeys({ description: z.string().optional(), fix: id.optional(), ...defectKeys });

/** `file` is where the case is saved. */
export function commitCase(file: string) {
  return knownKeys({
    ...commonKeys(file),
    repository: pathFrom(file).prefault("."),
    commit: id,
    reverse: oneOrMore(filePath).optional(),
    setup: text.optional(),
    defects: z.array(defect),
  });
}

export type CommitCase = z.output<ReturnType<typeof commitCase>>;

/** Throws unless the repository has what the case points at. A replay skips the case, so it needs no history. */
export async function checkCommits({ repository, commit, reverse, defects }: CommitCase): Promise<void> {
  const { top } = await findRepository(repository);
  const ask = (...args: string[]) => lineOrNone(git(args, { cwd: top }));
  if (!(await ask("rev-parse", "--verify", "--quiet", `${commit}^`)))
    throw new Error(`${top} lacks ${commit} or its parent. Correct the case, or run git fetch --unshallow.`);
  const changed = (await ask("diff-tree", "-r", "--name-only", "-z", `${commit}^`, commit))?.split("\0");
  const unchanged = reverse?.find((path) => !changed?.includes(path));
  if (unchanged) throw new Error(`${commit} does not change ${unchanged}. Correct "reverse".`);
  for (const { path, lines } of defects.flatMap((each) => [each, ...each.also])) {
    const content = await ask("cat-file", "blob", `${commit}${reverse ? "^" : ""}:${path}`);
    // The place of a missing line may be just past the file's end.
    if (content === undefined || lines.last > content.split("\n").length + 1)
      throw new Error(`The change has no line ${lines.last} in ${path}. Correct the defect.`);
  }
}
