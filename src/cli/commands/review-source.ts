// Reads what the text report of a review needs from the repository.
import { lstatSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Review } from "mino-sdk/review";
import { lineOf, lineOrNone } from "../../git/output.js";
import { git } from "../../git/run.js";

/** `branch` is the one that a pull request is to merge into. */
export type Where = { cwd: string; staged?: boolean; branch?: string };

/** Returns the lines of each file with a finding, as they were reviewed, or none if it has been written since. */
export async function reviewedLines(review: Review, { cwd, staged }: Where) {
  const { head, findings, questions = [], preexisting = [] } = review;
  const run = (...args: string[]) => git(args, { cwd });
  const read = async (path: string) => {
    if (head) return lineOrNone(run("cat-file", "blob", `${head}:${path}`));
    const file = staged
      ? resolve(cwd, await lineOf(run("rev-parse", "--git-path", "index")))
      : join(await lineOf(run("rev-parse", "--show-toplevel")), path);
    if (!isUntouched(file)) return undefined;
    // Stage 0 is the index.
    return staged
      ? lineOrNone(run("cat-file", "blob", `:0:${path}`))
      : readFileSync(file, "utf8").replace(/\n$/, "");
  };
  const lines = new Map<string, string[]>();
  for (const { path, line } of [...findings, ...questions, ...preexisting]) {
    if (line === null || lines.has(path)) continue;
    const text = await read(path);
    lines.set(path, text ? text.replace(/\r$/, "").split(/\r?\n/) : []);
  }
  return lines;
}

/** Names the merge base as the user would. */
export async function baseName({ base }: Review, { cwd, branch }: Where): Promise<string> {
  if (branch) return branch;
  const query = "name-rev --name-only --always --no-undefined --refs=main --refs=master".split(" ");
  const name = await lineOrNone(git([...query, base], { cwd }));
  return name?.replace(/^remotes\//, "") || base.slice(0, 7);
}

/** Whether this is a regular file that nothing has written since the command started. */
function isUntouched(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() === true && stats.ctimeMs < performance.timeOrigin;
}
