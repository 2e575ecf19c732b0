import { fstatSync, readFileSync, statSync } from "node:fs";
import { utimes, writeFile } from "node:fs/promises";
import { inputOf } from "./paths.js";
import type { Git } from "./run.js";

/** Git reads a file again if it is as new as the index, so the copy must not look newer. */
export async function copyIndex(source: string | number, target: string): Promise<void> {
  const { mtimeMs } = typeof source === "number" ? fstatSync(source) : statSync(source);
  const seconds = Math.floor(mtimeMs / 1000);
  await writeFile(target, readFileSync(source));
  await utimes(target, seconds, seconds);
}

/** Gives `update-index` paths or entries in Latin-1. The last flag says which: `--stdin` or `--index-info`. */
export async function updateIndex(git: Git, flags: string[], lines: string[]): Promise<void> {
  if (lines.length > 0) await git(["update-index", "-z", ...flags], { input: inputOf(lines) });
}
