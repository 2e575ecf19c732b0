// Reads what the text report of a review needs from the repository.
import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Review } from "mino-sdk/review";
import { lineOf, lineOrNone } from "../../git/output.js";
import { git } from "../../git/run.js";
import { once } from "../../util/once.js";

export interface Source {
  /** Names the merge base as the user would. */
  base: string;
  /** Holds the lines of each file with a finding, as they were reviewed. */
  lines: Map<string, string[]>;
  /** The change is a pull request, whose earlier findings may still be open. */
  isRequest?: boolean;
}

/** `branch` is the one that a pull request is to merge into. */
export type Where = { cwd: string; staged?: boolean; branch?: string };

const NAME_BASE = "name-rev --name-only --always --no-undefined --refs=main --refs=master";

export async function readSource(
  { base, head, findings, questions = [] }: Review,
  { cwd, staged, branch }: Where,
): Promise<Source> {
  const run = (...args: string[]) => git(args, { cwd });
  const top = once(() => lineOf(run("rev-parse", "--show-toplevel")));
  const lines = new Map<string, string[]>();
  for (const { path, line } of [...findings, ...questions]) {
    if (line === null || lines.has(path)) continue;
    // Stage 0 is the index.
    const text = await (head || staged
      ? lineOrNone(run("cat-file", "blob", `${head ?? ":0"}:${path}`))
      : readRegularFile(join(await top(), path)));
    lines.set(path, text ? text.replace(/\r$/, "").split(/\r?\n/) : []);
  }
  if (branch) return { base: branch, lines, isRequest: true };
  const name = await lineOrNone(run(...NAME_BASE.split(" "), base));
  return { base: name?.replace(/^remotes\//, "") || base.slice(0, 7), lines };
}

function readRegularFile(path: string): string {
  return lstatSync(path, { throwIfNoEntry: false })?.isFile()
    ? readFileSync(path, "utf8").replace(/\n$/, "")
    : "";
}
