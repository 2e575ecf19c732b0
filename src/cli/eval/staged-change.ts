import type { ReviewOptions } from "mino-sdk/review";
import type { Git } from "../../git/run.js";
import { plainGit } from "./history/repository.js";
import type { ReviewCase } from "./review-case.js";
import { writeTree } from "./scratch.js";

/** A scratch project whose last commit is the change to review. */
export interface StagedChange {
  git: Git;
  /** The files whose diff the baseline is shown. Default: all. */
  paths?: string[];
  options?: ReviewOptions;
  notes?: string[];
}

/** Commits the base and then the head. */
export async function stageFiles({ base, head }: ReviewCase, cwd: string): Promise<StagedChange> {
  const git = plainGit(cwd);
  await git(["init"]);
  for (const files of [base, head]) {
    await writeTree(cwd, files);
    await git(["add", "--all", "--force"]);
    await git(["commit", "--allow-empty", "--message", "Change"]);
  }
  return { git };
}
